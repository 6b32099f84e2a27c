// Measurements, and the files that hold them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::reports {

struct Measure {
  std::string unit;
  double value = 0;

  bool operator==(const Measure&) const = default;
};
// By row. Smaller is better.
using Measurements = std::map<std::string, Measure>;

struct LatencyRun {
  std::string commit;
  std::string machine;
  std::string time;
  Measurements rows;
};

// By the nearest rank. There must be a sample.
double percentile(std::vector<double> samples, double percent);
// Microseconds, by name.
using Samples = std::map<std::string, std::vector<double>>;
// With fewer, the 99th percentile would only be the worst sample.
inline constexpr std::size_t least_samples_for_p99 = 100;
// NAME/p50 of each, and NAME/p99 of those with enough samples.
Measurements percentiles_of(const Samples& samples);

// github-action-benchmark's customSmallerIsBetter. The readers throw std::exception.
std::string to_bench_json(const Measurements& rows);
Measurements from_bench_json(std::string_view text);
std::string to_bencher_json(const Measurements& rows);
// A history is a file of such lines.
std::string to_history_line(const LatencyRun& run);
LatencyRun from_history_line(std::string_view line);
// Whether it is the start of such a line, as a job leaves it that dies while it writes.
bool is_torn_history_line(std::string_view line);

// For the dashboard's page, of at least one run: by machine, each row as a column, with what the gate allowed and said.
std::string to_dashboard_data(const std::vector<LatencyRun>& history);

struct TimelineSpan {
  std::string track;
  std::string name;
  double begin_us = 0;
  double length_us = 0;
};
// The Trace Event Format, which Perfetto opens.
std::string to_trace_events(const std::vector<TimelineSpan>& spans);

}  // namespace swapgate::reports
