#include "tools/game/game.hpp"

#include <algorithm>

#include "targets/linux/sanitizer_reports.hpp"

namespace swapgate::harness {

std::string with_output(const std::string& failure, const Path& log) {
  constexpr std::size_t shown_bytes = 1000;
  std::string output = read_bytes(log);
  if (const auto reports = find_sanitizer_reports(output); !reports.empty()) return failure + "\n" + reports.front();
  output.erase(output.find_last_not_of('\n') + 1);
  output.erase(0, output.size() - std::min(output.size(), shown_bytes));
  return output.empty() ? failure : failure + "\nits last output:\n" + output;
}

}  // namespace swapgate::harness
