// Says what has leaked.
#pragma once

#include "gate/evidence/play.hpp"

namespace swapgate::harness {

inline constexpr std::size_t usual_resident_cap = 64;

// Whether the host has gained an image with at least every other one of the last third of its samples.
bool do_images_pile_up(const Play& play);
// What there is more of afterwards.
Inventory gained(const Inventory& before, const Inventory& after);
// "3 of /dev/null, a.so and 7 more", the most frequent first.
std::string name_some(const Inventory& inventory);
// Wine never unmaps a DLL whose imports it could not find, so nobody can delete that file.
std::size_t files_that_wine_keeps(const Evidence& evidence, const Play& play);

}  // namespace swapgate::harness
