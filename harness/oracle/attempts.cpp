// Judges each answer to a load, reload, restart or build by what the generation was and what happened meanwhile.
#include "oracle/checker.hpp"
#include "oracle/model.hpp"

namespace swapgate::harness {
namespace {

using Fitness = Trait::Fitness;
using Effect = FaultKind::Effect;

class Attempts {
 public:
  Attempts(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {}

  void on(const Requested& request) {
    for (auto& [tag, other] : open_) {
      if (request.verb == Verb::stop || (request.verb == Verb::cancel && other.request.verb == Verb::build))
        other.called_off = true;
      if (request.verb == Verb::build && other.request.verb == Verb::build) other.overtaken = true;
    }
    if (request.verb == Verb::stop) stop_tag_ = request.tag;
    if (request.generation == 0) return;
    const bool is_crowded = !open_.empty() || stop_tag_ != 0;
    open_[request.tag] = {.request = request, .crowded = is_crowded, .schema_verdict = schema_verdict(request)};
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::killed_subject) {
      open_.clear();
      last_frame_.reset();
    }
    for (auto& [tag, attempt] : open_) {
      if (act.deed == Acted::Deed::edited) attempt.overtaken = attempt.request.verb == Verb::build;
      if (act.deed == Acted::Deed::killed_host) attempt.host_died = true;
      if (act.deed == Acted::Deed::damaged) attempt.faulted = true;
    }
    if (act.deed == Acted::Deed::killed_host) state_is_known_ = false;
    if (act.deed != Acted::Deed::edited && act.deed != Acted::Deed::dropped_expectation) any_fault_ = true;
  }

  void on(const Witnessed& seen) {
    if (seen.event == "frame") note_frame(seen);
    if (seen.event == "loaded") note_load(seen);
    if (const auto firing = Firing::in(seen)) note_fault(seen, *firing);
  }

  void on(const Answered& answer) {
    if (answer.tag == stop_tag_) {
      stop_tag_ = 0;
      last_frame_.reset();
    }
    const auto closed = open_.extract(answer.tag);
    if (closed.empty()) return;
    const OpenAttempt& attempt = closed.mapped();
    answer.ok() ? judge_success(attempt) : judge_failure(attempt, answer);
    if (answer.ok()) state_is_known_ = false;  // Until a frame shows it.
    last_failure_ = answer.ok()       ? ""
                    : answer.inferred ? answer.cause
                                      : fmt::format("{}: {} {}", answer.verdict, answer.step, answer.cause);
    any_fault_ = any_fault_ || !answer.ok();
    tally(attempt, answer);
  }

  void finish() {
    if (!last_failure_.empty())
      verdicts_.violated(Rule::recovers, "the last good generation did not load: " + last_failure_);
  }

 private:
  struct OpenAttempt {
    Requested request;
    bool crowded = false;         // Another was under way, or a stop.
    bool overtaken = false;       // By a newer build or an edit.
    bool called_off = false;      // By cancel or stop.
    bool faulted = false;         // Some planted fault fired meanwhile.
    bool doomed = false;          // Its own, before it could be committed.
    bool state_is_stuck = false;  // One fired in the migration, or in the running generation.
    bool host_died = false;
    bool loaded_live = false;
    bool loaded = false;
    std::optional<Result<>> schema_verdict;  // Empty if the state is not known.
  };

  // The values matter only to a narrowing, so the last frame's are near enough.
  [[nodiscard]] std::optional<Result<>> schema_verdict(const Requested& request) const {
    if (!last_frame_ || request.verb == Verb::restart) return Result<>();
    if (!state_is_known_) return std::nullopt;
    const SchemaPlan& from = evidence_.scenario.generation(last_frame_->generation).schema;
    const Pairs values = parse_pairs(FrameDetails(last_frame_->details).after);
    GameState state = initial_state(from);
    for (std::size_t actor = 0; actor < state.actors.size(); ++actor) {
      for (const FieldPlan& field : from.fields) {
        const auto value = values.find(fmt::format("actor{}.{}", actor + 1, field.name));
        const double number = value != values.end() ? std::strtod(value->second.c_str(), nullptr) : 0;
        if (field.kind != "mood") state.actors[actor][field.id] = number;
      }
    }
    return carry(state, from, evidence_.scenario.generation(request.generation).schema).map([](const GameState&) {});
  }

  void note_frame(const Witnessed& seen) {
    last_frame_ = seen;
    state_is_known_ = true;
    if (evidence_.scenario.generation(seen.generation).fitness() == Fitness::hazardous) wedged_process_ = seen.process;
  }

  void note_load(const Witnessed& seen) {
    if (evidence_.scenario.generation(seen.generation).fitness() == Fitness::incompatible) {
      verdicts_.violated(Rule::early_refusal,
                         fmt::format("{} is incompatible, and its constructor ran", label(evidence_, seen.generation)));
    }
    for (auto& [tag, attempt] : open_) {
      if (attempt.request.generation != seen.generation) continue;
      attempt.loaded = true;
      attempt.loaded_live = attempt.loaded_live || (last_frame_ && last_frame_->process == seen.process);
    }
  }

