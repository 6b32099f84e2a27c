// A module that is swapped for itself must play on as if nothing had happened.
#include "tools/check/parts.hpp"
#include "tools/check/statics_probe.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t findings_limit = 3;  // One cause soon shows in many fields.

// Plays up to the swap again, and looks at the statics on both sides of it.
void look_at_statics(const Reference& reference, const Inspected& module, std::uint64_t swap_frame,
                     reports::Finding& finding) {
  const std::unique_ptr<Game> game = reference.start();
  if (swap_frame > 0) game->step(swap_frame);
  const StaticsSample before = sample_statics(module, game->processes());
  game->swap_for_itself();
  blame_statics(module, statics_reset(before, sample_statics(module, game->processes(), before)), finding);
}

}  // namespace

void check_transparency(const Reference& reference, const Inspected& module, Review& review) {
  std::set<std::string> names;
  std::uint64_t swaps_seen = 0;
  for (std::uint64_t swap_frame = 0; swap_frame < reference.frames() && names.size() < findings_limit; ++swap_frame) {
    const std::string when = concat("with a swap after frame ", swap_frame, ", ");
    std::optional<Divergence> found;
    try {
      const std::unique_ptr<Game> game = reference.start();
      found = reference.compare(*game, [&](std::uint64_t frame) {
        if (frame == swap_frame) game->swap_for_itself();
        return frame == swap_frame;
      });
      if (game->has_swapped()) ++swaps_seen;
    } catch (const GameFailed& failure) {
      throw GameFailed(when + failure.what());
    }
    if (!found || !names.insert(found->difference.name).second) continue;
    const Difference& difference = found->difference;
    reports::Finding finding{
        .rule = "transparent",
        .message = concat(when, found->frame == swap_frame ? "at once " : concat("in frame ", found->frame, " "),
                          difference.text),
        .name = difference.name,
        .before = difference.expected,
        .after = difference.actual,
        .cure = found->frame == swap_frame ? "make restore give back just what save wrote"
                                           : "save and restore all that it depends on"};
    if (found->frame > swap_frame) look_at_statics(reference, module, swap_frame, finding);
    review.error("transparency/" + difference.name, finding);
  }
  if (swaps_seen == 0) {
    review.unchecked(
        "transparency",
        "no reload mapped a new copy of the module, so the old one ran on; `swapgate run` judges the reloader");
  } else if (names.empty()) {
    review.checked({"transparent"});
    review.note(
        "transparency/summary",
        {.rule = "transparent",
         .message = concat(swaps_seen, " runs, each with a swap at another frame, equal the plain run in up to ",
                           reference.count_fields(), " values a frame and in ", reference.count_calls(), " calls")});
  }
}

}  // namespace swapgate::harness
