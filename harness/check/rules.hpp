#pragma once

#include "oracle/rules.hpp"

namespace swapgate::harness {

std::span<const RuleText> check_rules();

}  // namespace swapgate::harness
