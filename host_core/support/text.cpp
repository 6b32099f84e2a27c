#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <span>
#include <utility>

#include "swapgate/outcome.hpp"

namespace swapgate {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    start += pieces.emplace_back(text.substr(start, text.find_first_of(separators, start) - start)).size();
  }
  return pieces;
}

std::string_view take_word(std::string_view& text, char separator) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos; start = at + from.size()) {
    replaced.append(text, start, at - start).append(to);
  }
  return start == 0 ? std::move(text) : std::move(replaced.append(text, start));
}

std::string hexadecimal(std::uint64_t number) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, 16).ptr);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string suggest(std::string_view wrong, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  wrong = wrong.substr(0, 64);
  const auto distance = [&](const std::string& name) { return edit_distance(wrong, name); };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) <= 1 + (wrong.size() / 3)) return concat("; did you mean '", nearest, "'?");
  std::string text = "; expected one of: " + names.front();
  for (const std::string& name : std::span(names).subspan(1)) text += ", " + name;
  return text;
}

}  // namespace swapgate
