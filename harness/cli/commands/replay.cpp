#include "cli/advice.hpp"
#include "cli/scenario_batch.hpp"
#include "gate/runner/debugger.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

namespace {

struct ReplayArguments {
  BatchArguments batch;
  std::string file;
  bool with_gdb = false;
};

// A file from somebody else may name a built-in subject, but never a command to run.
std::string subject_named_in(const std::string& file, const Scenario& scenario) {
  const std::vector<std::string> names = built_in_subjects(Installation::of_this_program());
  const bool is_nameless_failure = scenario.subject.empty() && OutputFolder::is_case(fs::absolute(file).parent_path());
  if (is_nameless_failure || (!scenario.subject.empty() && std::ranges::count(names, scenario.subject) == 0))
    throw ToolError(
        "{} does not say which reloader failed, since that is not built in; add the --subject, or the --module and "
        "the engine's command, of the run that wrote it",
        file);
  return scenario.subject;
}

reports::ExitCode replay_command(ReplayArguments given) {
  auto& [arguments, file, with_gdb] = given;
  if (fs::is_directory(file)) file = Path(file) / "scenario.toml";
  {
    const OutputFolder cleared_of_old_reports(arguments.output.out);
  }
  const std::vector<Scenario> scenarios = read_scenarios(file);
  if (with_gdb && arguments.engine.is_given())
    throw ToolError(
        "--gdb does not work with --module; start your engine in gdb yourself, and do to its library what the scenario "
        "says");
  if (arguments.subject.empty() && !arguments.engine.is_given()) {
    arguments.subject = subject_named_in(file, scenarios.front());
    if (arguments.subject.empty())
      fmt::print("This plays on Swapgate's own reloader. For yours, add --module or --subject.\n");
  }
  ScenarioBatch batch(arguments);
  CaseContext context = batch.context();
  if (with_gdb && context.kind.subject().target != default_target)
    throw ToolError("--gdb cannot debug a subject with the target '{}'", context.kind.subject().target);
  context.replayed_file = file;
  batch.begin(scenarios.size(), true);
  if (!OutputFolder::is_case(fs::absolute(file).parent_path())) batch.name_ignored_expectations(scenarios);
  batch.open();  // For the pace. If it fails, the scenario shows that too.
  std::optional<std::pair<Scenario, CaseOutcome>> failure;
  for (const Scenario& scenario : scenarios) {
    CaseOutcome outcome = run_case(scenario, "replay/" + scenario.id, context, {});
    batch.add(outcome.result);
    if (!failure && outcome.first_violation) failure = {scenario, std::move(outcome)};
  }
  const reports::ExitCode code = batch.conclude();
  if (with_gdb && failure) debug_failure(failure->first, failure->second, "gdb/" + failure->first.id, context);
  if (with_gdb && !failure) fmt::print("Nothing failed, so there is nothing to debug.\n");
  return code;
}

}  // namespace

void add_replay(Command& program) {
  auto [command, arguments] = program.add<ReplayArguments>(
      {.name = "replay",
       .about = "Run one scenario again, in gdb if you like",
       .details = "'swapgate run' and 'swapgate explore' keep a folder for each failure, and print the command that "
                  "replays it. The scenario remembers a built-in reloader. For your own, give the same --module or "
                  "--subject as before.",
       .examples = {{"A failure of your engine",
                     "swapgate replay swapgate-out/file/empty --module libgame.so -- ./engine"},
                    {"Stop in gdb where a built-in reloader goes wrong",
                     "swapgate replay swapgate-out/schema/swapped-fields --gdb"}}},
      replay_command);
  command.text("FILE", "PATH", arguments.file, "A scenario file, or a failure's folder with its scenario.toml")
      .required()
      .advises(unless_file_ending_in(".toml",
                                     "replay takes a scenario.toml, which a run leaves in the folder of each "
                                     "failure. To run a scenario by its id, use 'swapgate run --filter ID'."));
  arguments.batch.add_to(command);
  command.heading("Other options");
  command.flag("--gdb", arguments.with_gdb, "If it fails, run it again and stop there in gdb (not with --module)");
}

}  // namespace swapgate::harness
