// Finds the debug info of a PE file: DWARF in the file itself, as GCC leaves it, or a PDB.
#pragma once

#include "debug_info/reader.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::coff {

// What only the toolchain's own start-up code has does not count as debug info.
std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file);

}  // namespace swapgate::harness::coff
