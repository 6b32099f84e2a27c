#include "tools/check/line_filter.hpp"

#include <algorithm>
#include <regex>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

LineFilter make_line_filter(const std::vector<std::string>& patterns) {
  std::vector<std::regex> expressions;
  for (const std::string& pattern : patterns) {
    try {
      expressions.emplace_back(pattern);
    } catch (const std::regex_error& error) {
      throw ToolError("--ignore-lines {} is no regular expression: {}", quote(pattern), error.what());
    }
  }
  return [expressions](std::string_view line) {
    constexpr std::size_t matched_bytes = 2000;  // std::regex recurses for each byte.
    const std::string start(line.substr(0, std::min(line.size() - (line.ends_with('\r') ? 1 : 0), matched_bytes)));
    return std::ranges::any_of(expressions, [&](const std::regex& each) { return std::regex_search(start, each); });
  };
}

}  // namespace swapgate::harness
