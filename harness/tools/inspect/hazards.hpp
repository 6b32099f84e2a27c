#pragma once

#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

// Calls whose effect outlasts the image that made them.
struct Hazard {
  std::string_view rule;
  std::vector<std::string_view> calls;
  std::string_view deed;
  std::string_view risk;
  std::string_view cure;
  bool needs_static_buffer = false;    // The call is harmless unless it is given one.
  bool needs_lasting_library = false;  // It is harmless if the library that is called goes with the module.
  std::string_view only_with;          // It is harmless in a file that does not import this too.
  std::string_view undone_by;          // A module that imports this too is trusted to call it.
  bool (*is_risky_with)(std::optional<std::uint32_t> first_argument) = nullptr;  // If null, it is with any.

  // Whether the file's other imports leave it a risk.
  [[nodiscard]] bool may_apply_to(const LibraryFile& file) const;
};
std::span<const Hazard> hazards();

// A variable that is written after loading, and is not a compiler's or a standard library's.
bool is_own_static(const Inspected& module, const DefinedSymbol& variable);

}  // namespace swapgate::harness
