// The two formats of a DLL's debug info. libdw is not to be had on Windows, and dbghelp reads only one of them.
#pragma once

#include <memory>

#include "image/pe/file.hpp"
#include "store/debug_entries.hpp"

namespace swapgate {

// Each reads from bytes that must outlive it.

// Versions 2 to 5, as GCC and Clang leave them in the image. It has no unit if there is none.
std::unique_ptr<DebugEntries> open_dwarf(const pe::File& image);
// It has one unit, with the anchors alone. Null unless the file is this image's own PDB.
std::unique_ptr<DebugEntries> open_pdb(std::string_view pdb, const pe::File& image, const PdbReference& reference);

}  // namespace swapgate
