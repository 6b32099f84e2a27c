// Says what has leaked.
#pragma once

#include "gate/evidence/timeline.hpp"

namespace swapgate::harness {

// What there is more of afterwards.
Inventory gained(const Inventory& before, const Inventory& after);
// "3 of /dev/null, a.so and 7 more", the most frequent first.
std::string name_some(const Inventory& inventory);

}  // namespace swapgate::harness
