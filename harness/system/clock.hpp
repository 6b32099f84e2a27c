#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace swapgate::harness {

// In microseconds.
template <class Work>
double time_of(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count();
}

// 0 if there are none.
template <class Durations>
auto median_of(const Durations& durations) {
  std::vector sorted(durations.begin(), durations.end());
  std::ranges::sort(sorted);
  return sorted.empty() ? typename Durations::value_type() : sorted[sorted.size() / 2];
}

}  // namespace swapgate::harness
