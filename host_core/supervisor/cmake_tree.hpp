// What Swapgate reads and writes in a CMake build tree.
#pragma once

#include "swapgate/os/file.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate::cmake_tree {

// Asks CMake's File API to describe the targets at the next configure.
Result<> place_query(const os::Path& tree);
Result<os::Path> find_artifact(const BuildOptions& options, const std::string& target);
// An object that was compiled while its source was edited is newer than the edit, and would never be compiled again.
void backdate_objects(const os::Path& tree, std::int64_t build_start_ns);

}  // namespace swapgate::cmake_tree
