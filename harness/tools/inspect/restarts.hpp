#pragma once

#include "results/review.hpp"

namespace swapgate::harness {

// Excuses the changes of layout and signature if a line of `declarations` says that just these need a restart.
// Otherwise their cure shows that line.
void settle_restart(const std::string& module, std::string_view declarations, Review& review);

}  // namespace swapgate::harness
