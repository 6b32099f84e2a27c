// The sections that cr.h copies from one build to the next, and the statics in them.
#pragma once

#include "tools/inspect/authorship.hpp"

namespace swapgate::harness {

inline constexpr std::string_view marked_section = ".state";
inline constexpr std::string_view zeroed_section = ".bss";

// The addresses that are copied, by section: the variables marked CR_STATE and, in a guest of cr.h, the zeroed ones.
using CarriedRanges = std::map<std::string, os::AddressRange>;
CarriedRanges carried_ranges(const LibraryFile& file, const InspectionRequest& request);
bool is_copied(const CarriedRanges& ranges, std::uint64_t address);
// The sections among those that cr.h would look for in the wrong place.
std::set<std::string> misplaced_sections(const LibraryFile& file, const CarriedRanges& carried);
// How many bytes before .bss cr.h starts its copy of that.
std::uint64_t gap_before_zeros(const LibraryFile& file);

// The address of each guard, by the symbol of its variable.
using Guards = std::map<std::string, std::uint64_t, std::less<>>;
Guards guards_in(const DebugInfo& debug);
bool is_guard(std::string_view symbol);
// Nothing unless the variable is a function's static, which is constructed at its first use.
std::optional<std::uint64_t> guard_of_local(const DefinedSymbol& variable, const Guards& guards);

// A variable, a member that an optimiser has made a variable, or the guard by which C++ constructs a variable once.
struct PlacedStatic {
  std::string name;
  std::string whole;  // The name of the variable that it is, or is a piece or the guard of.
  const DefinedSymbol* symbol = nullptr;
  std::uint64_t offset = 0;  // In the copy.
  std::uint64_t size = 0;
  Entry declaration;
  TypeView type;  // Void if it has no debug info, or is not stored as its type would be.
  bool is_piece = false;
  bool is_guard = false;
};

// By offset.
std::vector<PlacedStatic> statics_in(const Inspected& build, const os::AddressRange& range);
bool is_left_out(const PlacedStatic& variable, const InspectionRequest& request);

}  // namespace swapgate::harness
