#pragma once

#include <vector>

#include "win32.hpp"

namespace swapgate::os {

// What take_passed_handle gives out. It is empty unless this process is a copy.
std::vector<NativeHandle>& passed_handles();

}  // namespace swapgate::os
