// The monitor, for the commands that put a subject under it.
#include <algorithm>

#include "system/installation.hpp"
#include "system/tool_error.hpp"
#include "tools/trace/monitor.hpp"
#include "tools/trace/trace.hpp"

namespace swapgate::harness {
namespace {

class TraceObserver final : public Observer {
 public:
  [[nodiscard]] std::vector<std::string> environment() const override { return monitor_.environment(); }
  void watch_in(os::WaitSet& waits) const override { monitor_.watch_in(waits); }
  void serve() override { monitor_.serve(); }

  [[nodiscard]] std::vector<reports::Finding> findings() const override {
    std::vector<reports::Finding> findings;
    const reports::RunResults results = review_.results();
    for (const reports::CaseResult& result : results.cases) {
      if (result.is_required) throw ToolError("the subject cannot be traced: {}", result.reason);
      std::ranges::copy(result.findings, std::back_inserter(findings));
    }
    return findings;
  }

 private:
  Review review_{"", {}};
  Monitor monitor_{Installation::of_this_program().programs, review_};
};

}  // namespace

std::unique_ptr<Observer> make_trace_observer() { return std::make_unique<TraceObserver>(); }

}  // namespace swapgate::harness
