#include "system/text.hpp"

#include <algorithm>
#include <cctype>

namespace swapgate::harness {

std::string quote(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || contains("-_./=,:+", std::string(1, static_cast<char>(letter)));
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

std::string quote(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + quote(word);
  return line;
}

Pairs parse_pairs(std::string_view text) {
  Pairs pairs;
  while (!text.empty()) {
    std::string_view value = take_word(text);
    const std::string_view key = take_word(value, '=');
    if (!key.empty()) pairs.emplace(key, value);
  }
  return pairs;
}

std::string to_text(const Pairs& pairs) {
  std::string text;
  for (const auto& [key, value] : pairs) text.append(text.empty() ? "" : " ").append(key).append("=").append(value);
  return text;
}

std::uint64_t number_after(std::string_view text, std::string_view label, int base) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  const std::vector<std::string> words = split(text.substr(at + label.size(), 40), " \t\n");
  return words.empty() ? 0 : parse_number<std::uint64_t>(words.front(), base).value_or(0);
}

std::optional<std::uint64_t> number_in(const Pairs& pairs, std::string_view key) {
  const auto found = pairs.find(key);
  return found != pairs.end() ? parse_number<std::uint64_t>(found->second) : std::nullopt;
}

}  // namespace swapgate::harness
