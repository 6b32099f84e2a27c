// Judges how each load, reload, restart or build ended, by what the generation was and what happened meanwhile.
#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/model.hpp"

namespace swapgate::harness {
namespace {

// A bad file has come too far, and nothing worse has followed yet.
constexpr Symptom accepted{.name = "accepted", .harm = reports::Harm::disruption};
constexpr Symptom code_ran{.name = "its code ran", .harm = reports::Harm::disruption};

// One attempt that has ended, and the questions that its verdict turns on.
class AttemptCheck {
 public:
  AttemptCheck(const Evidence& evidence, const Play& play, const Request& attempt, Findings& findings)
      : evidence_(evidence),
        play_(play),
        attempt_(attempt),
        findings_(findings),
        plan_(evidence.scenario.generation(attempt.generation)),
        name_(evidence.label(attempt.generation)),

        loads_(play.events<event::Loaded>(attempt.period())) {
    for (const auto& fault : play.events<event::Fault>(attempt.period())) {
      if (bears_on(attempt, fault)) faults_.push_back(fault);
    }
  }

  void judge_success() {
    if (const char* flaw = fatal_flaw()) {
      const Cause cause = cause_of_acceptance();
      const Symptom symptom = cause == Cause::partial_file || cause == Cause::unfit_library ? accepted : Symptom();
      findings_.add({Rule::fresh_code, cause, attempt_.closed, symptom}, "{} was accepted, though {}", name_, flaw);
    }
    if (is_overtaken()) {
      findings_.add({Rule::fresh_code, Cause::wrong_generation, attempt_.closed},
                    "{} was answered ok, though its source had changed since", name_);
    }
    findings_.tally("committed");
  }

  // Returns whether the subject had a right to fail.
  bool judge_failure() {
    check_explanation();
    check_that_no_code_ran();
    tally_failure();
    if (is_justified()) return true;
    const Position position = attempt_.closed;
    const std::string message =
        attempt_.answer ? concat(name_, " was answered ", attempt_.outcome()) : name_ + " never ran a frame";
    if (attempt_.was_answered(Reply::host_failed)) {
      const Blame blame = blame_for_breakdown(evidence_, play_, position, died);
      findings_.add({Rule::survives, blame.cause, position, died}, "with no crash planted, {}", message);
    } else if (may_be_refused() || (before().is_state_shown && state_may_not_cross())) {
      findings_.add({Rule::refusal_explained, Cause::refusal_unclear, position}, "the wrong kind of answer: {}",
                    message);
    } else {
      const Rule rule = has_had_trouble(play_, position) ? Rule::recovers : Rule::fresh_code;
      findings_.add({rule, blame_for_refusal(evidence_, play_, attempt_), position}, "nothing is wrong with it, but {}",
                    message);
    }
    return false;
  }

 private:
  [[nodiscard]] const Status& before() const { return play_.before(attempt_.opened); }

  // Why it must not be activated, or null.
  [[nodiscard]] const char* fatal_flaw() const {
    if (attempt_.is_deleted) return "its file was deleted";
    if (attempt_.is_cut_short) return "its file was cut short";
    if (plan_.is_unfit()) return "it does not fit the host";
    if (!plan_.build_fault.empty()) return "its build failed";
    const bool failed_itself = std::ranges::any_of(faults_, [&](const auto& fault) {
      return fault.by.generation == attempt_.generation && fault.event.is_before_commit();
    });
    return failed_itself ? "it failed before the commit" : nullptr;
  }

  // A bad file that was never even loaded has only been taken for the old one.
  [[nodiscard]] Cause cause_of_acceptance() const {
    if (!attempt_.is_cut_short && !plan_.is_unfit()) return Cause::failure_ignored;
    if (loads_.empty()) return Cause::old_code_runs;
    return attempt_.is_cut_short ? Cause::partial_file : Cause::unfit_library;
  }

  template <class Test>
  [[nodiscard]] bool meets_request(Test test) const {
    return std::ranges::any_of(play_.all<Requested>({.begin = attempt_.opened + 1, .end = attempt_.closed}),
                               [&](const auto& other) { return test(play_.request(other.what.tag)); });
  }

