#pragma once

#include <map>

#include "swapgate/reports/results.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// Known failures, by scenario and rule. A tool error has no rule, so it can never be one.
class Baseline {
 public:
  // With no file, it is empty.
  static Baseline read(const Path& file, bool may_be_new);

  [[nodiscard]] std::vector<std::string> ids() const;
  [[nodiscard]] std::set<std::string> known_in(const std::string& id) const;
  // Points out the known failures that are gone, or else takes over what fails now and rewrites the file.
  void settle(reports::RunResults& results, const Path& file, bool updates);

  [[nodiscard]] std::string to_toml() const;

 private:
  [[nodiscard]] std::set<std::string> fixed_in(const reports::CaseResult& result) const;
  void update(const reports::CaseResult& result);
  void write(const Path& file) const;

  std::map<std::string, std::set<std::string>> known_;  // By id in lower case.
};

}  // namespace swapgate::harness
