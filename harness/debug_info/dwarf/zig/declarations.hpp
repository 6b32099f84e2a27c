// The names, files and lines of what a library's Zig units describe.
#pragma once

#include <unordered_map>

#include "debug_info/dwarf/die.hpp"
#include "debug_info/dwarf/zig/sources.hpp"

namespace swapgate::harness::dwarf::zig {

// Zig's LLVM back end calls its language C99, so the producer tells.
bool is_zig_unit(const Die& unit);

// The LLVM back end gives each type its full name, and no file. Zig's own gives most a short name, and a link to the
// type that they are declared in.
class Declarations {
 public:
  explicit Declarations(const std::vector<Die>& units);

  // Each with its full name.
  [[nodiscard]] const std::vector<Die>& types() const { return types_; }
  // By its full name. Empty if it is not described.
  [[nodiscard]] Die type_named(const std::string& name) const;
  // As the compiler spells it in other names, such as "game.State__struct_231".
  [[nodiscard]] static std::string full_name_of(const Die& type);
  // The same in each build, without such numbers, and with "std." in front of the standard library's.
  [[nodiscard]] const std::string& shown_name_of(const Die& type) const;
  // Whether the language makes it, as it does slices and optionals, or the standard library.
  [[nodiscard]] bool is_standard(const Die& type) const;

  // A field does not lead back to its type, so that must be told first.
  void note_field(const Die& field, const Die& type) const { owners_.emplace(field.raw()->addr, type); }
  [[nodiscard]] reports::SourceLine declared_at(const Die& entry) const;

 private:
  void add_types_in(const Die& scope);
  // Empty if it is not known.
  [[nodiscard]] const Path& file_of(const Die& entry) const;

  std::vector<Die> types_;
  std::unordered_map<std::string, Die> by_name_;
  std::unordered_map<const Dwarf_CU*, std::vector<Path>> file_tables_;
  Sources sources_;
  // By the address of the entry.
  mutable std::unordered_map<const void*, std::string> shown_names_;
  mutable std::unordered_map<const void*, Path> files_;
  mutable std::unordered_map<const void*, Die> owners_;
  mutable std::unordered_map<const void*, reports::SourceLine> lines_;
};

}  // namespace swapgate::harness::dwarf::zig
