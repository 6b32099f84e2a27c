#pragma once

#include <string>

#include "support/os/file.hpp"

namespace swapgate {

// Of 128 bits, as text.
std::string digest_of(std::string_view bytes);
Result<std::string> digest_of_file(const os::Path& file);
// Copies a file that somebody else may be writing, and returns the bytes of the copy.
Result<std::string> copy_steady(const os::Path& from, const os::Path& to);

}  // namespace swapgate
