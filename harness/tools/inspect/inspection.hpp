// Judges a library from its file. None of its code runs.
#pragma once

#include <set>

#include "debug_info/debug_info.hpp"
#include "results/review.hpp"
#include "tools/inspect/library_file.hpp"

namespace swapgate::harness {

// The arguments of `swapgate inspect`.
struct InspectionRequest {
  std::string module;
  std::string host;     // Optional.
  std::string against;  // Optional.
  std::vector<std::string> states;
  std::vector<std::string> entries;
  std::vector<std::string> opaque;
  std::vector<std::string> behind;  // Each is MEMBER=TYPE.
  std::vector<std::string> third_party;
  std::vector<std::string> own;
  std::string memory;    // "same", "copied" or "fresh". Optional.
  std::string restarts;  // A text that may declare restarts.
};

// What the parts of an inspection share.
struct Inspected {
  const LibraryFile& file;
  const DebugInfo& debug;
};

Review inspect(const InspectionRequest& request);

// By which baselines and declarations know a module: its file's name, without a version after ".so".
std::string module_name(const Path& module);

}  // namespace swapgate::harness
