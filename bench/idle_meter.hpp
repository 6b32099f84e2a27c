#pragma once

#include <functional>

// Runs frames flat out, leaves their IdleCost in the file, and ends the process.
[[noreturn]] void count_idle_cost(const char* path, const std::function<void()>& frame);
