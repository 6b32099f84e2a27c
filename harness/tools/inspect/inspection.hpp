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
};

// What the parts of an inspection share.
struct Inspected {
  const LibraryFile& file;
  const DebugInfo& debug;
};

Review inspect(const InspectionRequest& request);

void check_linking(const Inspected& module, const LibraryFile* host, Review& review);
void check_entries(const Inspected& module, const std::vector<std::string>& entries, Review& review);
void check_hazards(const Inspected& module, Review& review);
void check_statics(const Inspected& module, Review& review);
// With no old library, `old` is the module itself.
void check_types(const Inspected& old, const Inspected& module, const InspectionRequest& request, Review& review);

}  // namespace swapgate::harness
