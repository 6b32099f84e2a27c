// What a person reads first, in every format: what holds, the causes, and what was not judged.
#pragma once

#include "swapgate/reports/cases.hpp"

namespace swapgate::reports {

// The result that stands for others of its kind.
struct Example {
  std::size_t index = 0;  // Among the results.
  std::string id;
  std::string preset;
  std::string replay;
};

// The findings that have one cause.
struct RankedCause {
  std::string id;
  std::string summary;
  std::string cure;
  Harm harm = Harm::leak;
  bool blocks = false;        // One of its findings is an error.
  bool is_excused = false;    // All of its findings are.
  bool is_diagnosed = false;  // Otherwise it only gathers the findings of one rule.
  bool is_of_scenarios = false;
  std::set<std::string> rules;
  std::set<std::string> results;
  Example example;
  std::string message;  // Of the example's finding.

  // "survives, 14 scenarios"
  [[nodiscard]] std::string extent() const;
};

// Those that block come first, and among them the most harmful.
std::vector<RankedCause> rank_causes(const Cases& cases);

// Tool errors, or things that could not be checked, which have one reason.
struct Trouble {
  bool is_error = false;
  std::string reason;
  Example example;
  std::size_t count = 0;

  // "not checked, 3 times, as in"
  [[nodiscard]] std::string heading() const;
};

// Some results, with what every format says of them as a whole.
struct Report {
  // The results must outlive it.
  explicit Report(const RunResults& results) : Report(results, results) {}
  // Here the cases of `run_head` are not read.
  Report(const RunResults& run_head, Cases all_cases);

  const RunResults& head;
  Cases cases;
  Census census;
  ExitCode exit_code;
  std::vector<std::string> overview;  // What holds, what is broken or excused, and what could not be observed.
  std::vector<RankedCause> causes;
  std::vector<Trouble> troubles;     // The errors come first.
  std::vector<std::string> unlocks;  // What the subject could offer to have more scenarios judged.
};

// Whether the game survived, and all that is wrong is something left behind.
bool only_leaks(const CaseResult& result);

}  // namespace swapgate::reports
