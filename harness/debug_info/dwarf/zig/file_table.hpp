#pragma once

#include <vector>

#include "debug_info/dwarf/die.hpp"
#include "system/files.hpp"

namespace swapgate::harness::dwarf::zig {

// The source files of a unit, by the numbers that its entries use. Empty if the table cannot be read.
std::vector<Path> files_of(const Die& unit);

}  // namespace swapgate::harness::dwarf::zig
