// Times on a shared machine drift by tens of percent. Their ratios within one run drift far less.
#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "swapgate/reports/latency.hpp"

namespace swapgate::reports {
namespace {

constexpr double least_tolerance = 0.2;
constexpr double least_tolerance_of_all = 0.12;
constexpr double deviations_tolerated = 5;

std::optional<double> log_ratio(const Measurements& rows, const std::string& row, const std::string& reference) {
  const auto above = rows.find(row);
  const auto below = rows.find(reference);
  if (above == rows.end() || below == rows.end() || above->second.value <= 0 || below->second.value <= 0) return {};
  return std::log(above->second.value / below->second.value);
}

struct Usual {
  double middle;
  double deviation;
};

// From the median and the distances to it, which one odd run does not move.
Usual usual_of(std::vector<double> values) {
  const double middle = percentile(values, 50);
  for (double& value : values) value = std::abs(value - middle);
  return {middle, 1.4826 * percentile(values, 50)};
}

// With the reference whose ratio has been the steadiest.
std::optional<RatioChange> compare_case(const std::vector<const LatencyRun*>& earlier, const Measurements& rows,
                                        const std::string& row) {
  const std::string name = row.substr(0, row.size() - judged_ending.size());
  std::optional<RatioChange> best;
  double best_deviation = 0;
  for (const char* kind : {"baseline", "floor", "yardstick"}) {
    const std::string reference = name + "/" + kind + "/p50";
    const auto now = log_ratio(rows, row, reference);
    std::vector<double> before;
    for (const LatencyRun* run : earlier | std::views::reverse | std::views::take(now ? history_window : 0)) {
      if (const auto ratio = log_ratio(run->rows, row, reference)) before.push_back(*ratio);
    }
    if (before.size() < least_history) continue;
    const Usual usual = usual_of(before);
    if (best && usual.deviation >= best_deviation) continue;
    best_deviation = usual.deviation;
    // The deviation of a few runs is itself uncertain.
    const double caution = std::sqrt(static_cast<double>(history_window) / static_cast<double>(before.size()));
    best = {name, kind, std::exp(usual.middle), std::exp(*now),
            caution * std::max(least_tolerance, std::expm1(deviations_tolerated * usual.deviation))};
  }
  return best;
}

}  // namespace

double percentile(std::vector<double> samples, double percent) {
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(percent / 100 * static_cast<double>(samples.size())));
  const auto nth = samples.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(samples, nth);
  return *nth;
}

Measurements percentiles_of(const Samples& samples) {
  Measurements rows;
  for (const auto& [name, microseconds] : samples) {
    rows[name + "/p50"] = {"us", percentile(microseconds, 50)};
    rows[name + "/p99"] = {"us", percentile(microseconds, 99)};
  }
  return rows;
}

// A slowdown of every case shows in their mean long before it stands out from the noise of any one.
std::vector<RatioChange> compare_ratios(const std::vector<const LatencyRun*>& earlier, const Measurements& rows) {
  std::vector<RatioChange> changes;
  double sum = 0;
  for (const auto& [row, measure] : rows) {
    const auto change = row.ends_with(judged_ending) ? compare_case(earlier, rows, row) : std::nullopt;
    if (change) sum += std::log(changes.emplace_back(*change).now / change->usual);
  }
  if (changes.size() >= 4)
    changes.push_back({"all", "usual", 1, std::exp(sum / static_cast<double>(changes.size())), least_tolerance_of_all});
  return changes;
}

}  // namespace swapgate::reports
