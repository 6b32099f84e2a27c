#pragma once

#include <map>

#include "swapgate/reports/results.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// Known failures, by scenario and rule. A tool error has no rule, so it can never be one.
class Baseline {
 public:
  static Baseline read(const Path& file);

  [[nodiscard]] std::set<std::string> known_in(const std::string& id) const;
  // The known failures that a scenario has shown to be gone.
  [[nodiscard]] std::set<std::string> fixed_in(const reports::CaseResult& result) const;
  // Takes over what a scenario broke, if it was judged.
  void update(const reports::CaseResult& result);
  void write(const Path& file) const;

 private:
  std::map<std::string, std::set<std::string>> known_;
};

}  // namespace swapgate::harness
