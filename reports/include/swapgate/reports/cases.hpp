// Results one at a time. A merge has too many to hold in memory, so no report needs them all at once.
#pragma once

#include <array>
#include <utility>

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

// Goes through the same results in the same order, as often as it is asked.
class Cases {
 public:
  // The result is valid only during the call.
  using Visit = std::function<void(const CaseResult&)>;

  explicit Cases(std::function<void(const Visit&)> walk) : walk_(std::move(walk)) {}
  // The results must outlive it.
  Cases(const RunResults& results);  // Implicit, as a span is.

  void for_each(const Visit& visit) const { walk_(visit); }

 private:
  std::function<void(const Visit&)> walk_;
};

// The counts that decide the exit code.
struct Census {
  std::size_t total = 0;
  std::array<std::size_t, 4> by_verdict{};
  std::size_t unchecked = 0;  // Skips of what was asked for.
  std::size_t excused = 0;
  std::set<std::string> checked;   // The rules that any result checked,
  std::set<std::string> evidence;  // and those that one checked which was not skipped.

  static Census of(const Cases& cases);
  void add(const CaseResult& result);

  [[nodiscard]] std::size_t count(Verdict verdict) const { return by_verdict.at(static_cast<std::size_t>(verdict)); }
  // If there are any promises, only they count.
  [[nodiscard]] bool has_evidence(const std::set<std::string>& promises) const;
  [[nodiscard]] ExitCode exit_code(const std::set<std::string>& promises) const;
};

}  // namespace swapgate::reports
