// Every command and option. This is the one file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "check/check.hpp"
#include "cli/commands.hpp"
#include "inspect/inspection.hpp"
#include "latency/history.hpp"
#include "latency/measure.hpp"
#include "play/play.hpp"
#include "swapgate/os/process.hpp"
#include "swapgate/reports/writers.hpp"
#include "trace/trace.hpp"

namespace swapgate::harness {
namespace {

using reports::ExitCode;
constexpr const char* about_out = "Gets results.json, junit.xml, report.html, results.sarif and summary.md";

class CommandLine {
 public:
  CommandLine() {
    app_.footer("Exit codes: 0 pass, 1 a finding, 2 bad usage or a failure of the tool, 3 it could not be checked.");
    app_.set_version_flag("--version", "swapgate " SWAPGATE_VERSION);
    app_.require_subcommand(1);
    add_scenario_commands();
    add_inspect();
    add_check();
    add_trace();
    add_play();
    add_bench();
    add_report();
    CLI::App& subject = group("subject", "Work on a subject of your own", "subject init my-engine");
    add(subject, "init", "Write a working subject, adapter and dialect to edit", "subject init my-engine",
        [this] { return subject_init_command(file_); })
        .add_option("DIR", file_, "Where to put them")
        ->required();
    add(app_, "doctor", "Say what is missing on this machine, and how to get it", "doctor", doctor_command);
  }

  ExitCode run(int count, char** arguments) {
    try {
      app_.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitCode::pass : ExitCode::tool_failed;
    }
    return std::ranges::find_if(actions_, [](const auto& each) { return each.first->parsed(); })->second();
  }

 private:
  CLI::App& group(const char* name, const char* about, const std::string& example) {
    return *app_.add_subcommand(name, about)->require_subcommand(1)->footer("Example: swapgate " + example);
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* about, const std::string& example,
                std::function<ExitCode()> action) {
    return *actions_
                .emplace_back(parent.add_subcommand(name, about)->footer("Example: swapgate " + example),
                              std::move(action))
                .first;
  }

  template <class Value>
  static CLI::Option* option(CLI::App& command, const char* name, const char* type, Value& value,
                             const std::string& about) {
    return command.add_option(name, value, about)->type_name(type)->allow_extra_args(false)->capture_default_str();
  }

  static void add_list(CLI::App& command, const char* name, const char* type, std::vector<std::string>& list,
                       const std::string& about) {
    command.add_option(name, list, about + "; may be repeated")->type_name(type)->allow_extra_args(false);
  }

  static void add_host(CLI::App& command, std::string& host, std::string& subject) {
    option(command, "--subject", "NAME|FILE", subject, "Your own reloader, for modules of its ABI")
        ->excludes(option(command, "--host", "EXE", host, "Your own host, built on the host core"));
  }

  template <class Arguments>
  static void add_baseline(CLI::App& command, Arguments& arguments) {
    command.add_flag("--update-baseline", arguments.update_baseline, "Record what fails now in the baseline")
        ->needs(option(command, "--baseline", "FILE", arguments.baseline, "Known findings, which do not block"));
  }

  template <class Arguments>
  static void add_output(CLI::App& command, Arguments& arguments) {
    option(command, "--out", "DIR", arguments.out, about_out);
    option(command, "--preset", "NAME", arguments.preset, "What merged results call this configuration");
  }

  CLI::App& add_gate(const char* name, const char* about, const std::string& example,
                     std::function<ExitCode()> action) {
    CLI::App& command = add(app_, name, about, example, std::move(action));
    option(command, "--subject", "NAME|FILE", gate_.subject, "The reloader to judge (default: host-core)");
    add_output(command, gate_);
    option(command, "--cache", "DIR", gate_.cache, "Keeps compiled modules (default: $XDG_CACHE_HOME/swapgate)");
    command.add_flag("--keep", gate_.keep, "Keep the folders of passes too");
    command.add_flag("--trace", gate_.trace, "Put the subject under the monitor of `trace`");
    return command;
  }

  void add_batch(CLI::App& command) {
    add_baseline(command, gate_);
    command.add_option("-j,--jobs", gate_.jobs, "How many to run at once (default: one per core)")
        ->check(CLI::Range(1, 1024));
  }

