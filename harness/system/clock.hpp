#pragma once

#include <chrono>

namespace swapgate::harness {

// In microseconds.
template <class Work>
double time_of(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count();
}

}  // namespace swapgate::harness
