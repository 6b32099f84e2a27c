#pragma once

#include "gate/scenario/scenario.hpp"
#include "subjects/engine/generations.hpp"

namespace swapgate::harness {

// A random history of files, for an unmodified engine. `alterations` are those that its library has room for.
Scenario random_deliveries(std::uint64_t seed, const std::vector<Alteration>& alterations);

}  // namespace swapgate::harness
