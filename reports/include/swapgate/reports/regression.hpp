// Whether measurements are worse than their history.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "swapgate/reports/latency.hpp"

namespace swapgate::reports {

inline constexpr std::size_t least_history = 5;
inline constexpr std::size_t history_window = 20;
// A slowdown that may be larger than this is never a pass.
inline constexpr double most_slowdown_passed = 0.25;

enum class Judgement : std::uint8_t { pass, too_noisy, regression };

// One case of a run, beside its history. Changes are fractions: 0.2 is 20% slower.
struct LatencyChange {
  std::string name;       // The row without its ending, or "all" for the geometric mean of the stalls.
  std::string reference;  // The kind of row that it is divided by. If it is empty, the time itself is judged.
  double usual = 1;
  double now = 1;
  double noise = 0;  // The usual change between two runs.
  double passes_up_to = 0;
  double fails_above = 0;

  [[nodiscard]] double change() const { return (now / usual) - 1; }
  [[nodiscard]] Judgement judgement() const;
};

// The recent runs of one machine. It judges the rows CASE/swapgate/p50 and request-to-frame/CASE/p50.
class RecentRuns {
 public:
  // The oldest first.
  void add(const Measurements& rows);
  // A case that fewer than `least_history` runs have is left out.
  [[nodiscard]] std::vector<LatencyChange> compare(const Measurements& rows) const;

  struct Case {
    std::string name;
    std::string row;
    std::vector<std::pair<std::string, double>> log_ratios;  // By the kind of reference.
  };
  [[nodiscard]] static std::vector<Case> cases_in(const Measurements& rows);

 private:
  [[nodiscard]] std::optional<LatencyChange> compare(const Case& now) const;

  // By case and reference, so that other modules' runs push none out.
  std::map<std::pair<std::string, std::string>, std::deque<double>> log_ratios_;
};

}  // namespace swapgate::reports
