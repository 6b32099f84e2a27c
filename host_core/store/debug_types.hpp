// Reads from a module's debug info the types that C++ could describe only in part.
#pragma once

#include <string>

#include "store/debug_entries.hpp"
#include "support/os/file.hpp"

namespace swapgate {

// As encoded shapes, in the form of values::DebugTypes. It is empty if the file has no such type, or no debug info.
std::string read_debug_types(const os::Path& file);
// The same, for the reader of any format.
std::string encode_anchored_types(DebugEntries& entries);

}  // namespace swapgate
