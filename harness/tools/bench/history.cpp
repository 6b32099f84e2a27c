#include "tools/bench/history.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "results/pages.hpp"
#include "support/os/interception.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

using reports::ExitCode;
using reports::LatencyRun;

reports::Measurements read_measurements(const Path& given) {
  const Path file = fs::is_directory(given) ? given / "bench.json" : given;
  const std::string text = read_bytes(file);
  try {
    return reports::from_bench_json(text);
  } catch (const std::exception& error) {
    throw ToolError("{} is not a bench.json: {}", file.native(), error.what());
  }
}

std::vector<LatencyRun> runs_in(std::string_view text, const Path& file) {
  std::vector<LatencyRun> runs;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_word(text, '\n');
    try {
      if (!split(line.substr(0, 80), " \t\r").empty()) runs.push_back(reports::from_history_line(line));
    } catch (const std::exception& error) {
      throw ToolError("{}:{}: this is no run of a latency history: {}", file.native(), number, error.what());
    }
  }
  return runs;
}

// Not the host's name, which a CI job gets anew each time.
std::string machine_of(const HistoryRequest& request) {
  if (!request.machine.empty()) return request.machine;
  const std::string facts = read_bytes("/proc/cpuinfo");
  const std::size_t start = facts.find(": ", facts.find("model name")) + 2;
  return concat(facts.substr(start, facts.find('\n', start) - start), ", ", std::thread::hardware_concurrency(),
                " cores");
}

std::string commit_of(const HistoryRequest& request) {
  if (!request.commit.empty()) return request.commit;
  const Finished git = run_to_end({.arguments = {"git", "rev-parse", "HEAD"}});
  if (!git.exit.succeeded()) throw ToolError("git knows no commit here; give --commit");
  return split(git.output, "\n").back();
}

// A reader takes the lock too, so that it sees no half line.
std::vector<LatencyRun> read_history(const Path& file) {
  const os::OwnedHandle lock = os::own(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(os::descriptor_of(lock), LOCK_SH);
  return runs_in(read_bytes(file), file);
}

}  // namespace

ExitCode record_run(const HistoryRequest& request) {
  std::string line = reports::to_history_line({commit_of(request), machine_of(request),
                                               fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                                               read_measurements(request.measurements)});
  const os::OwnedHandle file = must(os::open_for_append(request.history));
  if (::flock(os::descriptor_of(file), LOCK_EX) != 0) must<void>(os::failure("lock", request.history));
  const std::string text = read_bytes(request.history);
  runs_in(std::string_view(text).substr(0, text.find('\n', text.find_first_not_of("\r\n"))),
          request.history);                                                             // Not some other file.
  if (contains(text, line.substr(0, line.rfind(",\"time\":")))) return ExitCode::pass;  // A job that was run again.
  if (!text.empty() && !text.ends_with('\n')) line = concat("\n", line);
  if (std::cmp_equal(::write(os::descriptor_of(file), line.data(), line.size()), line.size())) return ExitCode::pass;
  fs::resize_file(request.history, text.size());
  throw ToolError("{} could not be added to, and is as it was", request.history);
}

ExitCode gate_run(const HistoryRequest& request) {
  const reports::Measurements rows = read_measurements(request.measurements);
  const std::vector<LatencyRun> history =
      fs::exists(request.history) ? read_history(request.history) : std::vector<LatencyRun>();
  const std::string machine = machine_of(request);
  std::vector<const LatencyRun*> earlier;
  for (const LatencyRun& run : history) {
    if (run.machine == machine && run.rows != rows) earlier.push_back(&run);
  }
  const std::vector<reports::RatioChange> changes = reports::compare_ratios(earlier, rows);
  for (const reports::RatioChange& change : changes) {
    fmt::print("{} {:<28} {:.4g} of the {}, usually {:.4g} ({:+.0f}%, up to {:+.0f}% is noise)\n",
               change.is_regression() ? "FAIL" : "pass", reports::printable(change.name), change.now, change.reference,
               change.usual, (100 * change.now / change.usual) - 100, 100 * change.tolerance);
  }
  for (const auto& [row, measure] : rows) {
    const std::string name = row.substr(0, row.rfind(reports::judged_ending));
    if (name != row && !changes.empty() && std::ranges::count(changes, name, &reports::RatioChange::name) == 0)
      fmt::print("skip {:<28} has too little history\n", reports::printable(name));
  }
  if (std::ranges::any_of(changes, &reports::RatioChange::is_regression)) return ExitCode::finding;
  if (!changes.empty()) return ExitCode::pass;
  fmt::print(stderr,
             "swapgate: nothing was checked: it takes {} runs with these rows from '{}', and {} has {} from there\n",
             reports::least_history, reports::printable(machine), request.history, earlier.size());
  return ExitCode::unchecked;
}

ExitCode draw_dashboard(const HistoryRequest& request) {
  const std::vector<LatencyRun> history = read_history(request.history);
  if (history.empty()) throw ToolError("{} has no run", request.history);
  write_report(request.page, reports::to_page("dashboard.html", reports::to_dashboard_data(history), read_asset));
  return ExitCode::pass;
}

ExitCode print_for_bencher(const HistoryRequest& request) {
  fmt::print("{}", reports::to_bencher_json(read_measurements(request.measurements)));
  return ExitCode::pass;
}

}  // namespace swapgate::harness
