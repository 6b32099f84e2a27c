// An unmodified engine gives no answers. Each good generation must come to run, and old images must not pile up.
#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/inventory.hpp"

namespace swapgate::harness {
namespace {

// What was seen between a delivery and the end of the wait for it.
struct Reaction {
  bool was_attempted = false;
  bool was_opened = false;
  bool was_loaded = false;
  bool new_code_ran = false;
  bool new_code_went_on = false;  // Again and again, with old code between.
  int old_generation = 0;         // One that ran meanwhile.
};

Reaction reaction_to(const Play& play, const Request& attempt) {
  Reaction reaction;
  std::size_t turns = 0;
  for (const auto& [position, seen] : play.all<Witnessed>(attempt.period())) {
    const bool is_new = seen.generation == attempt.generation;
    reaction.was_attempted |= is_new && seen.is<event::Attempted>();
    reaction.was_opened |= is_new && seen.is<event::Opened>();
    reaction.was_loaded |= is_new && seen.is<event::Loaded>();
    if (seen.is<event::Frame>() && is_new) ++turns;
    if (seen.is<event::Frame>() && !is_new) reaction.old_generation = seen.generation;
    if (seen.is<event::Unloaded>() && seen.generation == reaction.old_generation &&
        seen.process == play.before(position).host)
      reaction.old_generation = 0;
  }
  reaction.new_code_ran = turns > 0;
  reaction.new_code_went_on = turns > 3;
  return reaction;
}

// The last bad or pinned generation since a good one came to run.
const Request* trouble_before(const Evidence& evidence, const Play& play, const Request& attempt) {
  for (const Request& earlier : play.requests() | std::views::take(attempt.tag - 1) | std::views::reverse) {
    if (earlier.must_run) break;
    if (earlier.is_cut_short || !evidence.scenario.generation(earlier.generation).is_plain()) return &earlier;
  }
  return nullptr;
}

std::string describe(const Evidence& evidence, const Reaction& reaction) {
  const std::string old = reaction.old_generation != 0 ? evidence.label(reaction.old_generation) + " runs on"
                                                       : "no code of the module runs";
  if (reaction.new_code_went_on && reaction.old_generation != 0) return concat("runs, but ", old, " beside it");
  if (reaction.new_code_ran) return "was called at first, but " + old;
  if (reaction.was_loaded) return "was loaded, but " + old;
  if (reaction.was_opened) return "was passed to dlopen, which returned the image that it had; " + old;
  return concat(reaction.was_attempted ? "was read, but never loaded; " : "was never even read; ", old);
}

void judge_miss(const Evidence& evidence, const Play& play, const Request& attempt, Findings& findings) {
  const Reaction reaction = reaction_to(play, attempt);
  const Request* trouble = trouble_before(evidence, play, attempt);
  const bool follows_a_pinned_one =
      trouble != nullptr && evidence.scenario.generation(trouble->generation).has("nodelete");
  const bool came_far = reaction.was_opened || reaction.was_loaded;

  Violation violation{.rule = Rule::fresh_code, .cause = Cause::good_module_refused, .position = attempt.closed};
  if (reaction.new_code_went_on && reaction.old_generation != 0) {
    violation.cause = Cause::pointer_kept;
  } else if (trouble != nullptr && !(follows_a_pinned_one && came_far)) {
    violation.rule = Rule::recovers;
    violation.cause = unless_loader_was_left(play, attempt.closed, Cause::stuck_after_failure);
  } else if (attempt.has_same_time && !came_far) {
    violation.cause = Cause::change_missed;
  } else if (came_far && reaction.old_generation != 0) {
    violation.cause = Cause::old_code_runs;
  }
  std::string occasion;
  if (trouble != nullptr) {
    occasion = concat("after ", evidence.label(trouble->generation),
                      follows_a_pinned_one ? ", which cannot be unloaded, " : ", which was bad, ");
  }
  findings.add(violation, "{}{} {}", occasion, evidence.label(attempt.generation), describe(evidence, reaction));
}

void check_deliveries(const Evidence& evidence, const Play& play, Findings& findings) {
  for (const Request& attempt : play.attempts()) {
    if (attempt.ending == Request::Ending::open) continue;
    findings.tally("attempts");
    findings.checked(Rule::survives);
    if (!attempt.must_run) continue;
    if (attempt.failed()) {
      judge_miss(evidence, play, attempt, findings);
      continue;
    }
    findings.tally("committed");
    findings.checked(Rule::fresh_code);
    const Request* trouble = trouble_before(evidence, play, attempt);
    if (trouble == nullptr) continue;
    findings.checked(Rule::recovers);
    const auto frames = play.events<event::Frame>(trouble->period());
    const auto unloads = play.events<event::Unloaded>(trouble->period());
    const bool went_on = !frames.empty() && std::ranges::none_of(unloads, [&](const auto& unload) {
      return unload.position > frames.back().position && unload.by.process == frames.back().by.process &&
             unload.by.generation == frames.back().by.generation;
    });
    findings.tally(went_on ? "bad with play going on" : "bad with play stopped meanwhile");
  }
}

// An engine may keep some old images on purpose, so only a pile that goes on growing is a finding.
void check_release(const Evidence& evidence, const Play& play, Findings& findings) {
  const std::size_t planned = evidence.scenario.actions.size();
  const std::size_t made = play.requests().size();
  const bool is_cut_short = made < planned && play.all<Lost>().empty() && !play.requests().back().failed();
  if (is_cut_short) {
    findings.note(Rule::no_residue, fmt::format("{} made {} of its {} reloads in the time that it has in a whole run; "
                                                "alone it makes them all",
                                                evidence.scenario.id, made, planned));
  }
  const auto samples = play.all<Sampled>();
  const auto good_ones = std::ranges::count_if(play.requests(), &Request::must_run);
  if (samples.size() < 18 || good_ones < 18) return;

  const std::size_t retired = samples.back().what.images.size() - 1;
  findings.require(!do_images_pile_up(play) || (retired <= usual_resident_cap && !is_cut_short),
                   {Rule::image_released, Cause::image_stays, samples.back().position},
                   "each reload leaves its old image mapped: {} after {} reloads", retired, made);
}

}  // namespace

void check_unmodified(const Evidence& evidence, const Play& play, Findings& findings) {
  if (evidence.has_specimen() || play.requests().empty()) return;
  check_deliveries(evidence, play, findings);
  if (evidence.scenario.is_repetitive()) check_release(evidence, play, findings);
}

}  // namespace swapgate::harness
