// Finds the shared libraries that were built with a module, and theirs in turn.
#pragma once

#include "image/image.hpp"
#include "support/os/file.hpp"

namespace swapgate {

struct OwnLibrary {
  std::string name;  // By which it is asked for.
  os::Path path;
};

// Each comes after those that it needs. The system's own are left out.
Result<std::vector<OwnLibrary>> find_own_libraries(const os::Path& module, const ImageFacts& image);
// For that search, which has found `count` of them so far.
Result<ImageFacts> read_own_library(const std::string& name, const os::Path& path, std::size_t count);

}  // namespace swapgate
