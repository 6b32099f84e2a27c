#pragma once

#include <string>

#include "support/os/file.hpp"

namespace swapgate {

// Of 128 bits, as text.
std::string digest_of(std::string_view bytes);
Result<std::string> digest_of_file(const os::Path& file);

// Copies a file that somebody else may be writing, and fails if that changes meanwhile. Returns the digest of what it
// has read, which the copy is yet to be compared with.
Result<std::string> copy_steady(const os::Path& from, const os::Path& to);
// The same with that comparison, for a copy that nothing verifies later.
Result<> copy_and_read_back(const os::Path& from, const os::Path& to);

}  // namespace swapgate
