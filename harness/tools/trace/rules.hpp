#pragma once

#include "system/rows.hpp"

namespace swapgate::harness {

std::span<const RuleText> trace_rules();

}  // namespace swapgate::harness
