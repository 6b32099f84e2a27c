// Reads the symbols and the DWARF of an ELF file, or the DWARF of a file of another format.
#pragma once

#include "debug_info/reader.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::dwarf {

// Also finds a separate debug file, and the .dwo files of split DWARF. What is missing is told by `gap`.
std::unique_ptr<DebugReader> open_reader(const Path& library);

// A file that is not ELF, with what its own reader has found in it.
struct ForeignFile {
  MappedFile file;
  std::vector<DebugSection> sections;
  DefinedSymbols symbols;  // Their names must last as long as the reader, as those in the file's bytes do.
  bool has_only_function_symbols = false;  // Then its variables are those that the DWARF describes.
};

std::unique_ptr<DebugReader> open_reader(const Path& library, ForeignFile foreign);

}  // namespace swapgate::harness::dwarf
