// A module that is swapped for itself must play on as if nothing had happened.
#include <fmt/format.h>

#include <algorithm>

#include "system/text.hpp"
#include "tools/check/members_probe.hpp"
#include "tools/check/parts.hpp"
#include "tools/check/statics_probe.hpp"

namespace swapgate::harness {
namespace {

// That many runs share the frames between them, so that a fresh instance plays that many before the next swap.
constexpr std::uint64_t swap_stride = 8;
constexpr std::size_t findings_limit = 3;  // One cause soon shows in many fields.

// One run with swaps, and how it went.
struct Trial {
  Frames swaps;  // Once it has diverged, only those that it got to.
  bool is_in_full = false;
  std::optional<Divergence> found;
  std::string failure;
  Frames unseen;  // Swaps that brought no new copy of the module.

  [[nodiscard]] bool has_failed() const { return found || !failure.empty(); }
  [[nodiscard]] std::string name() const { return found ? found->difference.name : "failure"; }
};

std::vector<Trial> plan_trials(std::uint64_t frames) {
  std::vector<Trial> trials(std::min(swap_stride, frames));
  for (std::uint64_t frame = 0; frame < frames; ++frame) trials[frame % swap_stride].swaps.push_back(frame);
  // These two leave an instance time for what it does late.
  trials.push_back({.swaps = {1}, .is_in_full = true});
  if (frames / 2 > 1) trials.push_back({.swaps = {frames / 2}, .is_in_full = true});
  return trials;
}

std::string words_for(const Frames& swaps) {
  if (swaps.empty()) return "before any swap, ";
  if (swaps.size() == 1) return concat("with a swap after frame ", swaps.front(), ", ");
  return concat("with a swap after every ", swap_stride, "th frame from ", swaps.front(), " to ", swaps.back(), ", ");
}

class TransparencyCheck {
 public:
  TransparencyCheck(const Reference& reference, const GameStarter& start_in_full, const Inspected& module,
                    Review& review)
      : reference_(reference), start_in_full_(start_in_full), module_(module), review_(review) {}

  void run() {
    std::vector<Trial> trials = plan_trials(reference_.frames());
    try {
      workers().play("swaps", trials.size(),
                     [&](std::size_t run) { trials[run] = play(trials[run], reference_.frames()); });
      for (const std::vector<Trial>& alike : failures_by_name(trials)) {
        workers().play("the search for the first bad frame", 1, [&](std::size_t) { report(search(alike), true); });
        if (names_.size() == findings_limit) break;
      }
    } catch (const Interrupted&) {
      for (const std::vector<Trial>& alike : failures_by_name(trials)) report(alike.front(), false);
      throw;
    }
    if (names_.empty()) conclude(trials);
  }

 private:
  [[nodiscard]] Workers& workers() const { return reference_.playing().workers; }

  [[nodiscard]] Trial play(const Trial& plan, std::uint64_t last_frame, bool looks_at_each_frame = false) const {
    Trial trial{.is_in_full = plan.is_in_full};
    try {
      const std::unique_ptr<Game> game = plan.is_in_full ? start_in_full_() : reference_.start();
      const auto confirm_last_swap = [&] {
        if (!trial.swaps.empty() && !game->has_swapped()) trial.unseen.push_back(trial.swaps.back());
      };
      const auto swap = [&](std::uint64_t frame) {
        confirm_last_swap();
        trial.swaps.push_back(frame);
        game->swap_for_itself();
      };
      trial.found = reference_.compare(*game, {plan.swaps, swap, last_frame, looks_at_each_frame});
      if (trial.found || trial.swaps.empty()) return trial;
      // A loader that watches its file gets as long for the last swap as for the others.
      const std::uint64_t played_since = last_frame - trial.swaps.back();
      if (played_since < swap_stride && !game->has_swapped()) game->step(swap_stride - played_since);
      confirm_last_swap();
    } catch (const GameFailed& failure) {
      throw_if_interrupted();
      trial.failure = failure.what();
    }
    return trial;
  }

  // Those that failed first come first.
  static std::vector<std::vector<Trial>> failures_by_name(std::vector<Trial> trials) {
    std::erase_if(trials, [](const Trial& trial) { return !trial.has_failed(); });
    std::ranges::sort(trials, {}, [](const Trial& trial) {
      return std::pair(trial.swaps.empty() ? 0 : trial.swaps.back(), trial.is_in_full);
    });
    std::vector<std::vector<Trial>> groups;
    for (Trial& trial : trials) {
      const auto group = std::ranges::find(groups, trial.name(), [](const auto& each) { return each.front().name(); });
      (group != groups.end() ? *group : groups.emplace_back()).push_back(std::move(trial));
    }
    groups.resize(std::min(groups.size(), findings_limit));
    return groups;
  }

  // The earliest swap that does harm, and alone if that is enough. A failure may be a hang, which is too dear to repeat
  // often, and mostly follows its cause at once.
  [[nodiscard]] Trial search(const std::vector<Trial>& alike) const {
    Trial best = alike.front();
    if (best.swaps.empty()) return best;
    std::uint64_t horizon = reference_.frames();
    if (best.found) {
      horizon = std::ranges::max(alike, {}, [](const Trial& each) { return each.found->frame; }).found->frame;
      horizon = std::min(horizon + 1, reference_.frames());
      best = shortest(best, horizon);
      for (Trial other : std::span(alike).subspan(1)) {
        std::erase_if(other.swaps, [&](std::uint64_t frame) { return frame >= best.swaps.back(); });
        if (!other.swaps.empty()) other = play(other, horizon);
        if (other.found && !other.swaps.empty()) best = shortest(other, horizon);
      }
    } else if (best.swaps.size() == 1) {
      return best;
    }
    Trial alone = play({.swaps = {best.swaps.back()}, .is_in_full = best.is_in_full}, horizon, true);
    if (alone.has_failed()) return alone;
    if (!best.found) return best;
    Trial closely = play(best, horizon, true);
    return closely.has_failed() ? closely : best;
  }

