#include "gate/oracle/findings.hpp"

namespace swapgate::harness {

void Findings::keep(const Violation& violation, std::string message) {
  if (unobservable_.contains(violation.rule)) return;
  Kept added{.violation = violation,
             .locus = {.play = play_, .position = violation.position},
             .harm = violation.symptom.harm.value_or(text_of(violation.cause).harm),
             .message = std::move(message)};
  const auto same = std::ranges::find_if(kept_, [&](const Kept& each) {
    const Violation& other = each.violation;
    return other.rule == violation.rule && other.cause == violation.cause && other.symptom == violation.symptom;
  });
  if (same == kept_.end()) {
    kept_.push_back(std::move(added));
    return;
  }
  const std::uint64_t amount = std::max(violation.amount, same->violation.amount);
  if (added.locus < same->locus) *same = std::move(added);
  same->violation.amount = amount;
}

void Findings::note(Rule rule, std::string message) {
  verdicts_.add(
      {.rule = std::string(name_of(rule)), .severity = reports::Severity::note, .message = std::move(message)});
}

bool Findings::is_violated(Rule rule) const {
  return std::ranges::any_of(kept_, [&](const Kept& each) { return each.violation.rule == rule; });
}

bool Findings::has_gone_wrong() const {
  return std::ranges::any_of(kept_, [](const Kept& each) { return each.harm != reports::Harm::leak; });
}

Judgement Findings::conclude(const Evidence& evidence) const {
  const std::string& id = evidence.scenario.id;
  std::vector<Kept> in_order = kept_;
  std::ranges::stable_sort(in_order, {},
                           [](const Kept& each) { return std::pair(each.harm == reports::Harm::leak, each.locus); });
  Verdicts verdicts = verdicts_;
  for (const Kept& each : in_order) {
    const CauseText& cause = text_of(each.violation.cause);
    std::string_view cure = evidence.has_specimen() || cause.engine_cure.empty() ? cause.cure : cause.engine_cure;
    if (evidence.cures.contains(cause.cause)) cure = evidence.cures.at(cause.cause);
    verdicts.add({.rule = std::string(name_of(each.violation.rule)),
                  .message = each.message,
                  .cure = std::string(cure),
                  .cause = std::string(cause.name),
                  .summary = std::string(cause.summary),
                  .harm = each.harm,
                  .symptom = std::string(each.violation.symptom.name),
                  .amount = each.violation.amount,
                  .tolerance = each.violation.tolerance});
  }
  Judgement judgement{.result = verdicts.result(id)};
  judgement.result.state_change = state_;
  if (!in_order.empty()) judgement.first_violation = in_order.front().locus;
  if (judgement.result.verdict == reports::Verdict::pass && !inapplicable_.empty())
    judgement.result = {.id = id, .verdict = reports::Verdict::skip, .reason = inapplicable_};
  return judgement;
}

}  // namespace swapgate::harness
