#include "swapgate/reports/results.hpp"

#include <algorithm>
#include <array>

namespace swapgate::reports {

std::size_t RunResults::count(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(cases, verdict, &CaseResult::verdict));
}

bool RunResults::checked(const std::string& rule) const {
  return std::ranges::any_of(cases, [&](const CaseResult& result) { return result.checked.contains(rule); });
}

std::map<std::string, std::uint64_t> RunResults::tallies() const {
  std::map<std::string, std::uint64_t> sums;
  for (const CaseResult& result : cases) {
    for (const auto& [name, count] : result.tallies) sums[name] += count;
  }
  return sums;
}

ExitCode exit_code(const RunResults& results) {
  if (results.count(Verdict::error) > 0) return ExitCode::tool_failed;
  if (results.count(Verdict::fail) > 0) return ExitCode::finding;
  const auto has_evidence = [](const CaseResult& each) {
    return each.verdict == Verdict::pass && !each.checked.empty();
  };
  return std::ranges::any_of(results.cases, has_evidence) ? ExitCode::pass : ExitCode::unchecked;
}

std::string_view name_of(Verdict verdict) {
  return std::array{"pass", "fail", "error", "skip"}.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Severity severity) {
  return std::array{"note", "warning", "error"}.at(static_cast<std::size_t>(severity));
}

}  // namespace swapgate::reports
