// What Swapgate reads and writes in a CMake build tree.
#pragma once

#include "support/attempt.hpp"
#include "support/os/file.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate::cmake_tree {

// Asks CMake's File API to describe the targets at the next configure.
Result<> place_query(const os::Path& tree);
// Fails too if the tree is not set up for the configuration.
Result<os::Path> find_artifact(const BuildOptions& options, const std::string& target);
// NAME=VALUE for each variable of the environment that `cmake --preset NAME -N` has shown.
std::vector<std::string> environment_in_preview(std::string_view preview);

}  // namespace swapgate::cmake_tree
