// Runs swapgate-pdb, the only program that links LLVM.
#pragma once

#include <map>
#include <span>

#include "debug_info/pdb/tables.hpp"
#include "image/image.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness::pdb {

// The tables of one PDB. Copies share them. A row that is not there throws Unreadable.
class Tables {
 public:
  explicit Tables(MappedFile file);

  [[nodiscard]] const TypeRow& type(TypeId id) const;
  [[nodiscard]] std::span<const PartRow> parts_of(const TypeRow& row) const;
  [[nodiscard]] std::string_view text(Range range) const;

  std::span<const TypeRow> types;
  std::span<const PartRow> parts;
  std::span<const SymbolRow> symbols;
  std::span<const LineRow> lines;
  std::span<const Range> files;
  std::span<const Range> folders;

 private:
  MappedFile file_;
  std::span<const char> letters_;
};

// Fails with what is wrong with the file, as in "is from another build". Throws ToolError if swapgate-pdb is not there.
tl::expected<Tables, std::string> convert(const Path& file, const PdbReference& wanted);

// Names as MSVC decorates them, each with its readable form. Empty if swapgate-pdb is not there.
std::map<std::string, std::string> demangle_all(const std::vector<std::string_view>& names);

}  // namespace swapgate::harness::pdb
