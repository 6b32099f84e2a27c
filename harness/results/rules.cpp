#include "results/rules.hpp"

#include <ranges>

namespace swapgate::harness {

std::span<const RuleText> rule_texts() {
  static const std::vector<RuleText> texts = [] {
    const auto all = std::views::transform(rule_rows, &RuleRow::text);
    return std::vector<RuleText>(all.begin(), all.end());
  }();
  return texts;
}

std::string_view name_of(Rule rule) { return row_with(rule_rows, &RuleRow::rule, rule).text.name; }

Rule rule_named(std::string_view name) {
  const auto row = std::ranges::find(rule_rows, name, [](const RuleRow& each) { return each.text.name; });
  if (row == rule_rows.end()) throw ToolError("'{}' is no rule of the gate", name);
  return row->rule;
}

}  // namespace swapgate::harness
