#include "cli/gate.hpp"
#include "runner/pool.hpp"

namespace swapgate::harness {

reports::ExitCode run_command(const GateArguments& gate_arguments, const Selection& selection) {
  Gate gate(gate_arguments);
  std::vector<Scenario> scenarios = select_scenarios(gate.installation(), selection);
  // Those that wait out a hang go first, so that the others fill that time.
  std::ranges::sort(scenarios, {}, [](const Scenario& each) {
    return std::pair(std::ranges::none_of(each.generations, &GenerationPlan::hangs), each.id);
  });
  gate.begin(scenarios.size(), true);
  auto next = scenarios.begin();
  run_in_parallel(
      gate.context(), gate.jobs(), [&] { return next != scenarios.end() ? std::optional(*next++) : std::nullopt; },
      [&](const Scenario&, reports::CaseResult result) { gate.add(std::move(result)); });
  return gate.conclude();
}

}  // namespace swapgate::harness
