#pragma once

#include <string>
#include <string_view>

#include "support/os/process.hpp"

namespace swapgate::harness {

// How a Windows process ended, in the words of the fault kinds. Linux sees only the low byte of its exit code, so
// what Wine has printed tells a crash from an exit.
std::string describe_windows_ending(const os::Exit& exit, std::string_view output);

}  // namespace swapgate::harness
