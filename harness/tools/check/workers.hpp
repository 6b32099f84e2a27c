#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace swapgate::harness {

// Plays the runs of a check side by side, and says on stderr how far they are.
class Workers {
 public:
  // With 0 there is one for each core.
  explicit Workers(std::uint64_t count);

  // Runs with a large state would fill the memory, so fewer are played at once. A given count stays.
  void fit_to(std::size_t state_bytes);
  // Calls `run` with each number below `runs`. Once all have ended, it throws what the one with the lowest number
  // threw.
  void play(std::string part, std::size_t runs, const std::function<void(std::size_t)>& run);
  // From any thread.
  void note_frames(std::uint64_t frames) { frames_ += frames; }

 private:
  void show_progress(const std::stop_token& stop);

  const bool is_count_given_;
  std::size_t count_;
  std::mutex mutex_;
  std::string part_;
  std::size_t runs_ = 0;
  std::atomic<std::size_t> runs_ended_ = 0;
  std::atomic<std::uint64_t> frames_ = 0;
  std::jthread display_;
};

}  // namespace swapgate::harness
