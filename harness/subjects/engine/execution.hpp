#pragma once

#include <map>

#include "subjects/engine/board.hpp"

namespace swapgate::harness {

// Folds sightings into which images each process has, and which generation runs.
class Execution {
 public:
  using Clock = std::chrono::steady_clock;

  // One load of a generation.
  struct Image {
    GenerationStamp stamp = 0;
    std::uint64_t base = 0;
    std::string path;
    bool is_ready = false;  // A symbol of it has been looked up, so its constructors are over.
    bool was_called = false;
  };

  // The calls of one process into one generation, with none into another generation between them.
  struct Streak {
    std::size_t calls = 0;
    Clock::time_point first;
    Clock::time_point last;
  };

  // Sets `is_a_call`. Returns whether that is the first call into its image.
  bool take(Sighting& sighting);
  // Only later calls count towards a streak.
  void break_streaks() { streaks_.clear(); }

  // A process that has gone on executing this generation alone for that long, or 0. While the host lives and has an
  // image, another process is taken for a trial, unless `trusts_others`.
  [[nodiscard]] int process_running(GenerationStamp stamp, Clock::duration span, bool trusts_others = false) const;
  [[nodiscard]] const Streak& streak_of(int process) const { return streaks_.at(process); }
  void commit(GenerationStamp stamp, int process);

  // The process that plays, and its generation. 0 until one has run.
  [[nodiscard]] int host() const { return host_; }
  [[nodiscard]] GenerationStamp running() const { return running_; }
  [[nodiscard]] bool is_host(int process) const;
  // Whether a call is one of play, and not of a trial.
  [[nodiscard]] bool is_play(const Sighting& call) const { return call.stamp == running_ || is_host(call.process); }
  [[nodiscard]] Clock::time_point last_play() const { return last_play_; }
  // Otherwise its modules register themselves, and nothing shows where their constructors end.
  [[nodiscard]] bool looks_symbols_up() const { return looks_symbols_up_; }
  [[nodiscard]] std::vector<Image> images_of(int process) const;
  [[nodiscard]] bool has_live_host() const;
  // Whether a process that has a generation is alive.
  bool has_live_loader();

 private:
  Image& image_for(const Sighting& sighting);
  void count_call(const Sighting& call);
  [[nodiscard]] bool may_be_a_trial(int process) const;

  std::map<int, std::vector<Image>> images_;  // By process.
  GenerationStamp streaks_stamp_ = 0;
  std::map<int, Streak> streaks_;  // By process.
  int host_ = 0;
  int last_user_ = 0;  // The process that was last seen with the running generation.
  GenerationStamp running_ = 0;
  Clock::time_point last_play_;
  bool looks_symbols_up_ = false;
};

}  // namespace swapgate::harness