  void add_selection(CLI::App& command) {
    add_list(command, "--filter", "GLOB", selection_.filters, "Only ids that match");
    option(command, "--shard", "K/N", selection_.shard, "Only the Kth of N parts");
    option(command, "--scenarios", "DIR", selection_.scenarios,
           "A folder of FAMILY/NAME.toml in place of the catalogue");
  }

  void add_scenario_commands() {
    CLI::App& run = add_gate("run", "Take a reloader through the fault catalogue",
                             "run --subject close-then-open --filter 'schema/*'",
                             [this] { return run_command(gate_, selection_); });
    add_batch(run);
    add_selection(run);

    CLI::App& list = add(app_, "list", "Show the scenarios, rules, causes and subjects", "list --filter 'lease/*'",
                         [this] { return list_command(selection_, flag_); });
    add_selection(list);
    list.add_flag("--ids", flag_, "Only the scenarios' ids, one per line");

    CLI::App& explore = add_gate("explore", "Take a reloader through random histories of faults",
                                 "explore --subject close-then-open --seed 1 --runs 20",
                                 [this] { return explore_command(gate_, exploration_); });
    add_batch(explore);
    option(explore, "--seed", "N", exploration_.seed, "Of the first history; the next ones count up")
        ->check(CLI::Range(std::int64_t{0}, INT64_MAX));
    explore.add_option("--runs", exploration_.runs, "How many histories (default: 100, or as --seconds allows)")
        ->check(CLI::Range(1, 10'000'000));
    explore.add_option("--seconds", exploration_.seconds, "Start no history after this long")
        ->check(CLI::Range(1, 604'800));
    option(explore, "--shard", "K/N", exploration_.shard, "Only the Kth of N parts");

    CLI::App& replay =
        add_gate("replay", "Run one scenario file", "replay swapgate-out/schema/swapped-fields/scenario.toml --gdb",
                 [this] { return replay_command(gate_, file_, flag_); });
    replay.add_option("FILE", file_, "A scenario, such as the scenario.toml in a failure's folder")->required();
    replay.add_flag("--gdb", flag_, "If it fails, run it again and stop there in gdb");
  }

  CLI::App& add_review(const char* name, const char* about, const std::string& example,
                       const std::function<Review()>& judge) {
    CLI::App& command =
        add(app_, name, about, example, [this, name, judge] { return review_command(name, review_, judge); });
    add_output(command, review_);
    add_baseline(command, review_);
    command.add_flag("--strict", review_.strict, "Warnings fail too");
    return command;
  }

  void add_inspect() {
    CLI::App& command = add_review("inspect", "Judge a shared library from its file, running none of its code",
                                   "inspect new/game.so --against old/game.so --state World --host engine",
                                   [this] { return inspect(inspection_); });
    command.add_option("MODULE", inspection_.module, "Any Linux shared library")->required();
    option(command, "--against", "OLD", inspection_.against, "The build that is loaded now");
    option(command, "--host", "EXE", inspection_.host, "The program that loads it");
    add_list(command, "--state", "TYPE", inspection_.states, "A type whose bytes outlive a reload");
    add_list(command, "--entry", "SYMBOL", inspection_.entries, "A symbol that the host looks up");
    add_list(command, "--opaque", "NAME", inspection_.opaque, "A type or an export that is not to be compared");
  }

  void add_check() {
    CLI::App& command =
        add_review("check", "Play your own modules, with a reload at every frame",
                   "check main/game.so build/game.so --host build/engine", [this] { return check(check_); });
    command.add_option("OLD", check_.old_module, "The module before the change")->required();
    command.add_option("NEW", check_.new_module, "The module after it (default: the same)");
    add_host(command, check_.host, check_.subject);
    option(command, "--frames", "N", check_.frames, "How long a run is; the time grows with its square")
        ->check(CLI::Range(2, 10'000));
  }

  void add_trace() {
    add_review("trace", "Find uses of unloaded code and data in an unmodified program", "trace -- ./engine --level 3",
               [this] { return trace(words_); })
        .add_option("COMMAND", words_, "The program and its arguments, after --")
        ->required();
  }

  void add_play() {
    CLI::App& command =
        add(app_, "play", "Play a project, and edit it while it runs",
            "play my-game --watch\nCommands come from the terminal or from standard input; `help` lists them.",
            [this] { return play(play_); });
    command.add_option("PROJECT", play_.project, "A swapgate.toml, or the folder that has it")->required();
    option(command, "--host", "EXE", play_.host, "A host in place of the one that the project builds");
    command.add_flag("--watch", play_.watch, "Reload when a source or an image is saved");
    command.add_flag("--headless", play_.headless, "Open no window");
    command.add_flag("--paused", play_.paused, "Run no frame until resume or step");
    command.add_flag("--gdb", play_.gdb, "Give the terminal to gdb, attached to the host; implies --watch");
    option(command, "--gdb-script", "FILE", play_.gdb_script, "The same, with gdb's commands from a file");
  }

  void add_bench() {
    CLI::App& command = add(app_, "bench", "Measure how long a swap of your module holds the frame thread",
                            "bench build/game.so --host build/engine", [this] { return measure(measure_); });
    command.add_option("MODULE", measure_.module, "It is swapped for itself")->required();
    add_host(command, measure_.host, measure_.subject);
    option(command, "--swaps", "N", measure_.swaps, "How many")->check(CLI::Range(1, 100'000));
    option(command, "--name", "NAME", measure_.name, "What the rows call it (default: the module's name)");
    option(command, "--out", "DIR", measure_.out, "Gets bench.json, and swap.trace.json for Perfetto");
  }

  void add_report() {
    CLI::App& report = group("report", "Work on the results and measurements of earlier runs", "report merge shard-*");
    const auto add_results = [this](CLI::App& command) -> CLI::App& {
      command.add_option("RESULTS", words_, "Each a results.json, or the --out folder that has it")->required();
      return command;
    };
    CLI::App& merge = add_results(add(report, "merge", "Join shards and presets; a missing one is no pass",
                                      "report merge shard-* --preset release --preset asan",
                                      [this] { return merge_command(words_, presets_, gate_.out); }));
    option(merge, "--out", "DIR", gate_.out, about_out);
    add_list(merge, "--preset", "NAME", presets_, "One that must be among them");
    add_results(add(report, "compare", "Set subjects side by side, by fault family and by rule",
                    "report compare out/host-core out/my-engine", [this] { return compare_command(words_); }));

    const auto add_measured = [&](const char* name, const char* about, const char* example,
                                  ExitCode (*action)(const HistoryRequest&)) -> CLI::App& {
      CLI::App& command = add(report, name, about, example, [this, action] { return action(history_); });
      command.add_option("BENCH", history_.measurements, "A bench.json, or the folder that has it")->required();
      return command;
    };
    CLI::App& record = add_measured("record", "Add measurements to a history",
                                    "report record build/bench --history latency.jsonl", record_run);
    CLI::App& gate = add_measured("gate", "Fail if the measurements are worse than their history",
                                  "report gate build/bench --history latency.jsonl", gate_run);
    add_measured("bencher", "Print measurements in Bencher's form", "report bencher build/bench", print_for_bencher);
    CLI::App& dashboard =
        add(report, "dashboard", "Draw a history as one HTML page",
            "report dashboard latency.html --history latency.jsonl", [this] { return draw_dashboard(history_); });
    dashboard.add_option("PAGE", history_.page, "The file to write")->required();
    for (CLI::App* each : {&record, &gate, &dashboard})
      option(*each, "--history", "FILE", history_.history, "One run on each line")->required();
    for (CLI::App* each : {&record, &gate})
      option(*each, "--machine", "NAME", history_.machine, "Runs are compared within one (default: the processor)");
    option(record, "--commit", "ID", history_.commit, "What was measured (default: git's HEAD)");
  }

  CLI::App app_{"Swapgate: is this native hot reload correct?", "swapgate"};
  std::vector<std::pair<CLI::App*, std::function<ExitCode()>>> actions_;
  GateArguments gate_{.preset = SWAPGATE_PRESET};
  ReviewArguments review_{.preset = SWAPGATE_PRESET};
  Selection selection_;
  ExploreArguments exploration_;
  InspectionRequest inspection_;
  CheckRequest check_;
  PlayRequest play_;
  MeasureRequest measure_;
  HistoryRequest history_;
  std::string file_;
  std::vector<std::string> words_;
  std::vector<std::string> presets_;
  bool flag_ = false;
};

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) {
  auto code = swapgate::reports::ExitCode::tool_failed;
  try {
    code = swapgate::harness::CommandLine().run(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "swapgate: %s\n", swapgate::reports::clipped(error.what()).c_str());
  }
  swapgate::os::end_descendants();
  return static_cast<int>(code);
}
