#include "gate/oracle/blame.hpp"

namespace swapgate::harness {
namespace {

bool was_tried_elsewhere(const Play& play, const Seen<event::Fault>& fault) {
  return std::ranges::any_of(play.events<event::Loaded>({.end = fault.position}), [&](const auto& load) {
    return load.by.generation == fault.by.generation && load.by.process != fault.by.process;
  });
}

// A sanitizer's own handlers recover nothing.
bool has_crash_handler(const Evidence& evidence, const Play& play) {
  return !evidence.is_sanitized && std::ranges::any_of(play.all<Sampled>(), [](const auto& sample) {
    return sample.what.host_usage.catches_crashes;
  });
}

bool is_inside_loader(const event::Fault& fault) {
  return fault.place->name == "constructor" || fault.place->name == "destructor";
}

// What a handler that jumps out of a crash cannot cope with.
std::optional<Cause> gap_in_handler(const event::Fault& fault) {
  if (fault.kind->name == "stack-overflow") return Cause::stack_overflow;
  if (fault.kind->name == "exit") return Cause::module_exits;
  if (is_inside_loader(fault)) return Cause::crash_in_loader;
  return std::nullopt;
}

// Whether the game came back with a later build tells one that was closed too early from a reloader that is stuck.
Cause cause_of_standstill(const Play& play) {
  const auto last = std::ranges::find_if(play.requests().rbegin(), play.requests().rend(), &Request::is_attempt);
  return last->failed() ? Cause::stuck_after_failure : Cause::closes_first;
}

Cause cause_behind(const Evidence& evidence, const Play& play, const Seen<event::Fault>& fault, Symptom symptom) {
  const bool is_past_trial = fault.event.is_in_frame() || was_tried_elsewhere(play, fault);
  switch (fault.event.kind->effect) {
    case FaultKind::Effect::hang:
    case FaultKind::Effect::wedge: return is_past_trial ? Cause::hang_in_play : Cause::hang_untried;
    case FaultKind::Effect::rejection:
      return fault.event.is_in_frame() ? Cause::frame_error : cause_of_standstill(play);
    case FaultKind::Effect::none: return Cause::reload_fails;
    case FaultKind::Effect::crash: break;
  }
  // Many an engine's handler only reports the crash, and then lets it die.
  const auto gap = gap_in_handler(fault.event);
  const bool may_only_report = !evidence.has_specimen() && symptom == died && gap == Cause::crash_in_loader;
  if (gap && !may_only_report && has_crash_handler(evidence, play)) return *gap;
  if (symptom == hung && fault.event.kind->name.ends_with("-lock")) return Cause::lock_held;
  if (symptom == frames_stopped && !is_past_trial) return cause_of_standstill(play);
  return is_past_trial ? Cause::crash_in_play : Cause::crash_untried;
}

// A file that does harm only while it is being dealt with.
std::optional<Blame> blame_bad_file(const Evidence& evidence, const Request& attempt, Symptom symptom) {
  const GenerationPlan& plan = evidence.scenario.generation(attempt.generation);
  const std::string name = evidence.label(attempt.generation);
  const auto unless_stopped = [&](Cause cause) { return symptom == frames_stopped ? Cause::closes_first : cause; };
  if (attempt.is_cut_short) {
    return Blame{unless_stopped(Cause::partial_file),
                 concat(", after the file of ", name, attempt.is_deleted ? " was deleted" : " was cut short")};
  }
  if (attempt.is_held)
    return Blame{unless_stopped(Cause::partial_file), concat(", while the linker held the file of ", name)};
  if (plan.is_unfit())
    return Blame{unless_stopped(Cause::unfit_library), concat(", after ", name, " came with ", plan.traits.front())};
  if (attempt.failed() && symptom == frames_stopped && !has_other_layout(plan))
    return Blame{Cause::closes_first, concat(", after ", name, " failed to load")};
  return std::nullopt;
}

// An unmodified engine shows only what it has loaded and unloaded, and where it has crashed.
std::optional<Blame> blame_unloading(const Evidence& evidence, const Play& play, Position position) {
  const auto has_begun = [&](const Request& each) { return each.opened <= position; };
  const auto attempt = std::ranges::find_if(play.requests().rbegin(), play.requests().rend(), has_begun);
  if (evidence.has_specimen() || attempt == play.requests().rend()) return std::nullopt;
  const Period since{.begin = attempt->opened, .end = position};
  const GenerationPlan& plan = evidence.scenario.generation(attempt->generation);
  const auto reached = play.events<event::ReachedUnloaded>(since);
  const std::string place = reached.empty() ? ""
                                            : concat(" at ", reached.back().event.place, " in the unloaded ",
                                                     evidence.label(reached.back().by.generation));
  if (attempt->must_run && !reached.empty()) {
    const bool is_main_thread = reached.back().by.thread == reached.back().by.process;
    return Blame{is_main_thread ? Cause::pointer_kept : Cause::unloaded_in_use, place};
  }
  const bool has_closed_its_only_image =
      std::ranges::any_of(play.events<event::Unloaded>(since), [&](const auto& unload) {
        return unload.by.process == play.before(attempt->opened).host && unload.by.generation != attempt->generation;
      });
  if (plan.is_unfit() && has_closed_its_only_image) {
    return Blame{Cause::closes_first,
                 concat(place, ", after ", evidence.label(plan.number), " came with ", plan.traits.front())};
  }
  return std::nullopt;
}

// A module that does harm for as long as it is loaded, and when it leaves.
std::optional<Blame> blame_module(const Evidence& evidence, const Play& play, const Request& attempt) {
  const GenerationPlan& plan = evidence.scenario.generation(attempt.generation);
  const std::string name = evidence.label(attempt.generation);
  if (has_other_layout(plan))
    return Blame{Cause::linker_layout, concat(", after ", name, " was linked by ", plan.traits.front())};
  for (const auto& anchor : play.events<event::Anchored>({.begin = attempt.opened})) {
    if (anchor.by.generation == attempt.generation)
      return Blame{Cause::unloaded_in_use, concat(", after ", name, " left ", anchor.event.by)};
  }
  const auto last_frame = play.before(attempt.opened).last_frame;
  if (last_frame && evidence.scenario.generation(play.frame_at(*last_frame).by.generation).schema != plan.schema)
    return Blame{Cause::layout_misread, concat(", after ", name, " changed the state's layout")};
  if (last_frame && plan.schema.bulk_bytes > 0)
    return Blame{Cause::state_cut_short, concat(", with a state of ", plan.schema.bulk_bytes, " bytes")};
  return std::nullopt;
}

// A WebAssembly engine outlives a trap in a frame, but the page's loop or the instance's stack may not. Until a frame
// runs again, whatever fails follows from that.
std::optional<Blame> blame_trap(const Evidence& evidence, const Play& play, Position position) {
  if (evidence.subject.target != "wasm") return std::nullopt;
  const Period since_last_frame{.begin = play.before(position).last_frame.value_or(0), .end = position};
  for (const auto& fault : play.events<event::Fault>(since_last_frame)) {
    if (fault.event.kind->effect != FaultKind::Effect::crash || !fault.event.is_in_frame()) continue;
    return Blame{Cause::crash_in_play,
                 concat(", after the ", details_of(fault.by.event), " of ", evidence.label(fault.by.generation))};
  }
  return std::nullopt;
}

// What points into an unloaded image may be called long afterwards, as an FLS callback is when its process exits.
std::optional<Blame> blame_dangling_anchor(const Evidence& evidence, const Play& play, Position position) {
  for (const auto& anchor : play.events<event::Anchored>({.end = position})) {
    const auto is_its_image = [&](const auto& unload) { return unload.by.image == anchor.by.image; };
    if (std::ranges::any_of(play.events<event::Unloaded>({.end = position}), is_its_image))
      return Blame{Cause::unloaded_in_use,
                   concat(", after ", evidence.label(anchor.by.generation), " left ", anchor.event.by)};
  }
  return std::nullopt;
}

}  // namespace

bool has_other_layout(const GenerationPlan& plan) { return plan.has("gold") || plan.has("lld") || plan.has("mold"); }

// Goes back from attempt to attempt, as far as the one that brought the running generation.
Blame blame_for_breakdown(const Evidence& evidence, const Play& play, Position position, Symptom symptom) {
  Position end = position + 1;
  if (play.has_deed(Acted::Deed::overwrote_loaded_file, {.end = end}))
    return {Cause::mapped_file_changed, ", after a new build was written over the loaded file"};
  const auto is_open_build = [](const Request* request) { return request->verb == Verb::build; };
  if (std::ranges::any_of(play.open_at(position), is_open_build) &&
      !play.events<event::BuildHung>({.end = end}).empty())
    return {Cause::build_hangs, ", after the compiler hung"};
  if (auto blame = blame_trap(evidence, play, position)) return *blame;
  if (auto blame = blame_unloading(evidence, play, position)) return *blame;

  bool is_latest = true;
  for (const Request& attempt : play.requests() | std::views::reverse) {
    if (!attempt.is_attempt() || attempt.opened > position) continue;
    const auto faults = play.events<event::Fault>({.begin = attempt.opened, .end = end});
    for (const auto& fault : faults | std::views::reverse) {
      if (!fault.event.has_effect()) continue;
      return {cause_behind(evidence, play, fault, symptom),
              concat(", after the ", details_of(fault.by.event), " of ", evidence.label(fault.by.generation))};
    }
    const bool has_played_on = play.before(end).last_frame > attempt.closed;
    if (auto blame = is_latest || !has_played_on ? blame_bad_file(evidence, attempt, symptom) : std::nullopt)
      return *blame;
    if (auto blame = blame_module(evidence, play, attempt)) return *blame;
    if (attempt.succeeded() && !is_latest) break;
    end = attempt.opened;
    is_latest = false;
  }
  if (auto blame = blame_dangling_anchor(evidence, play, position)) return *blame;
  return {unless_memory_grew(play, position, Cause::reload_fails), ""};
}

Cause blame_for_refusal(const Evidence& evidence, const Play& play, const Request& attempt) {
  const GenerationPlan& plan = evidence.scenario.generation(attempt.generation);
  if (blame_trap(evidence, play, attempt.opened)) return Cause::crash_in_play;
  if (attempt.has_same_time) return Cause::change_missed;
  if (has_other_layout(plan)) return Cause::linker_layout;
  const auto first_failure =
      std::ranges::find_if(play.requests(), [](const Request& each) { return each.is_attempt() && each.failed(); });
  const bool follows_a_miss = first_failure != play.requests().end() && first_failure->has_same_time;
  const bool is_stuck = has_had_trouble(play, attempt.opened) && !follows_a_miss;
  return unless_memory_grew(play, attempt.closed, is_stuck ? Cause::stuck_after_failure : Cause::good_module_refused);
}

Cause blame_for_failed_chore(const Evidence& evidence, const Play& play, const Request& chore) {
  return blame_trap(evidence, play, chore.opened) ? Cause::crash_in_play : Cause::reload_fails;
}

Cause unless_loader_was_left(const Play& play, Position position, Cause otherwise) {
  const bool was_left = std::ranges::any_of(play.events<event::Fault>({.end = position}), [&](const auto& fault) {
    return fault.event.kind->ends_process() && is_inside_loader(fault.event) && play.is_live(fault) &&
           play.was_survived(fault);
  });
  return was_left ? Cause::crash_in_loader : otherwise;
}

Cause unless_memory_grew(const Play& play, Position position, Cause otherwise) {
  const auto grows = [](const Seen<event::Fault>& fault) { return fault.event.kind->name == "grow-memory"; };
  return std::ranges::any_of(play.events<event::Fault>({.end = position}), grows) ? Cause::view_kept : otherwise;
}

bool has_had_trouble(const Play& play, Position position) {
  // Whether a stop or a commit wins their race is chance, and no failure.
  const auto was_stopped = [&](const Request& attempt) {
    return attempt.was_answered(Reply::cancelled) && std::ranges::any_of(play.requests(), [&](const Request& each) {
             return each.is_stop() && each.opened > attempt.opened && each.opened < attempt.closed;
           });
  };
  const auto has_failed = [&](const Request& each) {
    return each.is_attempt() && each.failed() && each.closed < position && !was_stopped(each);
  };
  const auto did_harm = [](const Recorded<Acted>& act) {
    using enum Acted::Deed;
    const Acted::Deed deed = act.what.deed;
    return deed == killed_host || deed == killed_subject || deed == damaged || deed == tampered;
  };
  const auto had_effect = [](const Seen<event::Fault>& fault) { return fault.event.has_effect(); };
  return std::ranges::any_of(play.requests(), has_failed) ||
         std::ranges::any_of(play.all<Acted>({.end = position}), did_harm) ||
         std::ranges::any_of(play.events<event::Fault>({.end = position}), had_effect);
}

}  // namespace swapgate::harness
