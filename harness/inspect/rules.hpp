#pragma once

#include "oracle/rules.hpp"

namespace swapgate::harness {

std::span<const RuleText> inspection_rules();

}  // namespace swapgate::harness
