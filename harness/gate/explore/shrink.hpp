#pragma once

#include <functional>

#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

// Removes steps and details for as long as the scenario still fails. No single step of the result can go.
Scenario shrink(Scenario scenario, const std::function<bool(const Scenario&)>& still_fails);

}  // namespace swapgate::harness
