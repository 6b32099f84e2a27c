// Times swaps of a module in a host that plays freely, from the host's own spans.
#pragma once

#include "runtime/blackboard.hpp"
#include "swapgate/reports/latency.hpp"
#include "swapgate/supervisor.hpp"
#include "system/clock.hpp"
#include "tools/bench/frame_phase.hpp"

namespace swapgate::harness {

class SwapMeter {
 public:
  // Starts play, and learns how long a frame takes by itself.
  SwapMeter(SupervisorOptions options, os::Path module);

  // Throws unless a new generation runs afterwards. Returns the stall in microseconds: the longest that the frame
  // thread was held for one frame, plus what that frame took beyond its usual time.
  double swap();
  // Of that swap, from its request to the end of the first new frame.
  [[nodiscard]] double last_time_to_frame() const { return to_first_frame_.back(); }
  // The same swap with no wait before or after it, and nothing measured.
  void reload() { await(supervisor_.reload(module_)); }
  // From killing the host to the first frame of the next, in microseconds.
  double recover();
  // The stall of one periodic checkpoint.
  double await_checkpoint();
  // Adds step/NAME/STEP and request-to-frame/NAME.
  void add_steps(reports::Samples& samples, const std::string& name) const;
  [[nodiscard]] const std::vector<reports::TimelineSpan>& last_swap() const { return last_swap_; }
  [[nodiscard]] int host_process() const { return supervisor_.host_process().value_or(0); }
  // Of the present frame.
  std::shared_ptr<const Snapshot> checkpoint();

 private:
  using Microseconds = std::chrono::duration<double, std::micro>;

  void await(Ticket ticket);
  // All since the last call, once that many frames have begun after `since_ns`.
  Timings await_frames(std::int64_t since_ns, int count);
  [[nodiscard]] double stall_in(const Timings& timings) const;

  Supervisor supervisor_;
  os::Path module_;
  double usual_frame_us_ = 0;
  Microseconds frame_to_frame_{};
  FramePhase phase_;
  reports::Samples steps_;
  std::vector<double> to_first_frame_;
  std::vector<reports::TimelineSpan> last_swap_;
};

}  // namespace swapgate::harness
