// What Swapgate reads and writes in a CMake build tree.
#pragma once

#include <map>

#include "support/attempt.hpp"
#include "support/os/file.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

// What a build reads.
struct Sources {
  std::vector<os::Path> folders;
  std::map<os::Path, os::FileStatus> files;
};

// Every C, C++, Rust and CMake file under the source folder, outside hidden folders and build trees.
Sources survey_sources(const BuildOptions& options);

}  // namespace swapgate

namespace swapgate::cmake_tree {

// Asks CMake's File API to describe the targets at the next configure.
Result<> place_query(const os::Path& tree);
Result<os::Path> find_artifact(const BuildOptions& options, const std::string& target);
// An object that was compiled while its source was edited is newer than the edit, and would never be compiled again.
void backdate_objects(const os::Path& tree, std::int64_t build_start_ns);

}  // namespace swapgate::cmake_tree
