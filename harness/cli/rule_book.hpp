// The rules of all commands.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/rules.hpp"

namespace swapgate::harness {

struct RuleChapter {
  std::string_view title;
  std::span<const RuleText> rules;
};

std::vector<RuleChapter> rule_book();
std::vector<std::string> every_rule();
// What is true when each holds, by its name.
std::map<std::string, std::string> rule_meanings();

}  // namespace swapgate::harness
