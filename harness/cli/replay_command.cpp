#include "cli/gate.hpp"
#include "runner/debugger.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

reports::ExitCode replay_command(GateArguments gate_arguments, const std::string& file, bool with_gdb) {
  std::vector<Scenario> scenarios;
  try {
    scenarios = read_scenarios(file);
  } catch (const ToolError&) {
    const OutputFolder cleared_of_old_reports(gate_arguments.out);
    throw;
  }
  // A file from somebody else may name a built-in subject, but never a command to run.
  const std::string& named = scenarios.front().subject;
  if (gate_arguments.subject.empty() && !named.empty()) {
    if (std::ranges::count(built_in_subjects(Installation::of_this_program()), named) == 0) {
      throw ToolError("{}: there is no built-in subject '{}'; give one with --subject", file, named);
    }
    gate_arguments.subject = named;
  }
  Gate gate(gate_arguments);
  CaseContext context = gate.context();
  context.replayed_file = file;
  gate.begin(scenarios.size(), true);
  std::optional<std::pair<Scenario, CaseOutcome>> failure;
  for (const Scenario& scenario : scenarios) {
    CaseOutcome outcome = run_case(scenario, "replay/" + scenario.id, context, {});
    gate.add(outcome.result);
    if (!failure && outcome.first_violation) failure = {scenario, std::move(outcome)};
  }
  const reports::ExitCode code = gate.conclude();
  if (with_gdb && failure) debug_failure(failure->first, failure->second, "gdb/" + failure->first.id, context);
  if (with_gdb && !failure) fmt::print("Nothing failed, so there is nothing to debug.\n");
  return code;
}

}  // namespace swapgate::harness
