#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// Empty pieces are left out.
std::vector<std::string> split(std::string_view text, std::string_view separators = " \t");
// Removes the first word and the space after it from `text`.
std::string_view take_word(std::string_view& text, char separator = ' ');
std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
// For a shell.
std::string quote(std::string_view word);
std::string quote(const std::vector<std::string>& command);
// "; did you mean 'x'?" for the nearest of the names, or a list of them if none is near.
std::string suggest(std::string_view wrong, const std::vector<std::string>& names);

// The `key=value` words of a text.
using Pairs = std::map<std::string, std::string, std::less<>>;
Pairs parse_pairs(std::string_view text);

template <class Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> number_in(const Pairs& pairs, std::string_view key);

}  // namespace swapgate::harness
