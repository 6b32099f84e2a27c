// Fails the Nth allocation or OS call of a process, on any thread.
#pragma once

#include <cstdint>

namespace swapgate::testing {

enum class Manner : std::uint8_t { once, from_then_on, kill };

enum class Points : std::uint8_t { all, os_calls };

// An OS call fails as on a full disk. `marker`, if given, is a file that is created when the failure strikes.
void arm(Manner failure, int nth, const char* marker = nullptr, Points which = Points::all);
// Returns whether it struck.
bool disarm();
// Allocations and OS calls so far.
long points_passed();

}  // namespace swapgate::testing
