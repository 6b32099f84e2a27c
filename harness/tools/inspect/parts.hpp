// The parts of an inspection, each in a file of its own.
#pragma once

#include "tools/inspect/authorship.hpp"
#include "tools/inspect/link_map.hpp"

namespace swapgate::harness {

// What the parts share.
struct Inspection {
  const InspectionRequest& request;
  const Inspected& module;
  const LibraryFile* host;  // Null if none is given.
  const LinkMap& map;
  const Authorship& authors;
  Review& review;

  // "the module", or a library's name.
  [[nodiscard]] std::string name_of(const LinkMap::Library& loaded) const;
  // Of the result that has the findings about it.
  [[nodiscard]] std::string id_of(const LinkMap::Library& loaded) const;
  // Whether it is loaded for the module's sake.
  [[nodiscard]] bool is_dependency(const LinkMap::Library& loaded) const;
  // Where the module defines one of its exports.
  [[nodiscard]] reports::SourceLine line_of(const DynamicSymbol& symbol) const;
  // The host and the libraries around the module, other than the system's.
  [[nodiscard]] std::vector<const LinkMap::Library*> neighbours() const;
};

void check_linking(const Inspection& inspection);
void check_loader_demands(const Inspection& inspection);
void check_entries(const Inspection& inspection);
void check_unloading(const Inspection& inspection);
void check_shadowing(const Inspection& inspection);
void check_host_core(const Inspection& inspection);
void check_hazards(const Inspection& inspection);
void check_float_modes(const Inspection& inspection);
void check_statics(const Inspection& inspection);
void check_shared_types(const Inspection& inspection);
// With no old library, `old` is the module itself.
void check_types(const Inspected& old, const Inspected& module, const InspectionRequest& request,
                 const Authorship& authors, Review& review);

// Whether a constructor of the image is the compiler's start-up code for -ffast-math.
bool sets_fast_math(const LibraryFile& file, std::uint64_t constructor);

}  // namespace swapgate::harness
