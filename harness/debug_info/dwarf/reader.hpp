// Reads the symbols and the DWARF of an ELF file.
#pragma once

#include "debug_info/reader.hpp"

namespace swapgate::harness::dwarf {

// Also finds a separate debug file, and the .dwo files of split DWARF. What is missing is told by `gap`.
std::unique_ptr<DebugReader> open_reader(const Path& library);

}  // namespace swapgate::harness::dwarf
