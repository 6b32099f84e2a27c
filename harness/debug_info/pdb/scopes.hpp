// A PDB has each name as one text, with its scopes and its template arguments.
#pragma once

#include <string_view>
#include <vector>

namespace swapgate::harness::pdb {

// Parts the text where the separator is outside all brackets and quotes.
inline std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter == '<' || letter == '(' || letter == '[' || letter == '`') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']' || letter == '\'') {
      depth -= depth > 0 ? 1 : 0;
    } else if (depth == 0 && index >= start && letter == separator.front() &&
               text.substr(index).starts_with(separator)) {
      pieces.push_back(text.substr(start, index - start));
      start = index + separator.size();
    }
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

// "map<a::b>" for "std::map<a::b>".
inline std::string_view without_scopes(std::string_view name) { return split_outside_brackets(name, "::").back(); }

}  // namespace swapgate::harness::pdb
