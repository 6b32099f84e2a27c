#include "cli/gate.hpp"
#include "runner/pool.hpp"

namespace swapgate::harness {

namespace {

// Whether one folder is the other, or inside it.
bool overlap(const Path& one, const Path& other) {
  const Path first = fs::canonical(one);
  const Path second = fs::canonical(other);
  const auto [in_first, in_second] = std::ranges::mismatch(first, second);
  return in_first == first.end() || in_second == second.end();
}

}  // namespace

reports::ExitCode run_command(const GateArguments& gate_arguments, const Selection& selection) {
  Gate gate(gate_arguments);
  const DeferredInterrupt interrupt;
  if (!selection.scenarios.empty() && overlap(selection.scenarios, gate_arguments.out)) {
    throw ToolError(
        "--scenarios and --out overlap, and a run replaces the scenarios in its output; give another --out");
  }
  std::vector<Scenario> scenarios = select_scenarios(gate.installation(), selection);
  std::string all;
  for (const Scenario& scenario : scenarios) all += to_toml(scenario);
  keep_only(gate.take_part(selection.shard, "run", all), scenarios);
  // Those that are long or wait out a hang go first, so that the others fill that time.
  std::ranges::sort(scenarios, {}, [](const Scenario& each) {
    return std::tuple(!each.is_repetitive(), std::ranges::none_of(each.generations, &GenerationPlan::hangs), each.id);
  });
  gate.begin(scenarios.size(), true);
  auto next = scenarios.begin();
  run_in_parallel(
      gate.context(), gate.jobs(), [&] { return next != scenarios.end() ? std::optional(*next++) : std::nullopt; },
      [&](const Scenario&, reports::CaseResult result) { gate.add(std::move(result)); });
  return gate.conclude();
}

}  // namespace swapgate::harness
