#include "cli/rule_book.hpp"

#include "cli/edition.hpp"

namespace swapgate::harness {

std::vector<RuleChapter> rule_book() { return edition().rules; }

std::vector<std::string> every_rule() {
  std::vector<std::string> names;
  for (const RuleChapter& chapter : rule_book()) {
    for (const RuleText& rule : chapter.rules) names.emplace_back(rule.name);
  }
  return names;
}

std::map<std::string, std::string> rule_meanings() {
  std::map<std::string, std::string> meanings;
  for (const RuleChapter& chapter : rule_book()) {
    for (const RuleText& rule : chapter.rules) meanings.emplace(rule.name, rule.holds_when);
  }
  return meanings;
}

}  // namespace swapgate::harness
