#include <chrono>

#include "cli/scenario_batch.hpp"
#include "gate/explore/shrink.hpp"
#include "gate/runner/pool.hpp"

namespace swapgate::harness {
namespace {

struct ExploreArguments {
  BatchArguments batch;
  std::uint64_t seed = 1;
  std::uint64_t runs = 0;  // 0: 100, or as many as fit in `seconds`.
  std::uint64_t seconds = 0;
  std::string shard = "1/1";
};

using reports::CaseResult;
using reports::Finding;
using Clock = std::chrono::steady_clock;

constexpr std::uint64_t usual_runs = 100;
constexpr std::chrono::seconds shrinking_time_for_one(20);
constexpr std::chrono::seconds shrinking_time_in_all(120);
const std::string scratch_id = "explore/shrinking";

std::string first_cause_of(const CaseResult& failure) {
  return std::ranges::find(failure.findings, reports::Severity::error, &Finding::severity)->cause;
}

// Nothing, if it was interrupted.
std::optional<CaseResult> run_alone(Scenario scenario, const std::string& id, const CaseContext& context) {
  scenario.id = id;
  std::optional<Scenario> waiting = std::move(scenario);
  std::optional<CaseResult> result;
  run_in_parallel(
      context, 1, [&] { return std::exchange(waiting, std::nullopt); },
      [&](const Scenario&, CaseResult finished) { result = std::move(finished); });
  return result;
}

bool fails_by(const std::string& cause, const std::optional<CaseResult>& result) {
  return result && std::ranges::any_of(result->findings, [&](const Finding& finding) {
           return finding.severity == reports::Severity::error && finding.cause == cause;
         });
}

void print_progress(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

// Replaces a failure's folder and findings with those of the smallest scenario, found in time, that has its cause.
void minimize(const Scenario& scenario, CaseResult& result, const CaseContext& context, Clock::time_point deadline) {
  const std::string cause = first_cause_of(result);
  print_progress(fmt::format("shrinking {} ({} steps) for {}", scenario.id, scenario.actions.size(), cause));
  std::size_t steps = scenario.actions.size();
  Scenario smallest = shrink(scenario, [&](const Scenario& simpler) {
    if (Clock::now() > deadline || !fails_by(cause, run_alone(simpler, scratch_id, context))) return false;
    if (std::exchange(steps, simpler.actions.size()) > steps) print_progress(concat("  ", steps, " steps"));
    return true;
  });
  if (Clock::now() > deadline) print_progress("  the time for shrinking it is up");
  const bool fails_again = smallest != scenario && fails_by(cause, run_alone(smallest, scratch_id, context));
  context.output.discard_case(scratch_id);
  if (!fails_again) return;  // A matter of timing; the first folder is the best evidence.
  smallest.about = fmt::format("Shrunk from the {} steps of a random history", scenario.actions.size());
  std::optional<CaseResult> shrunk = run_alone(smallest, scenario.id, context);
  if (!fails_by(cause, shrunk)) {
    write_bytes(context.output.prepare_case(scenario.id) / "scenario.toml",
                to_toml(as_failed_on(scenario, context.kind.subject())));
    return;
  }
  for (Finding& finding : result.findings) {
    if (std::ranges::count(shrunk->findings, finding.cause, &Finding::cause) > 0) continue;
    finding.message += " (only in the whole history)";
    shrunk->findings.push_back(finding);
  }
  shrunk->checked = std::move(result.checked);
  shrunk->tallies = std::move(result.tallies);
  result = std::move(*shrunk);
}

// Shrinking is slow, and a second failure with one cause is mostly the same bug.
void minimize_each_cause(ScenarioBatch& batch, const std::map<std::string, Scenario>& failures) {
  std::ranges::sort(batch.results().cases, {},
                    [](const CaseResult& result) { return std::pair(result.id.size(), result.id); });
  const auto deadline = Clock::now() + shrinking_time_in_all;
  std::set<std::string> causes;
  for (CaseResult& result : batch.results().cases) {
    if (DeferredInterrupt::has_come() || Clock::now() > deadline) return;
    if (!failures.contains(result.id) || !causes.insert(first_cause_of(result)).second) continue;
    minimize(failures.at(result.id), result, batch.context(),
             std::min(deadline, Clock::now() + shrinking_time_for_one));
  }
}

reports::ExitCode explore_command(const ExploreArguments& explore) {
  ScenarioBatch batch(explore.batch);
  const DeferredInterrupt interrupt;
  const CaseContext& context = batch.context();
  const std::uint64_t runs = explore.runs == 0 && explore.seconds == 0 ? usual_runs : explore.runs;
  const auto deadline = Clock::now() + std::chrono::seconds(explore.seconds);
  const reports::Shard shard =
      batch.take_part(explore.shard, "explore", concat(explore.seed, " ", runs, " ", explore.seconds));
  batch.begin((runs + shard.count - shard.number) / shard.count, false);
  if (!batch.open_or_give_up()) return batch.conclude();
  std::uint64_t started = shard.number - 1;
  const auto next = [&]() -> std::optional<Scenario> {
    const bool is_late = explore.seconds != 0 && Clock::now() >= deadline;
    if (is_late || (runs != 0 && started >= runs)) return std::nullopt;
    return context.kind.random_scenario(explore.seed + std::exchange(started, started + shard.count));
  };
  std::map<std::string, Scenario> failures;
  run_in_parallel(context, batch.jobs(), next, [&](const Scenario& scenario, CaseResult result) {
    if (result.verdict == reports::Verdict::fail) failures[scenario.id] = scenario;
    batch.add(std::move(result));
  });
  if (!context.baseline.updates()) minimize_each_cause(batch, failures);
  return batch.conclude();
}

}  // namespace

void add_explore(Command& program) {
  auto [command, arguments] = program.add<ExploreArguments>(
      {.name = "explore",
       .about = "Test a reloader with random sequences of reloads and faults",
       .details = "It finds the bugs that need several steps in a certain order. One seed always gives the same "
                  "sequence, which is called a history. A failing history is shrunk to the few steps that matter, and "
                  "saved for 'swapgate replay'.",
       .examples = {{"Your engine, for a minute",
                     "swapgate explore --module build/libgame.so --seconds 60 -- build/engine"},
                    {"A built-in reloader that has bugs", "swapgate explore --subject close-then-open --runs 5"}}},
      explore_command);
  arguments.batch.add_to(command);
  command.heading("Which histories");
  command.number("--seed", arguments.seed, {0, INT64_MAX}, "The seed of the first history; the next ones count up");
  command.number("--runs", arguments.runs, {1, 10'000'000},
                 "How many histories to play (default: 100, or as many as --seconds allows)");
  command.number("--seconds", arguments.seconds, {1, 604'800}, "Start no more histories after this time");
  command.text("--shard", "K/N", arguments.shard, "Split the histories into N parts, and play only the Kth");
  arguments.batch.add_baseline_and_jobs_to(command);
}

}  // namespace swapgate::harness
