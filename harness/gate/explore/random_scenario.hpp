#pragma once

#include <functional>

#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

// What a subject can be asked to do.
struct Abilities {
  std::set<std::string> verbs;
  std::set<std::string> features;
  std::function<bool(const Scenario&)> suits;  // Its design. If this is not given, all do.
};

// One seed gives one history, on any machine. Its generations differ in few compiled ways, so the cache has them.
Scenario random_scenario(std::uint64_t seed, const Abilities& abilities);

}  // namespace swapgate::harness
