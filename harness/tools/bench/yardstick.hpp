#pragma once

#include <vector>

namespace swapgate::harness {

// Fixed work of the kinds that a swap does, to tell a slow machine from a slow swap.
class Yardstick {
 public:
  // In microseconds, on the core where that process last ran. One core of a shared machine can be half as slow again
  // as the next, for seconds on end.
  double measure_beside(int process);

 private:
  std::vector<char> from_ = std::vector<char>(std::size_t{256} << 10U, 1);
  std::vector<char> to_ = from_;
};

}  // namespace swapgate::harness
