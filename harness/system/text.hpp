#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace swapgate::harness {

// For a shell.
std::string quote(std::string_view word);
std::string quote(const std::vector<std::string>& command);
// The `key=value` words of a text.
using Pairs = std::map<std::string, std::string, std::less<>>;
Pairs parse_pairs(std::string_view text);
std::string to_text(const Pairs& pairs);

std::optional<std::uint64_t> number_in(const Pairs& pairs, std::string_view key);
// The number that follows a label, as in the files of /proc. 0 if there is none.
std::uint64_t number_after(std::string_view text, std::string_view label, int base = 10);

}  // namespace swapgate::harness
