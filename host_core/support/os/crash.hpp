// Leaves a record of a crash for another process to read. The crashed process never runs on.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace swapgate::os {

struct CrashRecord {
  std::atomic<std::int32_t> thread;  // 0 until a thread has crashed or called exit.
  std::uint32_t depth;
  std::uint32_t maps_size;
  std::uint64_t fault_address;
  std::array<std::uint64_t, 48> stack;  // Each within the instruction that was running.
  std::array<char, 1U << 20U> maps;     // The text of /proc/self/maps. On Windows, "BEGIN END PATH" for each image.
};

// Records fatal signals and calls of exit. Null stops recording, before an orderly exit.
void record_crashes_in(CrashRecord* record);

// Lets the recorder run on this thread after a stack overflow.
class SignalStack {
 public:
  SignalStack() noexcept;
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  std::array<char, 128U << 10U> memory_;  // Untouched until a crash.
  bool in_use_ = false;
};

}  // namespace swapgate::os
