#include "swapgate/reports/results.hpp"

#include <algorithm>

#include "source_place.hpp"
#include "swapgate/reports/cases.hpp"

namespace swapgate::reports {

std::set<std::string> CaseResult::broken_rules(Excuse excuse) const {
  std::set<std::string> rules;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::note && finding.excuse == excuse) rules.insert(finding.rule);
  }
  return rules;
}

void CaseResult::excuse(const std::function<bool(const Finding&)>& is_excused, Excuse why) {
  if (verdict == Verdict::error) return;
  for (Finding& finding : findings) {
    if (finding.severity == Severity::note || finding.excuse != Excuse::none || !is_excused(finding)) continue;
    finding.severity = Severity::warning;
    finding.excuse = why;
  }
  if (verdict != Verdict::fail || std::ranges::count(findings, Severity::error, &Finding::severity) > 0) return;
  verdict = Verdict::skip;
  if (is_required) return;  // What could not be checked still blocks.
  reason = why == Excuse::known ? "a known failure" : "it breaks only rules that the subject never promised";
}

bool CaseResult::holds(const std::string& rule) const {
  return checked.contains(rule) && std::ranges::none_of(findings, [&](const Finding& finding) {
           return finding.rule == rule && finding.severity != Severity::note;
         });
}

std::size_t RunResults::count(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(cases, verdict, &CaseResult::verdict));
}

bool RunResults::checked(const std::string& rule) const {
  return std::ranges::any_of(cases, [&](const CaseResult& result) { return result.checked.contains(rule); });
}

bool RunResults::has_evidence() const { return Census::of(*this).has_evidence(promises); }

ExitCode exit_code(const RunResults& results) { return Census::of(results).exit_code(results.promises); }

std::string describe(const Finding& finding) {
  const SourceLine& source = finding.source;
  return "[" + finding.rule + "] " + (source.file.empty() ? "" : place_of(source) + ": ") + finding.message +
         (finding.cure.empty() ? "" : "\nfix: " + finding.cure);
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::pass: return "pass";
    case Verdict::fail: return "fail";
    case Verdict::error: return "error";
    case Verdict::skip: return "skip";
  }
  return "";
}

std::string_view name_of(Excuse excuse) {
  switch (excuse) {
    case Excuse::none: return "none";
    case Excuse::unclaimed: return "unclaimed";
    case Excuse::known: return "known";
  }
  return "";
}

std::string_view name_of(Harm harm) {
  switch (harm) {
    case Harm::wrong_result: return "wrong-result";
    case Harm::death: return "death";
    case Harm::hang: return "hang";
    case Harm::disruption: return "disruption";
    case Harm::leak: return "leak";
  }
  return "";
}

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::note: return "note";
    case Severity::warning: return "warning";
    case Severity::error: return "error";
  }
  return "";
}

}  // namespace swapgate::reports
