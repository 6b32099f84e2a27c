#include <chrono>

#include "cli/gate.hpp"
#include "explore/history.hpp"
#include "explore/shrink.hpp"
#include "runner/pool.hpp"

namespace swapgate::harness {
namespace {

using reports::CaseResult;
constexpr std::uint64_t usual_runs = 100;

Abilities abilities_of(const CaseContext& context) {
  const std::string folder_id = "explore/hello";
  const DriveOptions options{.folder = context.output.prepare_case(folder_id)};
  Abilities abilities{ask_for_verbs(context.subject, options), context.subject.supports};
  context.output.discard_case(folder_id);
  return abilities;
}

// Replaces a failure's folder and findings with those of the smallest scenario that breaks the same rule.
void minimize(const Scenario& scenario, CaseResult& result, const CaseContext& context) {
  const std::string rule = *result.broken_rules().begin();
  const std::string scratch = "explore/shrinking";
  const auto breaks_rule = [&](const CaseResult& tried) {
    return tried.verdict == reports::Verdict::fail && tried.broken_rules().contains(rule);
  };
  fmt::print("shrinking {} for {}\n", scenario.id, rule);
  std::fflush(stdout);
  Scenario smallest = shrink(
      scenario, [&](const Scenario& simpler) { return breaks_rule(run_case(simpler, scratch, context, {}).result); });
  const bool fails_again = breaks_rule(run_case(smallest, scratch, context, {}).result);
  [[maybe_unused]] const Path emptied = context.output.prepare_case(scratch);
  context.output.discard_case(scratch);
  if (!fails_again) return;  // A matter of timing; the first folder is the best evidence.
  smallest.about = fmt::format("Shrunk from the {} steps of a random history", scenario.actions.size());
  CaseResult shrunk = run_case(smallest, scenario.id, context, {}).result;
  if (!breaks_rule(shrunk)) return;
  for (reports::Finding& finding : result.findings) {
    if (std::ranges::count(shrunk.findings, finding.rule, &reports::Finding::rule) > 0) continue;
    finding.message += " (only in the whole history)";
    shrunk.findings.push_back(finding);
  }
  result.findings = std::move(shrunk.findings);
  result.story = std::move(shrunk.story);
  result.state_change = std::move(shrunk.state_change);
  result.log = std::move(shrunk.log);
}

}  // namespace

reports::ExitCode explore_command(const GateArguments& gate_arguments, const ExploreArguments& explore) {
  Gate gate(gate_arguments);
  const Abilities abilities = abilities_of(gate.context());
  const std::uint64_t runs = explore.runs == 0 && explore.seconds == 0 ? usual_runs : explore.runs;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(explore.seconds);
  const reports::Shard shard =
      gate.take_part(explore.shard, "explore", concat(explore.seed, " ", runs, " ", explore.seconds));
  gate.begin((runs + shard.count - shard.number) / shard.count, false);
  std::uint64_t started = shard.number - 1;
  const auto next = [&]() -> std::optional<Scenario> {
    const bool is_late = explore.seconds != 0 && std::chrono::steady_clock::now() >= deadline;
    if (is_late || (runs != 0 && started >= runs)) return std::nullopt;
    return random_history(explore.seed + std::exchange(started, started + shard.count), abilities);
  };
  std::map<std::string, Scenario> failures;
  run_in_parallel(gate.context(), gate.jobs(), next, [&](const Scenario& scenario, CaseResult result) {
    if (result.verdict == reports::Verdict::fail) failures[scenario.id] = scenario;
    gate.add(std::move(result));
  });

  // Shrinking is slow, and a second failure of one rule is mostly the same bug.
  std::ranges::sort(gate.results().cases, {},
                    [](const CaseResult& result) { return std::pair(result.id.size(), result.id); });
  std::set<std::string> shrunk_rules;
  for (CaseResult& result : gate.results().cases) {
    if (!gate.updates_baseline() && failures.contains(result.id) &&
        shrunk_rules.insert(*result.broken_rules().begin()).second) {
      minimize(failures.at(result.id), result, gate.context());
    }
  }
  return gate.conclude();
}

}  // namespace swapgate::harness
