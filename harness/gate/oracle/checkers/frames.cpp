// Frames run only when they are asked for, each with its callbacks, and no dialect sees its host misbehave.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

void check_pauses(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const auto& frame : play.events<event::Frame>()) {
    const bool is_stepping = std::ranges::any_of(play.open_at(frame.position),
                                                 [](const Request* request) { return request->verb == Verb::step; });
    if (is_stepping || play.before(frame.position).is_playing) continue;
    findings.add({Rule::rollback_exact, Cause::frames_out_of_turn, frame.position}, "{} ran a frame while paused",
                 evidence.label(frame.by.generation));
  }
}

void check_callbacks(const Evidence& evidence, const Play& play, Findings& findings) {
  const Witnessed* last_frame = nullptr;
  std::uint64_t due = 0;
  for (const auto& [position, seen] : play.all<Witnessed>()) {
    const bool is_same_instance = last_frame != nullptr && seen.instance == last_frame->instance;
    if (const auto* frame = seen.as<event::Frame>()) {
      if (due > 0 && seen.process == last_frame->process) {
        findings.add(
            {is_same_instance ? Rule::rollback_exact : Rule::state_carried, Cause::frames_out_of_turn, position},
            "a registered callback was not called before {} ran its next frame", evidence.label(seen.generation));
      }
      last_frame = &seen;
      due = frame->callbacks;
    } else if (seen.is<event::Callback>() && is_same_instance && due > 0) {
      --due;
    } else if (seen.is<event::Callback>()) {
      findings.add({Rule::retire_order, Cause::service_misused, position}, "a callback of {} ran out of turn",
                   evidence.label(seen.generation));
    }
  }
}

Cause cause_of_breach(Rule rule) {
  if (rule == Rule::rollback_exact) return Cause::rollback_inexact;
  if (rule == Rule::state_carried) return Cause::state_damaged;
  return rule == Rule::asset_swap ? Cause::editing_wrong : Cause::service_misused;
}

}  // namespace

void check_frames(const Evidence& evidence, const Play& play, Findings& findings) {
  if (!evidence.has_specimen()) return;
  check_pauses(evidence, play, findings);
  check_callbacks(evidence, play, findings);
  for (const auto& breach : play.events<event::Breach>()) {
    findings.add({breach.event.rule, cause_of_breach(breach.event.rule), breach.position}, "{}: {}",
                 evidence.label(breach.by.generation), breach.event.what);
  }
}

}  // namespace swapgate::harness
