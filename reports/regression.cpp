// Times on a shared machine drift by tens of percent. Their ratios within one run drift far less.
#include "swapgate/reports/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace swapgate::reports {
namespace {

constexpr double least_slowdown_failed = 0.2;
constexpr double least_slowdown_of_all_failed = 0.12;
constexpr std::size_t least_cases_for_all = 4;
// A false alarm must be rarer than a doubt, since a doubt only asks for another run.
constexpr double deviations_to_fail = 4;
constexpr double deviations_to_pass = 2;

constexpr std::string_view stall_ending = "/swapgate/p50";
constexpr std::string_view request_start = "request-to-frame/";
constexpr std::string_view median_ending = "/p50";

std::string without_ending(const std::string& text, std::string_view ending) {
  return text.ends_with(ending) ? text.substr(0, text.size() - ending.size()) : text;
}

struct Usual {
  double middle;
  double deviation;
};

// From the median and the distances to it, which one odd run does not move.
Usual usual_of(const std::deque<double>& history) {
  std::vector<double> values(history.begin(), history.end());
  const double middle = percentile(values, 50);
  for (double& value : values) value = std::abs(value - middle);
  constexpr double deviations_per_distance = 1.4826;
  return {middle, deviations_per_distance * percentile(values, 50)};
}

void set_limits(LatencyChange& change, double deviation, std::size_t runs) {
  const auto count = static_cast<double>(runs);
  // The median of a few runs is uncertain, and so is their deviation.
  const double with_error_of_median = deviation * std::sqrt(1 + (std::numbers::pi / 2 / count));
  const double caution = std::sqrt(static_cast<double>(history_window) / count);
  change.noise = std::expm1(deviation);
  change.fails_above = std::max(least_slowdown_failed, std::expm1(deviations_to_fail * deviation * caution));
  const double surely_small =
      std::expm1(std::log1p(most_slowdown_passed) - (deviations_to_pass * with_error_of_median));
  change.passes_up_to = std::min(surely_small, change.fails_above);
}

}  // namespace

Judgement LatencyChange::judgement() const {
  if (change() > fails_above) return Judgement::regression;
  return change() <= passes_up_to ? Judgement::pass : Judgement::too_noisy;
}

std::vector<RecentRuns::Case> RecentRuns::cases_in(const Measurements& rows) {
  std::vector<Case> cases;
  for (const auto& [row, measure] : rows) {
    const bool is_request = row.starts_with(request_start) && row.ends_with(median_ending);
    if (!is_request && !row.ends_with(stall_ending)) continue;
    Case& each = cases.emplace_back(Case{without_ending(row, is_request ? median_ending : stall_ending), row});
    if (measure.value <= 0) continue;
    const std::string stall =
        is_request ? "stall/" + without_ending(each.name.substr(request_start.size()), "/unpaced") : each.name;
    for (const char* kind : {"baseline", "floor", "yardstick"}) {
      const auto reference = rows.find(stall + "/" + kind + "/p50");
      if (reference != rows.end() && reference->second.value > 0)
        each.log_ratios.emplace_back(kind, std::log(measure.value / reference->second.value));
    }
    // A request may spend its time waiting for a frame or a poll, whatever the machine's speed.
    if (is_request) each.log_ratios.emplace_back("", std::log(measure.value));
  }
  return cases;
}

void RecentRuns::add(const Measurements& rows) {
  for (const Case& each : cases_in(rows)) {
    for (const auto& [reference, ratio] : each.log_ratios) {
      std::deque<double>& history = log_ratios_[{each.name, reference}];
      history.push_back(ratio);
      if (history.size() > history_window) history.pop_front();
    }
  }
}

// With the reference whose ratio has been the steadiest.
std::optional<LatencyChange> RecentRuns::compare(const Case& now) const {
  std::vector<LatencyChange> views;
  for (const auto& [reference, ratio] : now.log_ratios) {
    const auto history = log_ratios_.find({now.name, reference});
    if (history == log_ratios_.end() || history->second.size() < least_history) continue;
    const Usual usual = usual_of(history->second);
    LatencyChange change{
        .name = now.name, .reference = reference, .usual = std::exp(usual.middle), .now = std::exp(ratio)};
    set_limits(change, usual.deviation, history->second.size());
    views.push_back(change);
  }
  if (views.empty()) return std::nullopt;
  std::ranges::stable_sort(views, {}, &LatencyChange::noise);
  LatencyChange best = views.front();
  // A request partly works and partly waits. So when the machine's speed changes, its time and its ratio both move.
  const auto other = std::ranges::find_if(
      views, [&](const LatencyChange& each) { return each.reference.empty() != best.reference.empty(); });
  if (other != views.end()) {
    const double from_the_machine = (1 + best.change()) / (1 + other->change());
    best.fails_above = std::max(best.fails_above, (from_the_machine * (1 + least_slowdown_failed)) - 1);
  }
  return best;
}

// A slowdown of every stall shows in their mean long before it stands out from the noise of any one.
std::vector<LatencyChange> RecentRuns::compare(const Measurements& rows) const {
  std::vector<LatencyChange> changes;
  double sum = 0;
  std::size_t stalls = 0;
  for (const Case& each : cases_in(rows)) {
    const auto change = compare(each);
    if (!change) continue;
    changes.push_back(*change);
    if (!each.row.ends_with(stall_ending)) continue;
    sum += std::log1p(change->change());
    ++stalls;
  }
  if (stalls >= least_cases_for_all) {
    changes.push_back({.name = "all",
                       .now = std::exp(sum / static_cast<double>(stalls)),
                       .passes_up_to = least_slowdown_of_all_failed,
                       .fails_above = least_slowdown_of_all_failed});
  }
  return changes;
}

}  // namespace swapgate::reports
