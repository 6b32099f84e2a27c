#include <CLI/CLI.hpp>

#include "check/check.hpp"
#include "cli/commands.hpp"
#include "inspect/inspection.hpp"
#include "play/play.hpp"
#include "swapgate/os/process.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::harness {
namespace {

using reports::ExitCode;

void add_gate_options(CLI::App& command, GateArguments& gate) {
  command.add_option("--subject", gate.subject, "The reloader to judge (default: host-core)")->type_name("NAME|FILE");
  command.add_option("--out", gate.out, "Gets results.json, junit.xml and a folder per failure")
      ->type_name("DIR")
      ->capture_default_str();
  command.add_option("--cache", gate.cache, "Keeps compiled modules (default: $XDG_CACHE_HOME/swapgate)")
      ->type_name("DIR");
  command.add_flag("--keep", gate.keep, "Keep the folders of passes too");
}

void add_baseline_options(CLI::App& command, std::string& file, bool& updates) {
  CLI::Option* baseline =
      command.add_option("--baseline", file, "Known failures, which do not block")->type_name("FILE");
  command.add_flag("--update-baseline", updates, "Record what fails now in that file")->needs(baseline);
}

void add_review_options(CLI::App& command, ReviewArguments& review) {
  command.add_option("--out", review.out, "Gets results.json and junit.xml")->type_name("DIR");
  command.add_flag("--strict", review.strict, "Warnings fail too");
  add_baseline_options(command, review.baseline, review.update_baseline);
}

CLI::App& add_inspect(CLI::App& app, InspectionRequest& request, ReviewArguments& review) {
  CLI::App& command = *app.add_subcommand("inspect", "Judge a shared library from its file, running none of its code");
  command.add_option("MODULE", request.module, "Any Linux shared library")->required();
  command.add_option("--against", request.against, "The build that is loaded now")->type_name("OLD");
  command.add_option("--host", request.host, "The program that loads it")->type_name("EXE");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* about, const char* type) {
    command.add_option(name, list, about + std::string("; may be repeated"))->type_name(type)->allow_extra_args(false);
  };
  add_list("--state", request.states, "A type whose bytes outlive a reload", "TYPE");
  add_list("--entry", request.entries, "A symbol that the host looks up", "SYMBOL");
  add_list("--opaque", request.opaque, "A type or an export that is not to be compared", "NAME");
  add_review_options(command, review);
  command.footer("Example: swapgate inspect new/game.so --against old/game.so --state World --host engine");
  return command;
}

