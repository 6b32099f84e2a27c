#pragma once

#include "oracle/rules.hpp"

namespace swapgate::harness {

std::span<const RuleText> trace_rules();

}  // namespace swapgate::harness
