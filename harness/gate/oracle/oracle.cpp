#include "gate/oracle/checkers.hpp"
#include "gate/scenario/plugin.hpp"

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
  Findings findings(evidence.unobservable);
  for (const Play& play : plays) {
    if (const auto flaw = flaw_in(evidence, play)) {
      findings.unknown(*flaw);
      return findings.conclude(evidence);
    }
  }
  const std::set<std::string> features = evidence.scenario.needed_features();
  for (std::size_t index = 0; index < plays.size(); ++index) {
    findings.begin_play(index);
    for (CheckPlay* check : play_checkers()) check(evidence, plays[index], findings);
    for (const Plugin& plugin : plugins()) {
      if (features.contains(std::string(plugin.feature))) plugin.check(evidence, plays[index], findings);
    }
  }
  findings.begin_play(0);
  for (CheckScenario* check : {check_sanitizers, check_traced, check_all_was_exercised})
    check(evidence, plays, findings);
  return findings.conclude(evidence);
}

}  // namespace swapgate::harness
