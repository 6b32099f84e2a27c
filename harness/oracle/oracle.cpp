#include "oracle/checker.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

void Verdicts::violated(Rule rule, std::string message) {
  checked(rule);
  const auto [kept, is_new] = earliest_.emplace(rule, Kept{judgement_.findings.size(), position_});
  if (is_new) judgement_.findings.push_back({std::string(name_of(rule)), reports::Severity::error});
  if (!is_new && kept->second.position <= position_) return;
  kept->second.position = position_;
  judgement_.findings[kept->second.finding].message = std::move(message);
  judgement_.first_violation = std::min(position_, judgement_.first_violation.value_or(position_));
}

void Verdicts::note(Rule rule, std::string message) {
  judgement_.findings.push_back({std::string(name_of(rule)), reports::Severity::note, std::move(message)});
}

std::optional<Firing> Firing::in(const Witnessed& seen) {
  if (seen.event != "fault") return std::nullopt;
  std::string_view place = seen.details;
  const std::string_view kind = take_word(place);
  return Firing{row_named(fault_kinds(), kind), row_named(places(), place)};
}

std::string label(const Evidence& evidence, int generation) {
  return fmt::format("generation {} ({})", generation, evidence.scenario.generation(generation).name);
}

Judgement judge(const Evidence& evidence) {
  Judgement judgement;
  Verdicts verdicts(judgement);
  for (std::size_t play = 0; play < evidence.plays.size(); ++play) {
    for (Check* check : {check_continuity, check_attempts, check_frames, check_lifetimes, check_images, check_store,
                         check_residue, check_authoring, check_expectations}) {
      check(evidence, play, verdicts);
    }
  }
  check_sanitizers(evidence, verdicts);
  check_traced(evidence, verdicts);
  check_all_was_exercised(evidence, verdicts);
  return judgement;
}

}  // namespace swapgate::harness
