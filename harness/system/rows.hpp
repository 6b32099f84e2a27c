// Tables whose rows have names.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "support/invariant.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

// A rule of a command that judges a user's own code.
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

// The row for an enumerator. Each must have one.
template <class Rows, class Row, class Key>
const Row& row_with(const Rows& rows, Key Row::* column, Key key) {
  const auto row = std::ranges::find(rows, key, column);
  invariant(row != std::ranges::end(rows), "each enumerator has its row");
  return *row;
}

}  // namespace swapgate::harness
