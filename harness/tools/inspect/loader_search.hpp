// Where this machine's loader looks for a library. That depends on the distribution and the processor.
#pragma once

#include "system/files.hpp"

namespace swapgate::harness {

// With $ORIGIN, $LIB and $PLATFORM replaced.
std::string expand_tokens(std::string_view text, const Path& origin);
// The files that it tries in one folder, in order: those for this processor's levels first.
std::vector<Path> files_tried_in(const Path& folder, const std::string& name);
// Those in its cache, and then those in the system's folders.
std::vector<Path> system_files_named(const std::string& name);

}  // namespace swapgate::harness
