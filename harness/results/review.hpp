// Gathers what a command finds in a user's own code. Each result is about one thing, such as a symbol or a field, so
// that a baseline which accepts one finding does not accept the next.
#pragma once

#include <map>
#include <set>

#include "swapgate/reports/results.hpp"
#include "system/rows.hpp"

namespace swapgate::harness {

class Review {
 public:
  Review(std::string subject, std::span<const RuleText> rules) : subject_(std::move(subject)), rules_(rules) {}

  // There is evidence that these hold, except where a finding says otherwise.
  void checked(std::initializer_list<std::string_view> rules);
  // The first finding with a cause gives that its summary, unless it brings one.
  void add(const std::string& id, reports::Finding finding);
  void error(const std::string& id, reports::Finding finding);
  void warn(const std::string& id, reports::Finding finding);
  void note(const std::string& id, reports::Finding finding);
  // Something that was asked for could not be checked, so there is no pass.
  void unchecked(const std::string& id, const std::string& reason);

  // Lets a later step read or change each finding.
  void revise(const std::function<void(reports::Finding&)>& change);

  [[nodiscard]] bool has_errors() const;
  [[nodiscard]] bool has_result(const std::string& id) const { return things_.contains(id); }
  [[nodiscard]] bool has_gap(const std::string& id) const { return gaps_.contains(id); }
  // `strict` makes errors of the warnings.
  [[nodiscard]] reports::RunResults results(bool strict = false) const;

 private:
  struct Thing {
    std::string id;
    std::vector<reports::Finding> findings;
  };

  std::string subject_;
  std::span<const RuleText> rules_;
  std::set<std::string> checked_;
  std::map<std::string, Thing> things_;  // By id in lower case, as a baseline has it.
  std::map<std::string, std::string> gaps_;
  std::map<std::string, std::string> summaries_;  // By cause.
};

// "a, b, c and 7 more"
std::string some_of(const std::set<std::string>& names);

}  // namespace swapgate::harness
