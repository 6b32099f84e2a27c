#include "oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

// Why nothing can be concluded from a play, if so.
std::optional<std::string> flaw_in(const Evidence& evidence, const Play& play) {
  for (const auto& missed : play.events<event::FaultMissed>())
    return concat("a fault did not come about as planted, under ", evidence.label(missed.by.generation));
  if (evidence.has_lost_events) return "the specimen could not write down an event, so some are missing";
  return std::nullopt;
}

}  // namespace

Judgement judge(const Evidence& evidence) {
  const std::vector<Play> plays(evidence.plays.begin(), evidence.plays.end());
  Findings findings;
  for (const Play& play : plays) {
    if (const auto flaw = flaw_in(evidence, play)) {
      findings.unknown(*flaw);
      return findings.conclude(evidence.scenario.id);
    }
  }
  for (std::size_t index = 0; index < plays.size(); ++index) {
    findings.begin_play(index);
    for (CheckPlay* check :
         {check_continuity, check_attempts, check_survival, check_frames, check_pointers, check_lifetimes, check_images,
          check_store, check_residue, check_growth, check_authoring, check_expectations}) {
      check(evidence, plays[index], findings);
    }
  }
  findings.begin_play(0);
  for (CheckScenario* check : {check_sanitizers, check_traced, check_all_was_exercised})
    check(evidence, plays, findings);
  return findings.conclude(evidence.scenario.id);
}

}  // namespace swapgate::harness
