// Words and numbers in text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate {

// Empty pieces are left out.
std::vector<std::string> split(std::string_view text, std::string_view separators = " \t");
// Removes the first word and the space after it from `text`.
std::string_view take_word(std::string_view& text, char separator = ' ');
std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
// Such as "0x1f".
std::string hexadecimal(std::uint64_t number);
bool contains(std::string_view text, std::string_view part);
// "; did you mean 'x'?" for the nearest of the names, or a list of them if none is near.
std::string suggest(std::string_view wrong, const std::vector<std::string>& names);

template <class Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace swapgate
