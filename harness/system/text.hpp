#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "swapgate/text.hpp"

namespace swapgate::harness {

// For a shell.
std::string quote(std::string_view word);
std::string quote(const std::vector<std::string>& command);
// The `key=value` words of a text.
using Pairs = std::map<std::string, std::string, std::less<>>;
Pairs parse_pairs(std::string_view text);

std::optional<std::uint64_t> number_in(const Pairs& pairs, std::string_view key);

}  // namespace swapgate::harness
