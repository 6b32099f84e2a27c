// An attempt that is refused must leave no trace. It stops the running instance, saves it, and makes a second one.
#include "tools/check/parts.hpp"
#include "tools/game/supervised_game.hpp"

namespace swapgate::harness {
namespace {

constexpr std::array refusal_steps{Step::rehearse,   Step::load,  Step::quiesce,
                                   Step::checkpoint, Step::stage, Step::validate};

void report(Review& review, const std::string& cause, const Divergence& found, std::string cure) {
  const Difference& difference = found.difference;
  review.error("rollback/" + difference.name,
               {.rule = "rolls-back",
                .message = concat(cause, ", by frame ", found.frame, " ", difference.text),
                .name = difference.name,
                .before = difference.expected,
                .after = difference.actual,
                .cure = std::move(cure)});
}

// The reference takes a checkpoint at every frame, which would hide what a checkpoint itself does.
void report_checkpoints(const Reference& reference, Review& review) {
  Divergence first{reference.frames(), {.name = "run", .text = "it differed once, but not again"}};
  first_failing(0, reference.frames() + 1, [&](std::uint64_t frame) {
    const auto difference = reference.compare_unwatched(frame);
    if (difference) first = {frame, *difference};
    return difference.has_value();
  });
  report(review, "taking checkpoints changes the run: with none", first,
         "make save change nothing, make resume undo quiesce, and wait for each job whose result a frame uses");
}

std::optional<Divergence> play_with_refusals(const Reference& reference, const SupervisorOptions& options,
                                             const Path& module, Step step) {
  SupervisedGame game(options, module);
  const auto attempt = [&](std::uint64_t frame) {
    const Outcome outcome = game.dry_run(step);
    if (outcome.code == Failure::dry_run_ended) return;
    throw GameFailed(
        concat("an attempt after frame ", frame, " did not get past ", name_of(step), ": ", game.explain(outcome)));
  };
  return reference.compare(game, {some_frames(reference.frames()), attempt, reference.frames()});
}

}  // namespace

void check_rollback(const Reference& reference, const SupervisorOptions& options, const Path& module, Review& review) {
  Workers& workers = reference.playing().workers;
  if (reference.is_changed_by_dumps())
    return workers.play("checkpoints", 1, [&](std::size_t) { report_checkpoints(reference, review); });
  std::array<std::optional<Divergence>, refusal_steps.size()> found;
  workers.play("refused swaps", found.size(), [&](std::size_t run) {
    found[run] = play_with_refusals(reference, options, module, refusal_steps[run]);
  });
  for (std::size_t run = 0; run < found.size(); ++run) {
    if (!found[run]) continue;
    const Step step = refusal_steps[run];
    return report(review, concat("with swaps that are refused after ", name_of(step)), *found[run],
                  step != Step::stage && step != Step::validate
                      ? "make loading, quiesce and save change nothing that a frame uses"
                      : "make restore, validate and destroy touch only their own instance");
  }
  if (!reference.stands_still()) review.checked({"rolls-back"});
}

}  // namespace swapgate::harness
