// All that a PDB says about a program, on its way from LLVM's readers to the tables.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "debug_info/pdb/tables.hpp"

namespace swapgate::harness::pdb {

struct Part : PartFacts {
  std::string name;
  std::string signature;
  bool is_public = true;
  bool is_generated = false;  // By the compiler.
  bool has_stated_index = false;
  bool is_indirect = false;  // A virtual base of a base.
};

struct Type : TypeFacts {
  std::string name;
  std::string unique_name;  // Its mangled one, which a declaration shares with its definition.
  std::string file;
  std::vector<Part> parts;
  // A qualified type, a bit-field and a declaration that has a definition only stand for another type.
  std::optional<TypeId> stands_for;
  bool is_constant = false;
  bool is_volatile = false;
  bool is_rvalue_reference = false;
  std::string_view reference_qualifier;  // Of the pointer `this`: "&", "&&" or none.
  std::uint32_t bit_offset = 0;
  std::uint32_t bit_size = 0;
  bool is_union = false;
  bool has_special_functions = false;  // Some constructor or its destructor does something.

  [[nodiscard]] bool is_tagged() const { return shape == Shape::record || shape == Shape::enumeration; }
  // Under Microsoft's, each class has a unique name, which is decorated or is a hash.
  [[nodiscard]] bool has_gnu_abi() const { return !unique_name.starts_with(".?") && !unique_name.starts_with("??"); }
};

struct Symbol : SymbolFacts {
  std::string name;
  std::string file;
};

struct Program {
  std::vector<Type> types;  // By their index in the PDB. Those that the converter makes follow.
  std::vector<Symbol> symbols;
  std::vector<LineRow> lines;
  std::vector<std::string> files;
  std::set<std::string> folders;
  std::map<std::string, std::uint64_t> discriminants;  // Of Rust's enums, by the name of a constant.

  TypeId add(Type type);
  // What it stands for in the end.
  [[nodiscard]] TypeId plain(TypeId type) const;
  [[nodiscard]] const Type& operator[](TypeId type) const { return types[plain(type)]; }
  // Whether it, or each element of it, is const.
  [[nodiscard]] bool is_constant(TypeId type) const { return is_qualified(type, &Type::is_constant); }
  [[nodiscard]] bool is_qualified(TypeId type, bool Type::* qualifier) const;
};

// Says why on stderr, and ends the process.
[[noreturn]] void give_up(std::string_view reason);

// The built-in types have the first indices.
std::vector<Type> built_in_types();
// By its name in a template's arguments. Nothing if there is no such type.
std::optional<TypeId> built_in_named(std::string_view name);

// With an anonymous namespace as GCC writes it, and a Rust enum without its wrapper.
std::string plain_type_name(std::string name);
// Empty for what a compiler calls a type that has no name.
std::string_view own_name_of(const Type& type);
bool is_own_zig_source(std::string_view file);
std::string with_slashes(std::string_view path);

// The steps after reading, in their order.
void link_definitions(Program& program);
void complete_classes(Program& program);
void add_template_arguments(Program& program);
void adapt_zig_types(Program& program);
void write_tables(const Program& program);

}  // namespace swapgate::harness::pdb
