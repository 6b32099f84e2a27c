// Runs a program that knows nothing of Swapgate, and judges its loads and unloads.
#pragma once

#include "review/review.hpp"

namespace swapgate::harness {

Review trace(const std::vector<std::string>& command);

}  // namespace swapgate::harness
