// Reads the PDB of a Windows image.
#pragma once

#include "debug_info/coff/loaded_image.hpp"
#include "debug_info/reader.hpp"

namespace swapgate::harness::pdb {

// The image must name a PDB. Fails with why none can be had, and the cure.
tl::expected<std::unique_ptr<DebugReader>, std::string> open_reader(const coff::LoadedImage& image);

}  // namespace swapgate::harness::pdb
