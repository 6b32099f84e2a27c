// Makes a compiler's or a module's bytes fit to show.
#pragma once

#include <string>
#include <string_view>

namespace swapgate::reports {

// Valid UTF-8 with no control characters but newline and tab.
std::string printable(std::string_view bytes);
// The same, without the middle of what is longer than the limit.
std::string clipped(std::string_view bytes, std::size_t limit = 20'000);
// With the margin before each line but the first.
std::string continued(std::string_view text, std::string_view margin);

}  // namespace swapgate::reports
