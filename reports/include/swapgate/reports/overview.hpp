// What a person reads first, in every format: what holds, the causes, and what was not judged.
#pragma once

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

// The findings that have one cause. It points into the results.
struct RankedCause {
  std::string id;
  std::string summary;
  std::string cure;
  Harm harm = Harm::leak;
  bool blocks = false;        // One of its findings is an error.
  bool is_excused = false;    // All of its findings are.
  bool is_diagnosed = false;  // Otherwise it only gathers the findings of one rule.
  std::set<std::string> rules;
  std::set<std::string> results;
  const CaseResult* example = nullptr;
  std::string message;  // Of the example's finding.

  // "survives, 14 scenarios"
  [[nodiscard]] std::string extent() const;
};

// Those that block come first, and among them the most harmful.
std::vector<RankedCause> rank_causes(const RunResults& results);

// Tool errors, or things that could not be checked, which have one reason. It points into the results.
struct Trouble {
  const CaseResult* example = nullptr;
  std::size_t count = 0;

  // "not checked, 3 times, as in"
  [[nodiscard]] std::string heading() const;
};
std::vector<Trouble> troubles_in(const RunResults& results);

// Whether the game survived, and all that is wrong is something left behind.
bool only_leaks(const CaseResult& result);
// What holds, what is broken or excused, and what could not be observed.
std::vector<std::string> overview_lines(const RunResults& results);
// A line for each thing that the subject could offer to have more scenarios judged.
std::vector<std::string> unlock_lines(const RunResults& results);

}  // namespace swapgate::reports
