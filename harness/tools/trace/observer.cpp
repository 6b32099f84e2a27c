#include "tools/trace/observer.hpp"

#include "system/tool_error.hpp"
#include "tools/trace/trace.hpp"

namespace swapgate::harness {

std::vector<reports::Finding> TraceObserver::findings() const {
  std::vector<reports::Finding> findings;
  const reports::RunResults results = review_.results();
  for (const reports::CaseResult& result : results.cases) {
    if (result.is_required) throw ToolError("the subject cannot be traced: {}", result.reason);
    // Scenarios plant such crashes, and judge them themselves.
    std::ranges::copy_if(result.findings, std::back_inserter(findings),
                         [](const reports::Finding& each) { return each.rule != "crash-at-reload"; });
  }
  return findings;
}

std::unique_ptr<Observer> make_trace_observer() { return std::make_unique<TraceObserver>(""); }

}  // namespace swapgate::harness
