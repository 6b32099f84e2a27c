// Finds the debug info of a PE file.
#pragma once

#include "debug_info/reader.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::coff {

std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file);

}  // namespace swapgate::harness::coff