  void note_fault(const Witnessed& seen, const Firing& firing) {
    if (firing.kind.effect == Effect::none) return;
    any_fault_ = true;
    const bool is_live =
        firing.place.time == Place::Time::in_frame || (last_frame_ && last_frame_->process == seen.process);
    if (is_live && (firing.kind.effect == Effect::wedge || firing.place.name == "destroy"))
      wedged_process_ = seen.process;
    if (is_live && firing.ends_play()) {
      took_host_down_.insert(seen.generation);
      state_is_known_ = false;
    }
    for (auto& [tag, attempt] : open_) {
      attempt.faulted = true;
      attempt.state_is_stuck = attempt.state_is_stuck || firing.place.name == "migrate" ||
                               (is_live && firing.place.time != Place::Time::before_commit);
      attempt.host_died = attempt.host_died || (is_live && firing.ends_play());
      attempt.doomed = attempt.doomed || (attempt.request.generation == seen.generation &&
                                          firing.place.time == Place::Time::before_commit);
    }
  }

  // Why it must not be activated, or null.
  [[nodiscard]] const char* flaw_of(const OpenAttempt& attempt) const {
    const GenerationPlan& plan = evidence_.scenario.generation(attempt.request.generation);
    if (attempt.request.truncated) return "its file was cut short";
    if (plan.fitness() >= Fitness::unusable) return "it does not fit the host";
    if (!plan.build_fault.empty()) return "its build failed";
    return attempt.doomed ? "it failed before the commit" : nullptr;
  }

  void judge_success(const OpenAttempt& attempt) {
    const std::string name = label(evidence_, attempt.request.generation);
    const char* flaw = flaw_of(attempt);
    verdicts_.require(Rule::fresh_code, flaw == nullptr, "{} was accepted, though {}", name,
                      flaw != nullptr ? flaw : "");
    verdicts_.require(Rule::fresh_code, !attempt.overtaken, "{} was answered ok, though its source had changed since",
                      name);
    if (any_fault_) verdicts_.checked(Rule::recovers);
  }

  [[nodiscard]] bool is_justified(const OpenAttempt& attempt, const std::string& verdict) const {
    if (verdict == "busy") return attempt.crowded;
    if (verdict == "superseded") return attempt.overtaken;
    if (verdict == "cancelled") return attempt.called_off;
    if (verdict == "host-failed") return attempt.host_died;
    const bool schema_may_differ = !attempt.schema_verdict || !*attempt.schema_verdict;
    const bool is_wedged =
        last_frame_ && last_frame_->process == wedged_process_ && attempt.request.verb != Verb::restart;
    if (verdict == "restart-required") return schema_may_differ || is_wedged || attempt.state_is_stuck;
    return has_other_flaw(attempt);
  }

  [[nodiscard]] bool has_other_flaw(const OpenAttempt& attempt) const {
    return flaw_of(attempt) != nullptr || attempt.faulted || took_host_down_.contains(attempt.request.generation) ||
           evidence_.scenario.generation(attempt.request.generation).fitness() == Fitness::hazardous;
  }

  void judge_failure(const OpenAttempt& attempt, const Answered& answer) {
    const std::string name = label(evidence_, attempt.request.generation);
    if (!answer.inferred) {
      verdicts_.require(Rule::refusal_explained, !answer.step.empty() && !answer.cause.empty(),
                        "{} was answered {} with no step or no cause", name, answer.verdict);
    }
    if (attempt.request.truncated) {
      verdicts_.require(Rule::early_refusal, !attempt.loaded, "{} was cut short, and its constructor ran", name);
    }
    if (evidence_.scenario.generation(attempt.request.generation).fitness() == Fitness::incompatible)
      verdicts_.checked(Rule::early_refusal);
    if (is_justified(attempt, answer.verdict) || (answer.inferred && is_justified(attempt, "restart-required"))) return;
    const std::string message =
        answer.inferred ? name + " never ran a frame"
                        : fmt::format("{} was answered {} at {}: {}", name, answer.verdict, answer.step, answer.cause);
    if (answer.verdict == "host-failed") {
      verdicts_.violated(Rule::survives, "with no crash planted, " + message);
    } else if (has_other_flaw(attempt) || (attempt.schema_verdict && !*attempt.schema_verdict)) {
      verdicts_.violated(Rule::refusal_explained, "the wrong kind of answer: " + message);
    } else {
      verdicts_.violated(any_fault_ ? Rule::recovers : Rule::fresh_code, "nothing is wrong with it, but " + message);
    }
  }

  void tally(const OpenAttempt& attempt, const Answered& answer) {
    verdicts_.tally("attempts");
    if (answer.ok()) {
      verdicts_.tally("committed");
    } else if (answer.verdict == "refused" || answer.verdict == "restart-required") {
      verdicts_.tally(attempt.loaded_live ? "live rollbacks"
                      : attempt.loaded    ? "rehearsal refusals"
                                          : "early refusals");
    }
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  std::map<std::uint64_t, OpenAttempt> open_;
  std::uint64_t stop_tag_ = 0;  // Not 0 while one is under way.
  std::optional<Witnessed> last_frame_;
  bool state_is_known_ = false;
  int wedged_process_ = 0;  // There a restart may be required, whatever the candidate.
  bool any_fault_ = false;
  std::set<int> took_host_down_;
  std::string last_failure_;
};

}  // namespace

void check_attempts(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Attempts(evidence, verdicts));
}

}  // namespace swapgate::harness
