// What a library's debug info says, in terms that know no format.
//
// DebugInfo opens it, and leads from addresses to symbols, lines and declarations. TypeIndex leads from names to types.
// From there, Entry and TypeView walk the graph. A format implements reader.hpp in a folder of its own.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "debug_info/symbol_names.hpp"
#include "debug_info/type_view.hpp"
#include "system/files.hpp"

namespace swapgate::harness {

class DebugReader;
class NameTable;

// A library's symbols and debug info, wherever they are kept. Addresses are those in the file.
class DebugInfo {
 public:
  explicit DebugInfo(const Path& library);
  ~DebugInfo();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] ImageFormat format() const { return format_; }
  // Functions and variables by address; the exported ones alone if it is stripped.
  [[nodiscard]] const std::vector<DefinedSymbol>& symbols() const { return symbols_; }
  [[nodiscard]] const std::vector<DefinedSymbol>& thread_variables() const { return thread_variables_; }
  [[nodiscard]] const DefinedSymbol* symbol_at(std::uint64_t address) const;
  [[nodiscard]] bool is_stripped() const { return is_stripped_; }

  // Whether there is more than the symbols.
  [[nodiscard]] bool has_entries() const;
  [[nodiscard]] std::uint64_t pointer_bytes() const;
  // Why some or all of the debug info is missing, with the cure. Empty if none is.
  [[nodiscard]] const std::string& gap() const;
  // The folders in which its sources were compiled.
  [[nodiscard]] std::set<Path> build_folders() const;
  // The line of an instruction, then that of each inlined call around it.
  [[nodiscard]] std::vector<reports::SourceLine> lines_at(std::uint64_t address) const;
  // Empty if it is not described.
  [[nodiscard]] Entry declaration_of(const DefinedSymbol& variable) const;
  // Where it lies in its declaration's type, if it is only what an optimiser has kept of that variable.
  [[nodiscard]] std::optional<std::uint64_t> offset_of_piece(const DefinedSymbol& variable) const;
  // Walks all of the debug info. TypeIndex is the way to look things up in the result.
  void read_names(NameTable& names) const;

 private:
  Path path_;
  ImageFormat format_;
  std::unique_ptr<DebugReader> reader_;
  std::vector<DefinedSymbol> symbols_;
  std::vector<DefinedSymbol> thread_variables_;
  bool is_stripped_ = true;
};

// The file is given relative to the working folder if it is inside that.
reports::SourceLine source_line_at(const Path& file, std::uint64_t line);

}  // namespace swapgate::harness
