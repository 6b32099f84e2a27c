#include "oracle/checker.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// A scenario whose fault never fired, or whose game never ran, has shown nothing.
std::string what_is_untested(const Evidence& evidence) {
  std::set<int> fired;
  std::set<int> offered;
  bool any_frame = false;
  for (const Timeline& timeline : evidence.plays) {
    for (const Observation& observation : timeline) {
      if (const auto* request = std::get_if<Requested>(&observation)) offered.insert(request->generation);
      const auto* act = std::get_if<Acted>(&observation);
      if (act != nullptr && act->deed == Acted::Deed::missed_gate) return "a gate was never reached";
      const auto* seen = std::get_if<Witnessed>(&observation);
      if (seen != nullptr && seen->event == "fault") fired.insert(seen->generation);
      if (seen != nullptr && seen->event == "frame") any_frame = true;
    }
  }
  for (const GenerationPlan& plan : evidence.scenario.generations) {
    // An incompatible module's fault is there to be never reached.
    if (!plan.fault || plan.fault->optional || plan.fitness() == Trait::Fitness::incompatible) continue;
    if (!fired.contains(plan.number)) {
      return fmt::format("the fault of {} never fired{}", label(evidence, plan.number),
                         offered.contains(plan.number) ? "" : ": no step loads it");
    }
  }
  return any_frame ? "" : "the specimen witnessed no frame";
}

}  // namespace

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
                         check_residue, check_expectations}) {
      check(evidence, play, verdicts);
    }
  }
  check_sanitizers(evidence, verdicts);
  judgement.untested = what_is_untested(evidence);
  return judgement;
}

}  // namespace swapgate::harness
