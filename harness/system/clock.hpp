#pragma once

#include "swapgate/blackboard.hpp"

namespace swapgate::harness {

// In microseconds.
template <class Work>
double time_of(Work work) {
  const std::int64_t begin_ns = steady_ns();
  work();
  return static_cast<double>(steady_ns() - begin_ns) / 1000;
}

}  // namespace swapgate::harness