CLI::App& add_check(CLI::App& app, CheckRequest& request, ReviewArguments& review) {
  CLI::App& command = *app.add_subcommand("check", "Play your own modules, with a reload at every frame");
  command.add_option("OLD", request.old_module, "The module before the change")->required();
  command.add_option("NEW", request.new_module, "The module after it (default: the same)");
  CLI::Option* host =
      command.add_option("--host", request.host, "Your own host, built on the host core")->type_name("EXE");
  command.add_option("--subject", request.subject, "Your own reloader, for modules of its ABI")
      ->type_name("FILE")
      ->excludes(host);
  command.add_option("--frames", request.frames, "How long a run is; the time grows with its square")
      ->check(CLI::Range(2, 10'000))
      ->capture_default_str();
  add_review_options(command, review);
  command.footer("Example: swapgate check main/game.so build/game.so --host build/engine");
  return command;
}

CLI::App& add_play(CLI::App& app, PlayRequest& request) {
  CLI::App& command = *app.add_subcommand("play", "Play a project, and edit it while it runs");
  command.add_option("PROJECT", request.project, "A swapgate.toml, or the folder that has it")->required();
  command.add_option("--host", request.host, "A host in place of the one that the project builds")->type_name("EXE");
  command.add_flag("--watch", request.watch, "Reload when a source or an image is saved");
  command.add_flag("--headless", request.headless, "Open no window");
  command.add_flag("--paused", request.paused, "Run no frame until resume or step");
  command.add_flag("--gdb", request.gdb, "Give the terminal to gdb, attached to the host; implies --watch");
  command.add_option("--gdb-script", request.gdb_script, "The same, with gdb's commands from a file")
      ->type_name("FILE");
  command.footer(
      "Example: swapgate play my-game --watch\nCommands come from the terminal or from standard input; `help` lists "
      "them.");
  return command;
}

void add_batch_options(CLI::App& command, GateArguments& gate) {
  add_baseline_options(command, gate.baseline, gate.update_baseline);
  command.add_option("-j,--jobs", gate.jobs, "How many to run at once (default: one per core)")
      ->check(CLI::Range(1, 1024));
}

void add_selection_options(CLI::App& command, Selection& selection) {
  command.add_option("--filter", selection.filters, "Only ids that match; may be repeated")->type_name("GLOB");
  command.add_option("--shard", selection.shard, "Only the Kth of N parts")->type_name("K/N");
  command.add_option("--scenarios", selection.scenarios, "A folder of FAMILY/NAME.toml in place of the catalogue")
      ->type_name("DIR");
}

ExitCode parse_and_run(int count, char** arguments) {
  CLI::App app("Swapgate: is this native hot reload correct?", "swapgate");
  app.footer("Exit codes: 0 pass, 1 a finding, 2 bad usage or a failure of the tool, 3 nothing could be checked.");
  app.set_version_flag("--version", "swapgate " SWAPGATE_VERSION);
  app.require_subcommand(1);
  GateArguments gate;
  Selection selection;

  CLI::App& run = *app.add_subcommand("run", "Take a reloader through the fault catalogue");
  add_gate_options(run, gate);
  add_batch_options(run, gate);
  add_selection_options(run, selection);
  run.footer("Example: swapgate run --subject close-then-open --filter 'schema/*'");

  bool ids_only = false;
  CLI::App& list = *app.add_subcommand("list", "Show the scenarios, rules and subjects");
  add_selection_options(list, selection);
  list.add_flag("--ids", ids_only, "Only the scenarios' ids, one per line");
  list.footer("Example: swapgate list --filter 'lease/*'");

  ExploreArguments exploration;
  CLI::App& explore = *app.add_subcommand("explore", "Take a reloader through random histories of faults");
  add_gate_options(explore, gate);
  add_batch_options(explore, gate);
  explore.add_option("--seed", exploration.seed, "Of the first history; the next ones count up")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX))
      ->capture_default_str();
  explore.add_option("--runs", exploration.runs, "How many histories (default: 100, or as --seconds allows)")
      ->check(CLI::Range(1, 10'000'000));
  explore.add_option("--seconds", exploration.seconds, "Start no history after this long")
      ->check(CLI::Range(1, 604'800));
  explore.footer("Example: swapgate explore --subject close-then-open --seed 1 --runs 20");

  std::string file;
  bool with_gdb = false;
  CLI::App& replay = *app.add_subcommand("replay", "Run one scenario file");
  replay.add_option("FILE", file, "A scenario, such as the scenario.toml in a failure's folder")->required();
  add_gate_options(replay, gate);
  replay.add_flag("--gdb", with_gdb, "If it fails, run it again and stop there in gdb");
  replay.footer("Example: swapgate replay swapgate-out/schema/swapped-fields/scenario.toml --gdb");

  ReviewArguments review;
  InspectionRequest inspection;
  CLI::App& inspect_command = add_inspect(app, inspection, review);

  CheckRequest check_request;
  CLI::App& check_command = add_check(app, check_request, review);

  PlayRequest play_request;
  CLI::App& play_command = add_play(app, play_request);

  std::string folder;
  CLI::App& init = *app.add_subcommand("subject", "Work on a subject of your own")
                        ->require_subcommand(1)
                        ->add_subcommand("init", "Write a working subject, adapter and dialect to edit");
  init.add_option("DIR", folder, "Where to put them")->required();
  init.footer("Example: swapgate subject init my-engine");

  std::vector<std::string> results;
  CLI::App& compare = *app.add_subcommand("report", "Work on the results of earlier runs")
                           ->require_subcommand(1)
                           ->add_subcommand("compare", "Set subjects side by side, by fault family and by rule");
  compare.add_option("RESULTS", results, "Each a results.json, or the --out folder that has it")->required();
  compare.footer("Example: swapgate report compare out/host-core out/my-engine");

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::pass : ExitCode::tool_failed;
  }
  if (inspect_command) return review_command(review, [&] { return inspect(inspection); });
  if (check_command) return review_command(review, [&] { return check(check_request); });
  if (play_command) return play(play_request);
  if (init) return subject_init_command(folder);
  if (compare) return compare_command(results);
  if (run) return run_command(gate, selection);
  if (list) return list_command(selection, ids_only);
  if (explore) return explore_command(gate, exploration);
  return replay_command(gate, file, with_gdb);
}

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) {
  auto code = swapgate::reports::ExitCode::tool_failed;
  try {
    code = swapgate::harness::parse_and_run(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "swapgate: %s\n", swapgate::reports::printable(error.what()).c_str());
  }
  swapgate::os::end_descendants();
  return static_cast<int>(code);
}