  // By a newer build or an edit.
  [[nodiscard]] bool is_overtaken() const {
    return attempt_.verb == Verb::build &&
           (play_.has_deed(Acted::Deed::edited, attempt_.period()) ||
            meets_request([](const Request& other) { return other.verb == Verb::build; }));
  }

  [[nodiscard]] bool is_called_off() const {
    return meets_request([&](const Request& other) {
      return other.is_stop() || (other.verb == Verb::cancel && attempt_.verb == Verb::build);
    });
  }

  [[nodiscard]] bool is_crowded() const {
    return std::ranges::any_of(play_.open_at(attempt_.opened),
                               [](const Request* other) { return other->is_attempt() || other->is_stop(); });
  }

  [[nodiscard]] bool has_host_died() const {
    return play_.has_deed(Acted::Deed::killed_host, attempt_.period()) ||
           std::ranges::any_of(play_.events<event::Fault>(attempt_.period()),
                               [&](const auto& fault) { return play_.is_live(fault) && fault.event.ends_play(); });
  }

  // The running game's state points into its image, so no other can take it over.
  [[nodiscard]] bool state_holds_a_pointer() const {
    return before().last_frame && play_.frame_at(*before().last_frame).event.pointer && attempt_.verb != Verb::restart;
  }

  [[nodiscard]] bool may_be_refused() const {
    const auto took_host_down = [&](const auto& fault) {
      return fault.by.generation == attempt_.generation && fault.event.ends_play() && play_.is_live(fault);
    };
    return fatal_flaw() != nullptr || !faults_.empty() || attempt_.is_held ||
           plan_.fitness() == Trait::Fitness::hazardous || state_holds_a_pointer() ||
           play_.has_deed(Acted::Deed::damaged, attempt_.period()) ||
           std::ranges::any_of(play_.events<event::Fault>({.end = attempt_.closed}), took_host_down);
  }

  // A subject that does not migrate may ask for a restart whenever the schema differs.
  [[nodiscard]] bool state_may_not_cross() const {
    if (!before().last_frame || attempt_.verb == Verb::restart) return false;
    const auto needs_restart = [](const std::string& trait) { return row_named(traits(), trait).needs_restart; };
    if (std::ranges::any_of(plan_.traits, needs_restart)) return true;
    const auto differs = [&](const GenerationPlan& other) { return other.schema != plan_.schema; };
    if (!before().is_state_shown) return std::ranges::any_of(evidence_.scenario.generations, differs);
    const Seen<event::Frame> frame = play_.frame_at(*before().last_frame);
    const GenerationPlan& running = evidence_.scenario.generation(frame.by.generation);
    if (!evidence_.subject.supports.contains("migrate")) return differs(running);
    return !carry(numbers_in(frame.event.after, running.schema), running.schema, plan_.schema);
  }

  // After a hazardous generation, an endless job or a failed destroy, no further swap may be safe in that process.
  [[nodiscard]] bool is_host_spoilt() const {
    const int host = play_.before(attempt_.closed).host;
    const Period so_far{.end = attempt_.closed};
    const auto is_hazardous = [&](const auto& frame) {
      return frame.by.process == host &&
             evidence_.scenario.generation(frame.by.generation).fitness() == Trait::Fitness::hazardous;
    };
    const auto spoils = [&](const auto& fault) {
      return fault.by.process == host && fault.event.has_effect() &&
             (fault.event.kind->effect == FaultKind::Effect::wedge || fault.event.place->name == "destroy");
    };
    return attempt_.verb != Verb::restart && (std::ranges::any_of(play_.events<event::Frame>(so_far), is_hazardous) ||
                                              std::ranges::any_of(play_.events<event::Fault>(so_far), spoils));
  }

  [[nodiscard]] bool may_need_restart() const {
    const bool is_state_stuck = std::ranges::any_of(faults_, [&](const auto& fault) {
      return fault.event.place->name == "migrate" || (play_.is_live(fault) && !fault.event.is_before_commit());
    });
    return is_state_stuck || state_holds_a_pointer() || state_may_not_cross() || is_host_spoilt();
  }

