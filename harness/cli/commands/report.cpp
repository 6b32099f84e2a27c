#include <algorithm>
#include <fstream>

#include "cli/options.hpp"
#include "cli/rule_book.hpp"
#include "results/output_folder.hpp"
#include "support/os/interception.hpp"
#include "swapgate/reports/merge.hpp"
#include "swapgate/reports/terminal.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/tool_error.hpp"
#include "tools/bench/history.hpp"

namespace swapgate::harness {
namespace {

struct MergeArguments {
  std::vector<std::string> results;
  std::vector<std::string> presets;
  std::string out = "swapgate-out";
};

void read_results(const Path& given, const std::function<void(std::istream&)>& read) {
  const Path file = fs::is_directory(given) ? given / "results.json" : given;
  std::ifstream text(file, std::ios::binary);
  if (!text) must<void>(os::failure("read", file.native()));
  try {
    read(text);
  } catch (const std::ios_base::failure&) {
    throw ToolError("the temporary folder has no room for a copy of {}; name another in TMPDIR", file.native());
  } catch (const std::exception& error) {
    throw ToolError("{} is not a results file of Swapgate: {}", file.native(), error.what());
  }
}

// It has lost its name, so nothing is left behind however the process ends.
std::fstream temporary_file() {
  const TemporaryFolder folder;
  return std::fstream(folder.path() / "results", std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
}

reports::ExitCode compare_command(const std::vector<std::string>& results) {
  std::vector<reports::RunResults> runs;
  for (const std::string& given : results) {
    read_results(given, [&](std::istream& text) { runs.push_back(reports::from_json(text)); });
    if (const std::size_t errors = runs.back().count(reports::Verdict::error)) {
      fmt::print(stderr, "swapgate: {} has {} tool errors, which the tables leave out\n", given, errors);
    }
  }
  fmt::print("{}", reports::to_comparison(runs));
  return reports::ExitCode::pass;
}

reports::ExitCode merge_command(const MergeArguments& arguments) {
  const auto& [results, presets, out] = arguments;
  for (const Path given : results) {
    std::error_code absent;
    if (fs::equivalent(fs::is_directory(given) ? given : fs::absolute(given).parent_path(), out, absent)) {
      throw ToolError("{} would be replaced by the merged results; give another --out", given.native());
    }
  }
  const OutputFolder output(out);
  std::fstream spool = temporary_file();
  reports::Merger merger(spool);
  for (const Path given : results) {
    if (!fs::is_directory(given) || fs::exists(given / "results.json")) {
      read_results(given, [&](std::istream& text) { merger.add(text); });
    } else {
      merger.add_unfinished(given);
    }
  }
  const reports::Report whole = merger.finish(presets);
  reports::Terminal(stdout, reports::Terminal::Style::of(stdout), 0).conclude(whole);
  output.write(whole, rule_meanings(), reports::Repository::for_merged_results());
  return whole.exit_code;
}

void add_result_commands(Command& report) {
  const char* about_results = "Each a results.json, or the --out folder that has it";
  auto [merge, arguments] =
      report.add<MergeArguments>({.name = "merge",
                                  .about = "Join shards and presets; a missing one is no pass",
                                  .example = "report merge shard-* --preset release --preset asan"},
                                 merge_command);
  merge.list("RESULTS", "PATH", arguments.results, about_results).required();
  merge.text("--out", "DIR", arguments.out, about_output_folder());
  merge.list("--preset", "NAME", arguments.presets, "One that must be among them");

  auto [compare, results] =
      report.add<std::vector<std::string>>({.name = "compare",
                                            .about = "Set subjects side by side, by fault family and by rule",
                                            .example = "report compare out/host-core out/my-engine"},
                                           compare_command);
  compare.list("RESULTS", "PATH", results, about_results).required();
}

void add_latency_commands(Command& report) {
  const auto add_measurements = [](Command& command, HistoryRequest& request) {
    command.text("BENCH", "PATH", request.measurements, "A bench.json, or the folder that has it").required();
  };
  const auto add_history = [](Command& command, HistoryRequest& request) {
    command.text("--history", "FILE", request.history, "One run on each line").required();
  };
  const char* about_machine = "Runs are compared within one (default: the processor)";

  auto [record, recorded] = report.add<HistoryRequest>({.name = "record",
                                                        .about = "Add measurements to a history",
                                                        .example = "report record build/bench --history latency.jsonl"},
                                                       record_run);
  add_measurements(record, recorded);
  add_history(record, recorded);
  record.text("--machine", "NAME", recorded.machine, about_machine);
  record.text("--commit", "ID", recorded.commit, "What was measured (default: git's HEAD)");

  auto [gate, gated] = report.add<HistoryRequest>({.name = "gate",
                                                   .about = "Fail if the measurements are worse than their history",
                                                   .example = "report gate build/bench --history latency.jsonl"},
                                                  gate_run);
  add_measurements(gate, gated);
  add_history(gate, gated);
  gate.text("--machine", "NAME", gated.machine, about_machine);

  auto [bencher, printed] = report.add<HistoryRequest>(
      {.name = "bencher", .about = "Print measurements in Bencher's form", .example = "report bencher build/bench"},
      print_for_bencher);
  add_measurements(bencher, printed);

  auto [dashboard, drawn] =
      report.add<HistoryRequest>({.name = "dashboard",
                                  .about = "Draw a history as one HTML page",
                                  .example = "report dashboard latency.html --history latency.jsonl"},
                                 draw_dashboard);
  dashboard.text("PAGE", "FILE", drawn.page, "The file to write").required();
  add_history(dashboard, drawn);
}

}  // namespace

void add_report(Command& program) {
  Command report = program.add_group({.name = "report",
                                      .about = "Work on the results and measurements of earlier runs",
                                      .example = "report merge shard-*"});
  add_result_commands(report);
  add_latency_commands(report);
}

}  // namespace swapgate::harness
