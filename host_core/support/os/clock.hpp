// The time of day, as exactly as the system knows it.
#pragma once

#include <cstdint>

namespace swapgate::os {

// Since 1970, like the times of files. It stands in for system_clock, which in MinGW 12 crashes before that runtime's
// constructors have run, and so in a copy of the engine.
std::int64_t precise_clock_ns();

}  // namespace swapgate::os