  [[nodiscard]] bool is_justified() const {
    if (!attempt_.answer) return may_be_refused() || may_need_restart();
    switch (attempt_.answer->reply) {
      case Reply::refused: return may_be_refused();
      case Reply::restart_required: return may_need_restart();
      case Reply::host_failed: return has_host_died();
      case Reply::busy: return is_crowded();
      case Reply::superseded: return is_overtaken();
      case Reply::cancelled: return is_called_off();
      case Reply::ok:
      case Reply::done: break;
    }
    return false;
  }

  // Whether a stop or a commit comes first is a race, so a cancellation is no evidence for the rule.
  void check_explanation() {
    if (!attempt_.answer) return;
    if (!attempt_.was_answered(Reply::cancelled)) findings_.checked(Rule::refusal_explained);
    if (!attempt_.answer->step.empty() && !attempt_.answer->cause.empty()) return;
    findings_.add({Rule::refusal_explained, Cause::refusal_unclear, attempt_.closed},
                  "{} was answered {} with no step or no cause", name_, name_of(attempt_.answer->reply));
  }

  [[nodiscard]] bool is_own(const Seen<event::Loaded>& load) const { return load.by.generation == attempt_.generation; }

  void check_that_no_code_ran() {
    if (plan_.fitness() == Trait::Fitness::incompatible) findings_.checked(Rule::early_refusal);
    if (!attempt_.is_cut_short) return;
    const bool has_run = std::ranges::any_of(loads_, [&](const auto& load) { return is_own(load); });
    findings_.require(!has_run, {Rule::early_refusal, Cause::partial_file, attempt_.closed, code_ran},
                      "{} was cut short, and its constructor ran", name_);
  }

  void tally_failure() {
    if (attempt_.answer && !attempt_.answer->is_refusal()) return;
    const auto is_in_host = [&](const auto& load) {
      return is_own(load) && load.by.process == play_.before(load.position).host;
    };
    const bool was_loaded = std::ranges::any_of(loads_, [&](const auto& load) { return is_own(load); });
    if (std::ranges::any_of(loads_, is_in_host)) return findings_.tally("live rollbacks");
    findings_.tally(was_loaded ? "rehearsal refusals" : "early refusals");
  }

  const Evidence& evidence_;
  const Play& play_;
  const Request& attempt_;
  Findings& findings_;
  const GenerationPlan& plan_;
  std::string name_;
  std::vector<Seen<event::Fault>> faults_;  // Those that fired meanwhile, and bear on it.
  std::vector<Seen<event::Loaded>> loads_;
};

void check_incompatible_never_ran(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const auto& load : play.events<event::Loaded>()) {
    if (evidence.scenario.generation(load.by.generation).fitness() != Trait::Fitness::incompatible) continue;
    findings.add({Rule::early_refusal, Cause::unfit_library, load.position, code_ran},
                 "{} is incompatible, and its constructor ran", evidence.label(load.by.generation));
  }
}

}  // namespace

void check_attempts(const Evidence& evidence, const Play& play, Findings& findings) {
  if (!evidence.has_specimen()) return;
  check_incompatible_never_ran(evidence, play, findings);
  const Request* last_success = nullptr;
  const Request* excused_last_failure = nullptr;
  for (const Request& attempt : play.attempts()) {
    if (!attempt.succeeded() && !attempt.failed()) continue;
    findings.tally("attempts");
    AttemptCheck check(evidence, play, attempt, findings);
    excused_last_failure = attempt.failed() && check.judge_failure() ? &attempt : nullptr;
    if (attempt.succeeded()) {
      check.judge_success();
      last_success = &attempt;
    }
  }
  if (last_success != nullptr && has_had_trouble(play, last_success->closed)) findings.checked(Rule::recovers);
  // A scenario ends with a good generation, unless the subject is lost first.
  if (excused_last_failure != nullptr && play.all<Lost>().empty() && play.events<event::Overwritten>().empty()) {
    findings.add({Rule::recovers, Cause::stuck_after_failure, excused_last_failure->closed},
                 "the last good generation did not load: {}", excused_last_failure->outcome());
  }
}

}  // namespace swapgate::harness
