#include "results/verdicts.hpp"

#include <algorithm>

namespace swapgate::harness {

void Verdicts::add(reports::Finding finding) {
  checked(finding.rule);
  if (result_.findings.empty() || result_.findings.back() != finding) result_.findings.push_back(std::move(finding));
}

void Verdicts::unknown(const std::string& reason) {
  if (!result_.is_required) result_.reason = reason;
  result_.is_required = true;
}

reports::CaseResult Verdicts::result(std::string id) const {
  reports::CaseResult result = result_;
  result.id = std::move(id);
  if (result.checked.empty() && !result.is_required) {
    result.is_required = true;
    result.reason = "no rule could be observed";
  }
  const bool has_error = std::ranges::count(result.findings, reports::Severity::error, &reports::Finding::severity) > 0;
  result.verdict = result.is_required ? reports::Verdict::skip : reports::Verdict::pass;
  if (has_error) result.verdict = reports::Verdict::fail;
  return result;
}

}  // namespace swapgate::harness
