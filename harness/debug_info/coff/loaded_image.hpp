#pragma once

#include "debug_info/symbol_names.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::coff {

// A PE file, as both of its kinds of debug info need it.
struct LoadedImage {
  Path path;
  MappedFile file;
  ImageFacts facts;

  // A function in a section of code, and otherwise a variable.
  [[nodiscard]] SymbolKind kind_at(std::uint64_t address) const;
  // Sorts the symbols, and lets each function that has no size reach to the next symbol.
  void measure_functions(std::vector<DefinedSymbol>& symbols) const;
};

// From there to the end of its section. Empty if the file has none for that address.
std::string_view bytes_at(std::string_view file, const ImageFacts& facts, std::uint64_t address);
// Where the jump at this address leads, or else the address. An incremental linker puts one before each function.
std::uint64_t past_jump(std::string_view file, const ImageFacts& facts, std::uint64_t address);

// The file in the folder that Windows would open by this name, whatever its case. It need not exist.
Path file_named(const Path& folder, const std::string& name);

}  // namespace swapgate::harness::coff
