#include "swapgate/reports/cases.hpp"

#include <algorithm>

namespace swapgate::reports {

Cases::Cases(const RunResults& results)
    : walk_([&results](const Visit& visit) {
        for (const CaseResult& result : results.cases) visit(result);
      }) {}

Census Census::of(const Cases& cases) {
  Census census;
  cases.for_each([&](const CaseResult& result) { census.add(result); });
  return census;
}

void Census::add(const CaseResult& result) {
  const bool is_skip = result.verdict == Verdict::skip;
  ++total;
  ++by_verdict.at(static_cast<std::size_t>(result.verdict));
  if (is_skip && result.is_required) ++unchecked;
  if (result.is_excused()) ++excused;
  checked.insert(result.checked.begin(), result.checked.end());
  if (!is_skip || result.is_excused()) evidence.insert(result.checked.begin(), result.checked.end());
}

bool Census::has_evidence(const std::set<std::string>& promises) const {
  return std::ranges::any_of(evidence,
                             [&](const std::string& rule) { return promises.empty() || promises.contains(rule); });
}

ExitCode Census::exit_code(const std::set<std::string>& promises) const {
  if (count(Verdict::error) > 0) return ExitCode::tool_failed;
  if (count(Verdict::fail) > 0) return ExitCode::finding;
  return unchecked == 0 && has_evidence(promises) ? ExitCode::pass : ExitCode::unchecked;
}

}  // namespace swapgate::reports
