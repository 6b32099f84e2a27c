// Tables whose rows have names.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "system/tool_error.hpp"

namespace swapgate::harness {

struct RuleText {
  std::string_view name;
  std::string_view holds_when;
};

template <class Row>
std::vector<std::string> names_in(std::span<const Row> rows) {
  std::vector<std::string> names;
  for (const Row& row : rows) names.emplace_back(row.name);
  return names;
}

template <class Row>
const Row& row_named(std::span<const Row> rows, std::string_view name) {
  const auto row = std::ranges::find(rows, name, &Row::name);
  if (row == rows.end()) throw ToolError("'{}' is not in Swapgate's vocabulary", name);
  return *row;
}

}  // namespace swapgate::harness
