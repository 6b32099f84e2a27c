#pragma once

#include <string>

#include "support/os/file.hpp"

namespace swapgate {

// Keeps a debugger that looks at a library's copy away from the build's symbols, which it would lock. That may change
// the copy, whose `digest` then changes with it. No other file in the store has `unique_name`.
Result<> make_symbols_private(const os::Path& original, const os::Path& copy, std::string& digest,
                              std::string_view unique_name);

}  // namespace swapgate
