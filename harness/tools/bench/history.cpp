#include "tools/bench/history.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "results/pages.hpp"
#include "support/os/interception.hpp"
#include "swapgate/reports/regression.hpp"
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
      if (!reports::is_torn_history_line(line))
        throw ToolError("{}:{}: this is no run of a latency history: {}", file.native(), number, error.what());
      fmt::print(stderr, "swapgate: {}:{}: this run was cut short, and is left out\n", file.native(), number);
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
  if (!git.exit.succeeded()) throw ToolError("git knows no commit here; name what was measured with --commit ID");
  return split(git.output, "\n").back();
}

// A reader takes the lock too, so that it sees no half line.
std::vector<LatencyRun> read_history(const Path& file) {
  const os::OwnedHandle lock = os::own(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(os::descriptor_of(lock), LOCK_SH);
  return runs_in(read_bytes(file), file);
}

// It reads up to the first line that is not torn, since a lone brace starts many other files.
void check_is_a_history(std::string_view text, const Path& file) {
  std::size_t end = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_word(rest, '\n');
    end = text.size() - rest.size();
    if (!reports::is_torn_history_line(line)) break;
  }
  runs_in(text.substr(0, end), file);
}

// A job that is run again brings the same line, but for its time.
bool has_run(std::string_view text, std::string_view line) {
  const std::string_view timeless = line.substr(0, line.rfind(",\"time\":"));
  const std::size_t start = text.rfind(timeless);
  return start != std::string_view::npos &&
         !reports::is_torn_history_line(text.substr(start, text.find('\n', start) - start));
}

std::string rounded(double figure) {
  return figure < 1000 ? fmt::format("{:.4g}", figure) : fmt::format("{:.0f}", figure);
}

void print_change(const reports::LatencyChange& change) {
  const char* word = std::array{"pass ", "noisy", "FAIL "}.at(static_cast<std::size_t>(change.judgement()));
  const std::string unit = change.reference.empty() ? "us" : "of the " + change.reference;
  const std::string figures = change.name == "all"
                                  ? "the mean of the stalls"
                                  : fmt::format("{} {}, usually {}, give or take {:.0f}%", rounded(change.now), unit,
                                                rounded(change.usual), 100 * change.noise);
  fmt::print("{} {:<36} {:+4.0f}%  {}\n", word, reports::printable(change.name), 100 * change.change(), figures);
}

}  // namespace

ExitCode record_run(const HistoryRequest& request) {
  std::string line = reports::to_history_line({commit_of(request), machine_of(request),
                                               fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                                               read_measurements(request.measurements)});
  const os::OwnedHandle file = must(os::open_for_append(request.history));
  if (::flock(os::descriptor_of(file), LOCK_EX) != 0) must<void>(os::failure("lock", request.history));
  const std::string text = read_bytes(request.history);
  check_is_a_history(text, request.history);
  if (has_run(text, line)) return ExitCode::pass;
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
  reports::RecentRuns recent;
  std::size_t earlier = 0;
  for (const LatencyRun& run : history) {
    if (run.machine != machine || run.rows == rows) continue;
    recent.add(run.rows);
    ++earlier;
  }
  const std::vector<reports::LatencyChange> changes = recent.compare(rows);
  std::ranges::for_each(changes, print_change);
  for (const reports::RecentRuns::Case& each : reports::RecentRuns::cases_in(rows)) {
    if (!changes.empty() && std::ranges::count(changes, each.name, &reports::LatencyChange::name) == 0)
      fmt::print("skip  {:<36} has too little history\n", reports::printable(each.name));
  }
  const auto any_is = [&](reports::Judgement judgement) {
    return std::ranges::count(changes, judgement, &reports::LatencyChange::judgement) > 0;
  };
  if (any_is(reports::Judgement::regression)) return ExitCode::finding;
  if (any_is(reports::Judgement::too_noisy)) {
    std::fflush(stdout);
    fmt::print(
        stderr,
        "swapgate: the runs vary too much to rule out a slowdown of {:.0f}%.\n"
        "Measure again with more --swaps, while nothing else runs. If your runners differ, give each kind its own "
        "--machine.\n",
        100 * reports::most_slowdown_passed);
    return ExitCode::unchecked;
  }
  if (!changes.empty()) return ExitCode::pass;
  fmt::print(stderr,
             "swapgate: nothing was checked: the gate needs {} earlier runs of this library on the machine '{}', and "
             "{} has {} from there.\nAdd runs with 'swapgate report record'.\n",
             reports::least_history, reports::printable(machine), request.history, earlier);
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
