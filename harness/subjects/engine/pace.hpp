#pragma once

#include <chrono>
#include <deque>

namespace swapgate::harness {

// How quick an engine has been, and the deadlines that follow from that.
class Pace {
 public:
  using Duration = std::chrono::steady_clock::duration;

  // With a timeout of 0 the deadlines are learnt.
  explicit Pace(Duration timeout) : timeout_(timeout) {}

  // From a delivery to the new code.
  void note_reload(Duration latency);
  // Between two calls into the module.
  void note_frame(Duration gap);
  void note_miss() { ++misses_; }

  [[nodiscard]] bool is_learnt() const { return !latencies_.empty(); }
  [[nodiscard]] Duration usual_latency() const;
  [[nodiscard]] Duration usual_frame() const;

  // These are in the engine's own time.
  [[nodiscard]] Duration start_deadline() const;
  [[nodiscard]] Duration reload_deadline() const;
  // Until the pace is learnt, this is how long a reload may take once it is attempted, if the old code goes on.
  [[nodiscard]] Duration attempt_deadline() const;
  // How much longer it may take if no code runs meanwhile, as when the engine is busy with the reload.
  [[nodiscard]] Duration grace_for_a_stall() const;
  // For how long no call into the module is still no stall.
  [[nodiscard]] Duration longest_frame() const;

 private:
  Duration timeout_;
  std::deque<Duration> latencies_;  // The recent ones.
  std::deque<Duration> frames_;
  int misses_ = 0;
};

}  // namespace swapgate::harness
