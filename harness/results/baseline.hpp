#pragma once

#include <map>

#include "results/baseline_file.hpp"
#include "swapgate/reports/results.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

// What failed, and how, and what passed. Anything worse blocks. A tool error has no rule, so it can never be known.
class Baseline {
 public:
  // With no file it is empty. Only `rules` may be named in it. With a `module`, entries are recorded under its name,
  // as "game.so: ID", and excuse no other.
  Baseline(Path file, bool updates, std::vector<std::string> rules, std::string_view module = {});

  [[nodiscard]] bool updates() const { return updates_; }
  [[nodiscard]] std::vector<std::string> ids() const;
  [[nodiscard]] std::set<std::string> rules_known_in(const std::string& id) const;
  // Equal for baselines that judge alike.
  [[nodiscard]] std::string digest() const;

  // Excuses the findings that are known, and makes a gap of a skip that used to pass.
  void apply_to(reports::CaseResult& result) const;
  // Points out the known failures that are gone, or else records these results in the file.
  void settle(reports::RunResults& results, bool records_passes);

 private:
  // "RULE", which stands for any way of breaking it, or "RULE: CAUSE" with an optional ", SYMPTOM" and " xAMOUNT".
  struct Known {
    std::string rule;
    std::string what;
    std::uint64_t amount = 0;

    static Known of(const reports::Finding& finding);
    [[nodiscard]] bool is_like(const reports::Finding& finding) const;
    [[nodiscard]] std::string text() const;
  };

  BaselineFile read();
  [[nodiscard]] std::vector<Known> known_in(const std::string& id) const;
  void point_out_fixed(reports::CaseResult& result) const;
  void record(const reports::CaseResult& result, BaselineFile& file);
  void update(reports::RunResults& results, bool records_passes);

  Path file_;
  bool updates_;
  std::vector<std::string> rules_;
  std::string prefix_;                               // Of the module's own keys.
  std::map<std::string, std::vector<Known>> known_;  // By id in lower case.
  std::set<std::string> passed_;
};

}  // namespace swapgate::harness
