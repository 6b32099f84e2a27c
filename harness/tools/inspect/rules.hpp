#pragma once

#include "system/rows.hpp"

namespace swapgate::harness {

std::span<const RuleText> inspection_rules();

}  // namespace swapgate::harness
