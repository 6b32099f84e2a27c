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
  void tidy_up() override { monitor_.remove_files(); }
  [[nodiscard]] std::vector<reports::Finding> findings() const override;

  Monitor& monitor() { return monitor_; }
  Review& review() { return review_; }

 private:
  Review review_;
  Monitor monitor_{Installation::of_this_program().programs, review_};
};

}  // namespace swapgate::harness
