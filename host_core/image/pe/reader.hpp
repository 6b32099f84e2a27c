// Reads 64-bit PE files, which are Windows' DLLs and programs. It needs only the standard library.
#pragma once

#include "image/image.hpp"

namespace swapgate::pe {

// Whether the bytes begin as a PE file does, as far as there are any.
bool recognizes(std::string_view bytes);
// An import or an export that has only an ordinal is named as in "#12".
tl::expected<ImageFacts, Obstacle> examine(std::string_view bytes);

// Also of a separate debug file, which has the headers of the other sections but not their bytes.
std::vector<DebugSection> debug_sections_of(std::string_view bytes);

// An entry of the symbol table that GNU ld, and LLD for MinGW, leave in an image.
struct Symbol {
  std::string_view name;  // In the file's bytes.
  std::uint64_t address = 0;
  bool is_external = false;
  bool is_section = false;  // It only marks where one object file's part of a section starts.
};

// Empty if the file has no such table, or is damaged.
std::vector<Symbol> symbols_of(std::string_view bytes);

}  // namespace swapgate::pe
