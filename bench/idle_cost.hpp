#pragma once

#include <cstdint>

// Of frames with no request. The host makes one system call and one allocation besides, to show that they are counted.
struct IdleCost {
  static constexpr std::uint64_t frames = 100'000;

  std::int64_t nanoseconds = 0;
  std::int64_t system_calls = -1;
  std::int64_t allocations = -1;
  bool is_complete = false;
};
