// The folder of compiled modules. Each entry is a folder, named by a digest.
#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// Where XDG says.
Path default_cache();
void note_use(const Path& entry);
// Removes the entries that were used longest ago, down to the limit, but none that a run may still be using.
void trim_cache(const Path& entries, std::uint64_t limit_bytes = std::uint64_t{512} << 20U);

}  // namespace swapgate::harness
