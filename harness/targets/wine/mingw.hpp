#pragma once

#include <string>
#include <string_view>

namespace swapgate::harness {

// The name of MinGW's "gcc" or "g++" with POSIX threads. Debian has two kinds, and others have only that one.
std::string mingw_program(std::string_view compiler);

}  // namespace swapgate::harness
