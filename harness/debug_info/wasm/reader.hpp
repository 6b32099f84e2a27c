// Finds the debug info of a WebAssembly file.
#pragma once

#include "debug_info/reader.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::wasm {

// Also finds the separate file that the section external_debug_info names.
std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file);

}  // namespace swapgate::harness::wasm
