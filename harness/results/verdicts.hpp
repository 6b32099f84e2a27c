#pragma once

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// Gathers what is known of one result, for every command, and decides its verdict. Only evidence makes a pass.
class Verdicts {
 public:
  void checked(std::string_view rule) { result_.checked.emplace(rule); }
  void add(reports::Finding finding);
  // Something that was asked for could not be seen or made to happen. The first reason is kept.
  void unknown(const std::string& reason);
  void tally(const std::string& name) { ++result_.tallies[name]; }

  [[nodiscard]] reports::CaseResult result(std::string id) const;

 private:
  reports::CaseResult result_;
};

}  // namespace swapgate::harness
