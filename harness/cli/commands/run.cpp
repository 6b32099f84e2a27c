#include "cli/scenario_batch.hpp"
#include "cli/selection.hpp"
#include "gate/runner/pool.hpp"

namespace swapgate::harness {

namespace {

struct RunArguments {
  BatchArguments batch;
  Selection selection;
};

// Whether one folder is the other, or inside it.
bool overlap(const Path& one, const Path& other) {
  const Path first = fs::weakly_canonical(one);
  const Path second = fs::weakly_canonical(other);
  const auto [in_first, in_second] = std::ranges::mismatch(first, second);
  return in_first == first.end() || in_second == second.end();
}

// Where scenarios run side by side, those that are long or wait out a hang go first, so that the others fill that
// time. An unmodified engine's go last, and its crashes first, so that its first finding comes soon.
void put_in_running_order(std::vector<Scenario>& scenarios, bool is_engine) {
  const auto is_long = [](const Scenario& each) {
    return each.is_repetitive() || std::ranges::any_of(each.generations, &GenerationPlan::hangs);
  };
  const auto has_fault = [](const GenerationPlan& plan) { return plan.fault.has_value(); };
  std::ranges::sort(scenarios, {}, [&](const Scenario& each) {
    const bool is_early = is_engine && std::ranges::any_of(each.generations, has_fault);
    return std::tuple(is_long(each) == is_engine, each.is_repetitive() == is_engine, !is_early, each.id);
  });
}

reports::ExitCode run_command(const RunArguments& arguments) {
  const Selection& selection = arguments.selection;
  ScenarioBatch batch(arguments.batch);
  const DeferredInterrupt interrupt;
  if (!selection.scenarios.empty() && overlap(selection.scenarios, arguments.batch.output.out)) {
    throw ToolError(
        "--scenarios and --out overlap, and a run replaces the scenarios in its output; give another --out");
  }
  std::vector<Scenario> scenarios = select_scenarios(selection, batch.context().kind.subject().target);
  std::string all;
  for (const Scenario& scenario : scenarios) all += to_toml(scenario);
  keep_only(batch.take_part(selection.shard, "run", all), scenarios);
  put_in_running_order(scenarios, arguments.batch.engine.is_given());
  if (scenarios.size() > 1) batch.limit_repetition();
  batch.begin(scenarios.size(), true);
  if (!selection.scenarios.empty()) batch.name_ignored_expectations(scenarios);
  if (scenarios.empty() || !batch.open_or_give_up()) return batch.conclude();
  auto next = scenarios.begin();
  run_in_parallel(
      batch.context(), batch.jobs(), [&] { return next != scenarios.end() ? std::optional(*next++) : std::nullopt; },
      [&](const Scenario&, reports::CaseResult result) { batch.add(std::move(result)); });
  return batch.conclude();
}

}  // namespace

void add_run(Command& program) {
  auto [command, arguments] = program.add<RunArguments>(
      {.name = "run",
       .about = "Test a reloader with good, damaged and crashing builds",
       .details = "Each test is a scenario, such as file/empty. The run ends with the causes of what failed, each with "
                  "a cure and a command that replays it.\n"
                  "With --module, Swapgate starts your engine and hands it altered copies of your library, which is "
                  "put back afterwards. With --subject, it compiles a test game for a reloader that has an adapter, "
                  "and checks the game's state too. With neither, it tests Swapgate's own reloader.",
       .examples = {{"An engine that watches its library", "swapgate run --module build/libgame.so -- build/engine"},
                    {"One that reloads on a signal, with only the damaged files",
                     "swapgate run --module game.so --reload-signal HUP --filter 'file/*' -- ./srv"},
                    {"A built-in reloader that has bugs",
                     "swapgate run --subject close-then-open --filter 'schema/swapped-*'"}}},
      run_command);
  arguments.batch.add_to(command);
  arguments.selection.add_to(command);
  arguments.batch.add_baseline_and_jobs_to(command);
}

}  // namespace swapgate::harness
