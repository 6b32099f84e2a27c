#include "review/review.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "swapgate/reports/writers.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

using reports::CaseResult;
using reports::Finding;
using reports::Severity;
using reports::Verdict;

void Review::checked(std::initializer_list<std::string_view> rules) {
  for (const std::string_view rule : rules) checked_.emplace(rule);
}

void Review::add(const std::string& id, Finding finding) {
  const std::string shown = reports::printable(id);
  CaseResult& result = cases_.try_emplace(lower_case(shown), CaseResult{.id = shown}).first->second;
  result.checked.insert(finding.rule);
  if (result.findings.empty() || result.findings.back() != finding) result.findings.push_back(std::move(finding));
}

void Review::error(const std::string& id, Finding finding) {
  finding.severity = Severity::error;
  add(id, std::move(finding));
}

void Review::warn(const std::string& id, Finding finding) {
  finding.severity = Severity::warning;
  add(id, std::move(finding));
}

void Review::note(const std::string& id, Finding finding) {
  finding.severity = Severity::note;
  add(id, std::move(finding));
}

void Review::unchecked(const std::string& id, const std::string& reason) { gaps_.emplace("unchecked/" + id, reason); }

bool Review::has_errors() const { return results().count(Verdict::fail) > 0; }

reports::RunResults Review::results(bool strict) const {
  reports::RunResults results{subject_};
  for (const RuleText& rule : rules_) results.rules.emplace_back(rule.name);
  std::set<std::string> unbroken = checked_;
  for (auto [key, result] : cases_) {
    result.verdict = Verdict::pass;
    for (Finding& finding : result.findings) {
      if (strict && finding.severity == Severity::warning) finding.severity = Severity::error;
      if (finding.severity == Severity::error) result.verdict = Verdict::fail;
      if (finding.severity != Severity::note) unbroken.erase(finding.rule);
    }
    results.cases.push_back(std::move(result));
  }
  for (const std::string& rule : unbroken) {
    results.cases.push_back({.id = "rule/" + rule, .verdict = Verdict::pass, .checked = {rule}});
  }
  for (const auto& [id, reason] : gaps_) {
    results.cases.push_back({.id = id, .verdict = Verdict::skip, .reason = reason, .is_required = true});
  }
  return results;
}

std::string some_of(const std::set<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 5);
  return fmt::format("{}{}", fmt::join(names.begin(), std::next(names.begin(), static_cast<int>(shown)), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace swapgate::harness
