#pragma once

#include "subjects/observer.hpp"
#include "system/installation.hpp"
#include "tools/trace/monitor.hpp"
#include "tools/trace/rules.hpp"

namespace swapgate::harness {

// The monitor, for the commands that put a subject under it.
class TraceObserver final : public Observer {
 public:
  explicit TraceObserver(std::string subject) : review_(std::move(subject), trace_rules()) {}

  [[nodiscard]] std::vector<std::string> environment() const override { return monitor_.environment(); }
  void watch_in(os::WaitSet& waits) const override { monitor_.watch_in(waits); }
  void serve() override { monitor_.serve(); }
  [[nodiscard]] std::vector<reports::Finding> findings() const override;

  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  Review& review() { return review_; }

 private:
  Review review_;
  Monitor monitor_{Installation::of_this_program().programs, review_};
};

// Adds what was checked, and what could not be, once the traced processes have ended.
void conclude_trace(const Monitor& monitor, Review& review);

}  // namespace swapgate::harness
