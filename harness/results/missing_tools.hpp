// A scenario that is skipped for what the machine lacks, and not for what the subject does.
#pragma once

#include <algorithm>

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// The need of such a skip starts with this.
inline constexpr std::string_view need_of_tools = "installing ";

inline bool is_for_want_of_tools(const reports::CaseResult& result) {
  return std::ranges::any_of(result.needs, [](const std::string& need) { return need.starts_with(need_of_tools); });
}

}  // namespace swapgate::harness
