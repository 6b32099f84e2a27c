// A scenario whose fault never fired, whose gate was never reached or whose game was not seen has shown nothing.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

template <class Kind>
std::set<int> generations_with(const std::vector<Play>& plays) {
  std::set<int> generations;
  for (const Play& play : plays) {
    for (const auto& seen : play.events<Kind>()) generations.insert(seen.by.generation);
  }
  return generations;
}

void check_witness(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings) {
  const std::set<int> framed = generations_with<event::Frame>(plays);
  const std::set<int> loaded = generations_with<event::Loaded>(plays);
  if (framed.empty()) findings.unknown("the specimen witnessed no frame");
  for (const int generation : framed) {
    if (!loaded.contains(generation))
      findings.unknown(evidence.label(generation) + " ran frames, but its load was not witnessed");
  }
}

// An error that fires in every frame leaves none that could run.
void check_errors_were_passed_on(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const auto& frame : play.events<event::Frame>({.begin = 1})) {
    const auto* before = std::get_if<Witnessed>(&play.timeline()[frame.position - 1]);
    const auto* fault = before != nullptr ? before->as<event::Fault>() : nullptr;
    if (fault == nullptr || fault->kind->name != "error" || !fault->is_in_frame()) continue;
    if (before->image != frame.by.image || evidence.scenario.generation(before->generation).fault->once) continue;
    findings.unknown("the subject supports 'errors', but its dialect ran a frame that specimen_begin_frame had failed");
  }
}

// Its process had run no frame when it loaded the generation, and went on to run that one's.
bool started_in_a_process_of_its_own(const std::vector<Play>& plays, int generation) {
  return std::ranges::any_of(plays, [&](const Play& play) {
    return std::ranges::any_of(play.events<event::Frame>(), [&](const auto& frame) {
      const int last_host = play.before(frame.position).host;
      return frame.by.generation == generation && last_host != 0 && last_host != frame.by.process;
    });
  });
}

void note_unfired(const Evidence& evidence, const std::vector<Play>& plays, const GenerationPlan& plan,
                  Findings& findings) {
  const std::string what = concat("the fault of ", evidence.label(plan.number), " never fired");
  const std::string_view place = row_named(places(), plan.fault->place).needs;
  const std::string_view kind = row_named(fault_kinds(), plan.fault->kind).needs;
  const std::string_view claim = place.empty() ? kind : place;
  const bool is_for_a_live_start =
      plan.fault->when == "live" && row_named(places(), plan.fault->place).time == Place::Time::before_commit;
  if (is_for_a_live_start && !evidence.subject.exact && started_in_a_process_of_its_own(plays, plan.number)) {
    findings.does_not_apply(what + ": the subject starts each generation in a new process");
  } else if (!claim.empty() && evidence.has_specimen()) {
    findings.unknown(concat(what, " at ", plan.fault->place, ", though the subject supports '", claim, "'"));
  } else if (plan.fault->place == "destructor" && !evidence.subject.exact) {
    findings.does_not_apply(what + ": the subject never runs a module's destructors");
  } else {
    findings.unknown(what);
  }
}

void check_plans(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings) {
  std::set<int> asked_for;
  for (const Play& play : plays) {
    for (const Request& attempt : play.attempts()) asked_for.insert(attempt.generation);
  }
  const std::set<int> fired = generations_with<event::Fault>(plays);
  const std::set<int> held = generations_with<event::Held>(plays);
  for (const GenerationPlan& plan : evidence.scenario.generations) {
    const std::string name = evidence.label(plan.number);
    if ((!plan.traits.empty() || !plan.build_fault.empty()) && !asked_for.contains(plan.number))
      findings.unknown("no step asks for " + name);
    // An incompatible module's fault is there to be never reached.
    const bool must_fire = plan.fault && !plan.fault->optional && plan.fitness() != Trait::Fitness::incompatible;
    if (must_fire && !fired.contains(plan.number)) note_unfired(evidence, plays, plan, findings);
    if (plan.hold_point && !plan.hold_point->optional && !held.contains(plan.number))
      findings.unknown(concat("the gate of ", name, " was never reached"));
  }
}

}  // namespace

void check_all_was_exercised(const Evidence& evidence, const std::vector<Play>& plays, Findings& findings) {
  for (const Play& play : plays) {
    for (const auto& unseen : play.all<Unseen>()) findings.unknown(unseen.what.what);
  }
  if (findings.has_gone_wrong()) return;  // Then the subject itself has kept the rest from happening.
  if (evidence.has_specimen()) check_witness(evidence, plays, findings);
  for (const Play& play : plays) check_errors_were_passed_on(evidence, play, findings);
  check_plans(evidence, plays, findings);
}

}  // namespace swapgate::harness
