// Who calls what in a library's x86-64 code. It looks for the bytes of calls and of references, which in optimized and
// stripped code too is enough to name a line.
#pragma once

#include <unordered_map>

#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

struct Section {
  std::string_view name;
  os::AddressRange range;
  std::string_view bytes;  // Empty if the file has none.
  std::uint64_t flags = 0;
};
// Those that are loaded.
std::vector<Section> sections_of(const LibraryFile& file);

struct Site {
  std::string function;  // Empty if the library is stripped.
  reports::SourceLine source;

  auto operator<=>(const Site&) const = default;
};

class CodeMap {
 public:
  explicit CodeMap(const Inspected& module);

  // Where the module's own code calls a function, directly or through templates of the standard library. The function
  // is an import, or is linked in as atexit is.
  [[nodiscard]] std::vector<Site> own_calls_of(std::string_view symbol, int depth = 6) const;
  // The functions that one calls, and the variables whose addresses it takes.
  [[nodiscard]] std::vector<const DefinedSymbol*> references_in(const DefinedSymbol& function) const;

 private:
  void scan(const Section& section);
  [[nodiscard]] std::vector<std::uint64_t> calls_of(std::string_view symbol,
                                                    std::optional<std::uint64_t> address) const;

  const Inspected& module_;
  std::vector<Section> code_;
  std::unordered_map<std::uint64_t, std::uint64_t> slot_targets_;  // Of the module's own exports.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> calls_;     // Target or slot, and site; sorted.
  std::unordered_multimap<std::uint64_t, std::uint64_t> stubs_;    // By slot.
};

}  // namespace swapgate::harness
