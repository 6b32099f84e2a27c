// The expressions of --ignore-lines.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace swapgate::harness {

// True for a line that is left out.
using LineFilter = std::function<bool(std::string_view line)>;

LineFilter make_line_filter(const std::vector<std::string>& patterns);

}  // namespace swapgate::harness
