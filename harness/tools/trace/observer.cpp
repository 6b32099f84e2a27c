#include "tools/trace/observer.hpp"

#include "system/tool_error.hpp"
#include "tools/trace/trace.hpp"

namespace swapgate::harness {

std::vector<reports::Finding> TraceObserver::findings() const {
  std::vector<reports::Finding> findings;
  const reports::RunResults results = review_.results();
  for (const reports::CaseResult& result : results.cases) {
    if (result.is_required) throw ToolError("the subject cannot be traced: {}", result.reason);
    std::ranges::copy(result.findings, std::back_inserter(findings));
  }
  return findings;
}

std::unique_ptr<Observer> make_trace_observer() { return std::make_unique<TraceObserver>(""); }

}  // namespace swapgate::harness
