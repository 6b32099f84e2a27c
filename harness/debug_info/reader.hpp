// What the reader of a debug format implements. Only this folder and the readers include it.
#pragma once

#include "debug_info/debug_info.hpp"

namespace swapgate::harness {

class NameTable;

// Answers the questions of Entry and TypeView, which say what each means. It is never asked about an empty entry.
// Each call may throw Unreadable.
class GraphReader {
 public:
  virtual ~GraphReader() = default;

  [[nodiscard]] virtual std::string_view name_of(const Entry& entry) const = 0;
  [[nodiscard]] virtual reports::SourceLine declared_at(const Entry& entry) const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> line_of(const Entry& entry) const = 0;
  [[nodiscard]] virtual bool is_rust(const Entry& entry) const = 0;
  [[nodiscard]] virtual bool is_zig() const { return false; }
  [[nodiscard]] virtual TypeView type_of(const Entry& entry) const = 0;
  [[nodiscard]] virtual bool is_constant(const Entry& entry) const = 0;
  // False for a function whose parameters and result the compiler was told to leave out.
  [[nodiscard]] virtual bool has_types(const Entry& entry) const = 0;

  [[nodiscard]] virtual Shape shape_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual bool is_only_declared(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> size_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::uint64_t stated_alignment_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual TypeView inner_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual Encoding encoding_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::vector<Enumerator> enumerators_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual bool is_plain_pointer(const TypeView& type) const = 0;
  [[nodiscard]] virtual TypeView owner_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> count_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::vector<Slot> slots_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual bool has_vtable(const TypeView& type) const = 0;
  [[nodiscard]] virtual bool has_destructor(const TypeView& type) const = 0;
  [[nodiscard]] virtual Passing passing_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::vector<VirtualFunction> virtual_functions_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::vector<TemplateArgument> template_arguments_of(const TypeView& type) const = 0;
  [[nodiscard]] virtual std::vector<Parameter> parameters_of(const TypeView& type) const = 0;
};

// The functions and variables that a library defines.
struct DefinedSymbols {
  std::vector<DefinedSymbol> at_addresses;  // In any order.
  std::vector<DefinedSymbol> thread_variables;
  bool is_stripped = true;
};

// The open debug info of one library. It answers the questions of DebugInfo, and owns all that it hands out.
class DebugReader {
 public:
  virtual ~DebugReader() = default;

  [[nodiscard]] virtual DefinedSymbols read_symbols() const = 0;
  [[nodiscard]] virtual bool has_entries() const = 0;
  [[nodiscard]] virtual std::uint64_t pointer_bytes() const { return 8; }
  [[nodiscard]] virtual const std::string& gap() const = 0;
  [[nodiscard]] virtual std::set<Path> build_folders() const = 0;
  [[nodiscard]] virtual std::vector<reports::SourceLine> lines_at(std::uint64_t address) const = 0;
  [[nodiscard]] virtual Entry declaration_of(const DefinedSymbol& variable) const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> offset_of_piece(const DefinedSymbol& /*variable*/) const {
    return {};
  }
  virtual void read_names(NameTable& names) const = 0;
};

}  // namespace swapgate::harness
