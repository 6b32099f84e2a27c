// A library's symbols and DWARF, wherever they are kept. Addresses are those in the file.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "debug_info/dwarf/die.hpp"
#include "system/files.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace swapgate::harness {

struct DefinedSymbol {
  std::string_view name;
  std::uint64_t address = 0;  // For a thread's variable, its offset.
  std::uint64_t size = 0;
  int type = 0;
};

class DebugInfo {
 public:
  explicit DebugInfo(const Path& library);

  [[nodiscard]] const Path& path() const { return path_; }
  // Functions and variables by address; the exported ones alone if it is stripped.
  [[nodiscard]] const std::vector<DefinedSymbol>& symbols() const { return symbols_; }
  [[nodiscard]] const std::vector<DefinedSymbol>& thread_variables() const { return thread_variables_; }
  [[nodiscard]] const DefinedSymbol* symbol_at(std::uint64_t address) const;
  [[nodiscard]] bool is_stripped() const { return is_stripped_; }

  // Those that hold entries: for split DWARF, the ones in the .dwo files.
  [[nodiscard]] const std::vector<Die>& units() const { return units_; }
  // Why some or all of the DWARF is missing, with the cure. Empty if none is.
  [[nodiscard]] const std::string& gap() const { return gap_; }
  // The line of an instruction, then that of each inlined call around it.
  [[nodiscard]] std::vector<reports::SourceLine> lines_at(std::uint64_t address) const;
  [[nodiscard]] Die declaration_of(const DefinedSymbol& variable) const;

 private:
  void read_symbols(Dwfl_Module* image);
  void read_units(Dwarf* dwarf);
  void find_variables(const Die& scope, int depth) const;

  Path path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  std::vector<DefinedSymbol> symbols_;
  std::vector<DefinedSymbol> thread_variables_;
  std::uint64_t tls_start_ = 0;
  bool is_stripped_ = true;
  std::vector<Die> units_;
  std::string gap_;
  std::vector<std::pair<Die, Die>> code_units_;  // The one with the line table, and the one with the entries.
  mutable std::optional<std::map<std::pair<bool, std::uint64_t>, Die>> variables_;  // By "is a thread's" and address.
};

// For C++ and Rust.
std::string readable_name(std::string_view symbol);
// Without the number that GCC gives a local static, as in "seed.0".
std::string variable_name(const DefinedSymbol& variable);
// Whether a symbol's readable name, or a source file, belongs to a compiler's or a language's own runtime.
bool is_runtime_name(std::string_view name);
bool is_runtime_source(std::string_view file);

}  // namespace swapgate::harness
