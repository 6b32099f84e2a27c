#include "cli/gate.hpp"
#include "runner/debugger.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

namespace {

// A file from somebody else may name a built-in subject, but never a command to run.
std::string subject_named_in(const std::string& file, const Scenario& scenario) {
  const std::vector<std::string> names = built_in_subjects(Installation::of_this_program());
  const bool is_nameless_failure = scenario.subject.empty() && OutputFolder::is_case(fs::absolute(file).parent_path());
  if (is_nameless_failure || (!scenario.subject.empty() && std::ranges::count(names, scenario.subject) == 0))
    throw ToolError("{} is about a subject that is not built in; give it with --subject", file);
  return scenario.subject;
}

}  // namespace

reports::ExitCode replay_command(GateArguments gate_arguments, const std::string& file, bool with_gdb) {
  {
    const OutputFolder cleared_of_old_reports(gate_arguments.out);
  }
  const std::vector<Scenario> scenarios = read_scenarios(file);
  if (gate_arguments.subject.empty()) gate_arguments.subject = subject_named_in(file, scenarios.front());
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
