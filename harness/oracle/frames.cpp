// Frames run when they are asked for, and only then, each with its callback.
#include <utility>

#include "oracle/checker.hpp"
#include "oracle/model.hpp"

namespace swapgate::harness {
namespace {

class Frames {
 public:
  Frames(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {}

  void on(const Requested& request) {
    if (request.generation == 0 && request.verb != Verb::step &&
        (request.verb < Verb::tune || request.verb == Verb::watch))
      chores_[request.tag] = request.verb;
    if (request.verb == Verb::resume) playing_ = true;
    if (request.truncated)
      last_fault_ = fmt::format("the file of {} was cut short", label(evidence_, request.generation));

    if (request.verb == Verb::step) step_ = {request.tag, request.frames, request.tentative};
  }

  void on(const Answered& answer) {
    if (const auto chore = chores_.extract(answer.tag); !chore.empty()) {
      verdicts_.require(Rule::survives, answer.ok(), "{} was answered {}: {}", form_of(chore.mapped()).name,
                        answer.verdict, answer.cause);
      if (chore.mapped() == Verb::pause) playing_ = false;
    }
    if (answer.tag != step_.tag) return;
    const OpenStep step = std::exchange(step_, {});
    if (answer.ok()) {
      verdicts_.require(Rule::survives,
                        step.run == step.asked || ((step.tentative || step.crashed) && step.run < step.asked),
                        "{} frames ran in a step of {}", step.run, step.asked);
    } else {
      const bool is_excused = answer.verdict == "host-failed" ? disrupted_ : halted_ || step.tentative;
      verdicts_.require(Rule::survives, is_excused, "no frame runs any more: step was answered {}: {}", answer.verdict,
                        answer.cause);
    }
  }

  void on(const Noticed& notice) { halted_ = halted_ || notice.topic == "halted"; }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::killed_host) disrupted_ = true;
    if (act.deed == Acted::Deed::killed_subject) playing_ = false;
  }

  void on(const Lost& lost) {
    verdicts_.violated(Rule::survives, lost.what + (last_fault_.empty() ? "" : ", after " + last_fault_));
  }

  void on(const Witnessed& seen) {
    if (const auto firing = Firing::in(seen)) {
      last_fault_ = fmt::format("the {} planted at {} of {}", firing->kind.name, firing->place.name,
                                label(evidence_, seen.generation));
      disrupted_ = disrupted_ || firing->ends_play();
      step_.crashed = step_.crashed || firing->ends_play();
    }
    if (seen.event == "breach") {
      std::string_view what = seen.details;
      const Rule rule = rule_named(take_word(what));
      verdicts_.violated(rule, fmt::format("{}: {}", label(evidence_, seen.generation), what));
    }
    if (seen.event == "callback") note_callback(seen);
    if (seen.event == "frame") note_frame(seen);
  }

 private:
  struct OpenStep {
    std::uint64_t tag = 0;
    std::uint64_t asked = 0;
    bool tentative = false;
    bool crashed = false;
    std::uint64_t run = 0;
  };

  void note_frame(const Witnessed& seen) {
    if (!playing_ && step_.tag == 0) {
      verdicts_.violated(Rule::rollback_exact,
                         fmt::format("{} ran a frame while paused", label(evidence_, seen.generation)));
    }
    if (seen.process == process_ && callbacks_due_ > 0) {
      verdicts_.violated(seen.instance == instance_ ? Rule::rollback_exact : Rule::state_carried,
                         fmt::format("a registered callback was not called before {} ran its next frame",
                                     label(evidence_, seen.generation)));
    }
    if (seen.process != process_) disrupted_ = false;
    ++step_.run;
    halted_ = false;
    process_ = seen.process;
    instance_ = seen.instance;
    callbacks_due_ = number_in(FrameDetails(seen.details).holdings, "callbacks").value_or(0);
  }

  void note_callback(const Witnessed& seen) {
    if (seen.instance != instance_ || callbacks_due_ == 0) {
      verdicts_.violated(Rule::retire_order,
                         fmt::format("a callback of {} ran out of turn", label(evidence_, seen.generation)));
    } else {
      --callbacks_due_;
    }
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  OpenStep step_;
  std::map<std::uint64_t, Verb> chores_;  // Open requests that can only be answered ok.
  bool playing_ = false;
  bool disrupted_ = false;
  bool halted_ = false;
  int process_ = 0;
  std::uint64_t instance_ = 0;
  std::uint64_t callbacks_due_ = 0;
  std::string last_fault_;
};

}  // namespace

void check_frames(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Frames(evidence, verdicts));
}

}  // namespace swapgate::harness