  // With the fewest of its first swaps that still make it diverge.
  [[nodiscard]] Trial shortest(const Trial& failed, std::uint64_t horizon) const {
    Trial best = failed;
    first_failing(0, failed.swaps.size(), [&](std::uint64_t count) {
      Trial plan = failed;
      plan.swaps.resize(count);
      Trial trial = play(plan, horizon);
      const bool diverges = trial.found && !trial.swaps.empty();
      if (diverges) best = std::move(trial);
      return diverges;
    });
    return best;
  }

  void report(const Trial& trial, bool looks_for_the_cause) {
    if (names_.contains(trial.name())) return;
    const std::string when = words_for(trial.swaps);
    reports::Finding finding{
        .rule = "transparent", .message = when + trial.failure, .source = source_in(trial.failure)};
    if (trial.found) {
      const auto& [frame, difference, is_at_once] = *trial.found;
      const char* const preposition = looks_for_the_cause ? "in" : "by";
      finding.message += concat(is_at_once ? "at once " : concat(preposition, " frame ", frame, " "), difference.text);
      finding.name = difference.name;
      finding.before = difference.expected;
      finding.after = difference.actual;
      finding.cure =
          is_at_once ? "make restore give back just what save wrote" : "save and restore all that it depends on";
      if (looks_for_the_cause && !is_at_once && !trial.swaps.empty()) look_across(trial.swaps.back(), finding);
      if (difference.name == output_name) finding.cure += "; if the line only announces a reload, give --ignore-lines";
      if (difference.is_slight) finding.cure += "; if so small a difference does no harm, give --tolerance";
    }
    names_.insert(trial.name());
    review_.error("transparency/" + trial.name(), finding);
  }

  // Plays up to the swap again, and looks at the statics and the instance on both sides of it.
  void look_across(std::uint64_t swap_frame, reports::Finding& finding) const {
    try {
      const std::unique_ptr<Game> game = reference_.start();
      if (const std::string denial = denial_in(*game); !denial.empty()) {
        finding.message += "; the cause was not looked for: " + denial;
        return;
      }
      const MembersProbe probe(module_, *game);
      const MembersSample at_start = probe.sample();
      if (swap_frame > 0) game->step(swap_frame);
      const MembersSample members = probe.sample();
      const StaticsSample statics = sample_statics(module_, game->processes());
      game->swap_for_itself();
      const auto reset = statics_reset(statics, sample_statics(module_, game->processes(), statics));
      blame_statics(module_, reset, finding);
      blame_members(at_start, members, probe.sample(), finding);
    } catch (const GameFailed&) {
      throw_if_interrupted();  // Otherwise the finding stands without a cause.
    }
  }

  void conclude(const std::vector<Trial>& trials) {
    std::set<std::uint64_t> unseen;
    for (const Trial& trial : trials) unseen.insert(trial.unseen.begin(), trial.unseen.end());
    if (!unseen.empty()) {
      if (const std::string denial = denial_in(*reference_.start()); !denial.empty())
        return review_.unchecked("transparency", "whether the reloads brought new code cannot be seen: " + denial);
      return review_.unchecked(
          "transparency",
          concat("after ", unseen.size(), " of ", reference_.frames(), " frames, first after frame ", *unseen.begin(),
                 ", the reload mapped no new copy of the module, so the old one ran on"));
    }
    if (reference_.stands_still()) {
      return review_.unchecked("transparency",
                               "the state never changes and all frames do the same, so a reload has nothing to lose; "
                               "give the game input with --session, more --frames, or save the state that does change");
    }
    review_.checked({"transparent"});
    std::string summary = concat("with a swap after each of ", reference_.frames(), " frames, ", trials.size(),
                                 " runs equal the plain run in up to ", reference_.state_bytes(), " bytes of state, ",
                                 reference_.count(Stream::calls), " calls");
    if (reference_.output_flaw().empty())
      summary += concat(" and ", reference_.count(Stream::output), " lines on stdout");
    if (const double distance = reference_.playing().tolerance.largest_seen(); distance > 0)
      summary += fmt::format("; floats were up to {:.2g} apart", distance);
    review_.note("transparency/summary", {.rule = "transparent", .message = summary});
  }

  const Reference& reference_;
  const GameStarter& start_in_full_;
  const Inspected& module_;
  Review& review_;
  std::set<std::string> names_;
};

}  // namespace

void check_transparency(const Reference& reference, const GameStarter& start_in_full, const Inspected& module,
                        Review& review) {
  if (!reference.output_flaw().empty()) {
    review.warn("output/stdout",
                {.rule = "transparent",
                 .message = "stdout is not compared, since runs without a reload differ " + reference.output_flaw(),
                 .cure = "leave such lines out with --ignore-lines"});
  }
  TransparencyCheck(reference, start_in_full, module, review).run();
}

}  // namespace swapgate::harness
