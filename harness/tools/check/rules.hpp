#pragma once

#include "system/rows.hpp"

namespace swapgate::harness {

std::span<const RuleText> check_rules();

}  // namespace swapgate::harness
