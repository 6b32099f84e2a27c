// The things in this process that can point into a library, or that one may leave behind.
#pragma once

#include <set>

#include "support/os/memory.hpp"

namespace swapgate::os {

// Each as the system's own numbers, which it may use again.
Result<std::set<int>> live_threads();
std::set<int> live_thread_keys();
Result<std::set<int>> open_descriptors();
// What one of those descriptors refers to.
Result<std::string> describe_descriptor(int number);

// Whether a handler of signals or exceptions lies in the range.
bool has_handler_in(AddressRange range);

}  // namespace swapgate::os
