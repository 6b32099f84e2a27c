// Measurements, their history, and whether they have got worse.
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
// Smaller is better. A row CASE/swapgate/p50 is judged against CASE/baseline/p50, CASE/floor/p50 or CASE/yardstick/p50.
inline constexpr std::string_view judged_ending = "/swapgate/p50";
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
// NAME/p50 and NAME/p99 of each.
Measurements percentiles_of(const Samples& samples);

// github-action-benchmark's customSmallerIsBetter. The readers throw std::exception.
std::string to_bench_json(const Measurements& rows);
Measurements from_bench_json(std::string_view text);
std::string to_bencher_json(const Measurements& rows);
// A history is a file of such lines.
std::string to_history_line(const LatencyRun& run);
LatencyRun from_history_line(std::string_view line);

struct RatioChange {
  std::string name;       // The case, or "all" for their geometric mean.
  std::string reference;  // The row that it is divided by.
  double usual = 1;
  double now = 1;
  double tolerance = 0;

  [[nodiscard]] bool is_regression() const { return now > usual * (1 + tolerance); }
};
inline constexpr std::size_t least_history = 5;
inline constexpr std::size_t history_window = 20;
// Against the newest of those earlier runs. A case that fewer than `least_history` of them have is left out.
std::vector<RatioChange> compare_ratios(const std::vector<const LatencyRun*>& earlier, const Measurements& rows);

// For the dashboard's page: by machine, each row as a column, and the runs that were regressions.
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
