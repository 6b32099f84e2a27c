#pragma once

#include <string_view>

#include "store/steady_copy.hpp"

namespace swapgate {

// Keeps a debugger that looks at a library's copy away from the build's symbols, which it would lock. That may change
// the copy, which is yet to be written to `folder`. No other file in the store has `unique_name`.
Result<> make_symbols_private(const os::Path& original, SteadyCopy& copy, const os::Path& folder,
                              std::string_view unique_name);

}  // namespace swapgate
