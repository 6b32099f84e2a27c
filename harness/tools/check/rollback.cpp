// An attempt that is refused must leave no trace. It stops the running instance, saves it, and makes a second one.
#include <algorithm>

#include "tools/check/parts.hpp"

namespace swapgate::harness {
namespace {

void report(Review& review, const std::string& cause, std::uint64_t frame, const Difference& difference,
            std::string cure) {
  review.error("rollback/" + difference.name, {.rule = "rolls-back",
                                               .message = concat(cause, ", by frame ", frame, " ", difference.text),
                                               .name = difference.name,
                                               .before = difference.expected,
                                               .after = difference.actual,
                                               .cure = std::move(cure)});
}

// The reference takes a checkpoint at every frame, which would hide what a checkpoint itself does.
bool check_checkpoints(const Reference& reference, Review& review) {
  const auto after = [&](std::uint64_t frames) {
    const std::unique_ptr<Game> game = reference.start();
    game->step(frames);
    return reference.compare_unwatched(*game, frames);
  };
  std::uint64_t last_equal = 0;
  std::uint64_t first_unequal = reference.frames();
  std::optional<Difference> difference = after(first_unequal);
  if (!difference) return true;
  while (first_unequal - last_equal > 1) {
    const std::uint64_t middle = (last_equal + first_unequal) / 2;
    const auto found = after(middle);
    if (found) {
      first_unequal = middle;
      difference = found;
    } else {
      last_equal = middle;
    }
  }
  report(review, "taking checkpoints changes the run: with none", first_unequal, *difference,
         "make save change nothing, make resume undo quiesce, and wait for each job whose result a frame uses");
  return false;
}

}  // namespace

void check_rollback(const Reference& reference, const SupervisorOptions& options, const Path& module, Review& review) {
  if (!check_checkpoints(reference, review)) return;
  for (const Step step : {Step::rehearse, Step::load, Step::quiesce, Step::checkpoint, Step::stage, Step::validate}) {
    const std::vector<std::uint64_t> frames = some_frames(reference.frames());
    HostedGame game(options, module);
    const auto found = reference.compare(game, [&](std::uint64_t frame) {
      if (std::ranges::count(frames, frame) == 0) return false;
      const Outcome outcome = game.dry_run(step);
      if (outcome.code == Failure::dry_run_ended) return true;
      throw GameFailed(
          concat("an attempt after frame ", frame, " did not get past ", name_of(step), ": ", game.explain(outcome)));
    });
    if (!found) continue;
    return report(review, concat("with swaps that are refused after ", name_of(step)), found->frame, found->difference,
                  step != Step::stage && step != Step::validate
                      ? "make loading, quiesce and save change nothing that a frame uses"
                      : "make restore, validate and destroy touch only their own instance");
  }
  review.checked({"rolls-back"});
}

}  // namespace swapgate::harness
