#pragma once

#include <chrono>
#include <cmath>
#include <numbers>

namespace swapgate::harness {

// A person saves at any point of a frame. If every request came at the same point, a reload that took a little longer
// would miss a frame each time, and the median would jump by that whole frame.
class FramePhase {
 public:
  // How long to wait before the next request. Steps of the golden ratio cover the frame evenly, however few they are.
  std::chrono::nanoseconds next(std::chrono::duration<double> frame) {
    share_ = std::fmod(share_ + std::numbers::phi, 1.0);
    return std::chrono::round<std::chrono::nanoseconds>(share_ * frame);
  }

 private:
  double share_ = 0;
};

}  // namespace swapgate::harness
