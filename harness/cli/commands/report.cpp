#include <algorithm>
#include <fstream>

#include "cli/advice.hpp"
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

void add_results(Command& command, std::vector<std::string>& results) {
  command.list("RESULTS", "PATH", results, "The --out folders of earlier runs, or their results.json files")
      .required()
      .advises(unless_is_or_has("results.json", "Give the --out folder of a run, such as swapgate-out."));
}

void add_result_commands(Command& report) {
  auto [merge, arguments] = report.add<MergeArguments>(
      {.name = "merge",
       .about = "Join the results of several runs into one verdict",
       .details = "Use it after runs with --shard or --preset, as in the parallel jobs of a CI system. If a part is "
                  "missing or did not finish, the exit code is 3.",
       .examples = {{"Join three shards", "swapgate report merge shard-1 shard-2 shard-3 --out merged"},
                    {"Insist on two configurations", "swapgate report merge out/* --preset release --preset asan"}}},
      merge_command);
  add_results(merge, arguments.results);
  add_output_folder(merge, arguments.out, about_reports());
  merge.list("--preset", "NAME", arguments.presets, "The label of a configuration that must be among the results");

  auto [compare, results] = report.add<std::vector<std::string>>(
      {.name = "compare",
       .about = "Show the results of several reloaders side by side",
       .details = "It prints Markdown tables, by family of scenarios and by rule.",
       .examples = {{"Compare two runs", "swapgate report compare out/host-core out/my-engine"}}},
      compare_command);
  add_results(compare, results);
}

void add_measurements(Command& command, HistoryRequest& request) {
  command.text("BENCH", "PATH", request.measurements, "The --out folder of 'swapgate bench', or its bench.json")
      .required()
      .advises(unless_is_or_has("bench.json",
                                "Run 'swapgate bench' first, and give its --out folder, such as swapgate-out."));
}

void add_history(Command& command, HistoryRequest& request) {
  command.text("--history", "FILE", request.history, "The file of earlier measurements, one run on each line")
      .required()
      .advises(unless_file_ending_in(".jsonl", "A history is a file that 'swapgate report record' makes and adds to."));
}

void add_machine(Command& command, HistoryRequest& request) {
  command.text("--machine", "NAME", request.machine,
               "The kind of machine that measured; only runs with the same name are compared (default: the "
               "processor's name and cores)");
}

void add_latency_commands(Command& report) {
  auto [record, recorded] = report.add<HistoryRequest>(
      {.name = "record",
       .about = "Add the measurements of 'swapgate bench' to a history",
       .details = "It makes the history if there is none. Several jobs may add to one file at once.",
       .examples = {{"Record the last measurements", "swapgate report record swapgate-out --history latency.jsonl"}}},
      record_run);
  add_measurements(record, recorded);
  add_history(record, recorded);
  add_machine(record, recorded);
  record.text("--commit", "ID", recorded.commit, "The commit that was measured (default: git's HEAD)");

  auto [gate, gated] = report.add<HistoryRequest>(
      {.name = "gate",
       .about = "Fail if reloads have become slower than in their history",
       .details = "The exit code is 1 after a slowdown. It is 3 while the history has fewer than five runs from this "
                  "machine, or if the runs vary too much to tell.",
       .examples = {{"Judge the last measurements", "swapgate report gate swapgate-out --history latency.jsonl"}}},
      gate_run);
  add_measurements(gate, gated);
  add_history(gate, gated);
  add_machine(gate, gated);

  auto [dashboard, drawn] = report.add<HistoryRequest>(
      {.name = "dashboard",
       .about = "Draw a history of measurements as a web page",
       .details = "The page is one file, and needs no server or network.",
       .examples = {{"Write latency.html", "swapgate report dashboard latency.html --history latency.jsonl"}}},
      draw_dashboard);
  dashboard.text("PAGE", "FILE", drawn.page, "The HTML file to write").required();
  add_history(dashboard, drawn);

  auto [bencher, printed] = report.add<HistoryRequest>(
      {.name = "bencher",
       .about = "Print measurements as JSON for the service Bencher",
       .examples = {{"Convert the last measurements", "swapgate report bencher swapgate-out >bencher.json"}}},
      print_for_bencher);
  add_measurements(bencher, printed);
}

}  // namespace

void add_report(Command& program) {
  Command& report = program.add_group(
      {.name = "report",
       .about = "Merge or compare results, and track latency over time",
       .examples = {{"Join the results of parallel jobs", "swapgate report merge shard-* --out merged"},
                    {"Draw recorded latencies", "swapgate report dashboard latency.html --history latency.jsonl"}}});
  add_result_commands(report);
  add_latency_commands(report);
}

}  // namespace swapgate::harness
