// Reads 64-bit, little-endian ELF files.
#pragma once

#include "image/image.hpp"

namespace swapgate::elf {

// Whether the bytes begin as an ELF file does, as far as there are any.
bool recognizes(std::string_view bytes);
tl::expected<ImageFacts, Obstacle> examine(std::string_view bytes);

// For the type in a symbol's `st_info`.
SymbolKind symbol_kind(unsigned type);

}  // namespace swapgate::elf
