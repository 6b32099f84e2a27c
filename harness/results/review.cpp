#include "results/review.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "results/verdicts.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

using reports::Finding;
using reports::Severity;
using reports::Verdict;

void Review::checked(std::initializer_list<std::string_view> rules) {
  for (const std::string_view rule : rules) checked_.emplace(rule);
}

void Review::add(const std::string& id, Finding finding) {
  const std::string shown = reports::printable(id);
  const auto rule = std::ranges::find(rules_, finding.rule, &RuleText::name);
  if (finding.summary.empty() && !finding.cause.empty()) {
    finding.summary = summaries_.try_emplace(finding.cause, finding.message).first->second;
  } else if (finding.summary.empty() && rule != rules_.end()) {
    finding.summary = concat("This does not hold: ", rule->holds_when, ".");
  }
  things_.try_emplace(lower_case(shown), Thing{.id = shown}).first->second.findings.push_back(std::move(finding));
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

void Review::revise(const std::function<void(Finding&)>& change) {
  for (auto& [key, thing] : things_) std::ranges::for_each(thing.findings, change);
}

bool Review::has_errors() const { return results().count(Verdict::fail) > 0; }

reports::RunResults Review::results(bool strict) const {
  reports::RunResults results{subject_};
  for (const RuleText& rule : rules_) results.rules.emplace_back(rule.name);
  std::set<std::string> unbroken = checked_;
  for (const auto& [key, thing] : things_) {
    Verdicts verdicts;
    for (Finding finding : thing.findings) {
      const bool is_excused = finding.excuse != reports::Excuse::none;
      if (strict && finding.severity == Severity::warning && !is_excused) finding.severity = Severity::error;
      if (finding.severity != Severity::note) unbroken.erase(finding.rule);
      verdicts.add(std::move(finding));
    }
    results.cases.push_back(verdicts.result(thing.id));
  }
  for (const std::string& rule : unbroken) {
    Verdicts verdicts;
    verdicts.checked(rule);
    results.cases.push_back(verdicts.result("rule/" + rule));
  }
  for (const auto& [id, reason] : gaps_) {
    Verdicts verdicts;
    verdicts.unknown(reason);
    results.cases.push_back(verdicts.result(id));
  }
  return results;
}

std::string some_of(const std::set<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 5);
  return fmt::format("{}{}", fmt::join(names.begin(), std::next(names.begin(), static_cast<int>(shown)), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace swapgate::harness
