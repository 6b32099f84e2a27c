// survives: the subject neither dies nor hangs, frames go on, and few of them are lost.
#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

// What became of the steps between one attempt and the next.
struct Stretch {
  Period period;
  bool may_lose_a_frame = false;  // The attempt failed, or was made within a frame.
  std::uint64_t asked = 0;
  std::uint64_t lost = 0;
  std::vector<const Request*> empty_steps;  // Those since the last frame.
  const Request* first_short_step = nullptr;
};

// It asks whether there is a game at all, or the subject has said why no frame can run.
bool is_step_excused(const Play& play, const Request& step) {
  const Status& after = play.before(step.closed);
  if (!play.before(step.opened).can_run_frames() || after.is_halted) return true;
  return step.was_answered(Reply::host_failed) && after.disrupted_at;
}

// A step that fails loses one frame, and does not try the rest.
void count_step(const Play& play, const Request& step, Stretch& stretch, Findings& findings) {
  const std::uint64_t ran = play.events<event::Frame>(step.period()).size();
  findings.require(ran <= step.frames, {Rule::survives, Cause::frames_out_of_turn, step.closed},
                   "{} frames ran in a step of {}", ran, step.frames);
  if (ran > 0) stretch.empty_steps.clear();
  if (is_step_excused(play, step)) return;
  const std::uint64_t lost = step.failed() ? 1 : step.frames - std::min(ran, step.frames);
  stretch.asked += ran + lost;
  stretch.lost += lost;
  if (ran == 0) stretch.empty_steps.push_back(&step);
  if (lost > 0 && stretch.first_short_step == nullptr) stretch.first_short_step = &step;
}

// A failed reload may cost a frame, as may a crash, and so may the way back from each.
std::uint64_t frames_that_may_be_lost(const Evidence& evidence, const Play& play, const Stretch& stretch) {
  std::set<int> faulty;
  for (const auto& fault : play.events<event::Fault>(stretch.period)) {
    if (fault.event.has_effect()) faulty.insert(fault.by.generation);
  }
  return 2 * (faulty.size() + (stretch.may_lose_a_frame && !evidence.subject.exact ? 1 : 0));
}

void judge_stretch(const Evidence& evidence, const Play& play, const Stretch& stretch, Findings& findings) {
  if (stretch.empty_steps.size() > 2) {
    const Request& step = *stretch.empty_steps.front();
    const Blame blame = blame_for_breakdown(evidence, play, step.closed, frames_stopped);
    findings.add(
        {Rule::survives, blame.cause, step.closed, frames_stopped}, "no frame runs any more{}: {}", blame.occasion,
        step.failed() ? "a step was answered " + step.outcome() : concat("0 frames ran in a step of ", step.frames));
  } else if (stretch.lost > frames_that_may_be_lost(evidence, play, stretch)) {
    const Position position = stretch.first_short_step->closed;
    findings.add({.rule = Rule::survives, .cause = Cause::frames_lost, .position = position, .amount = stretch.lost},
                 "{} of {} frames were lost{}", stretch.lost, stretch.asked,
                 blame_for_breakdown(evidence, play, position, frames_stopped).occasion);
  }
}

void check_steps(const Evidence& evidence, const Play& play, Findings& findings) {
  Stretch stretch;
  for (const Request& request : play.requests()) {
    if (request.is_attempt()) {
      stretch.period.end = request.opened;
      judge_stretch(evidence, play, stretch, findings);
      stretch = {.period = {.begin = request.opened}, .may_lose_a_frame = request.failed() || !request.answer};
    }
    if (request.verb == Verb::step && request.answer) count_step(play, request, stretch, findings);
  }
  judge_stretch(evidence, play, stretch, findings);
}

// These can only be answered ok.
bool is_chore(const Request& request) {
  using enum Verb;
  constexpr std::array chores{pause, resume, cancel, collect, stop, lease};
  return request.must_succeed || std::ranges::count(chores, request.verb) > 0;
}

}  // namespace

void check_survival(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const auto& [position, lost] : play.all<Lost>()) {
    const Symptom symptom = lost.way == Lost::Way::died ? died : hung;
    const Blame blame = blame_for_breakdown(evidence, play, position, symptom);
    findings.add({Rule::survives, blame.cause, position, symptom}, "{}{}", lost.what, blame.occasion);
  }
  for (const auto& stuck : play.events<event::StdioStuck>()) {
    findings.add({Rule::survives, Cause::lock_held, stuck.position, hung},
                 "play went on after a crash that held stdout's lock, and no other thread can log any more");
  }
  for (const Request& request : play.requests()) {
    if (!is_chore(request) || !request.failed()) continue;
    findings.add({Rule::survives, blame_for_failed_chore(evidence, play, request), request.closed},
                 "{} was answered {}", request.name(), request.outcome());
  }
  check_steps(evidence, play, findings);
}

}  // namespace swapgate::harness
