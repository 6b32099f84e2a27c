// What some processes are doing, as /proc shows it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// One look at all their threads.
struct ProcessActivity {
  std::size_t processes = 0;
  std::size_t threads = 0;
  bool is_working = false;     // A thread runs, or waits for a core or a disk.
  bool is_deadlocked = false;  // Every thread waits, with no time limit, for a lock of its own process.
  bool has_alarm = false;      // A timer's signal would be handled.
  std::chrono::milliseconds processor_time{0};
  std::uint64_t effects = 0;  // Rises with each page touched and each byte read or written.
};
ProcessActivity activity_of(const std::vector<int>& processes);

// False from the moment at which it is killed, though its threads take a while to go.
bool is_still_running(int process);

// Of its first thread. 0 if it is gone.
std::size_t last_core_of(int process);

// From the text of /proc/PID/status.
bool has_handler(std::string_view status, int signal);

// The time that some processes have had. It stands still while the machine keeps them waiting.
class OwnClock {
 public:
  // To be called a few times a second.
  void advance(const ProcessActivity& activity);
  [[nodiscard]] std::chrono::milliseconds elapsed() const { return elapsed_; }

 private:
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
  std::chrono::milliseconds last_processor_time_ = std::chrono::milliseconds::max();
  std::chrono::milliseconds elapsed_{0};
};

// Waits for a process to end, for this much of its own time.
bool ends_within(int process, std::chrono::milliseconds patience);

}  // namespace swapgate::harness
