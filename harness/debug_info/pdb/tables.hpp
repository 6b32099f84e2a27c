// What the program swapgate-pdb makes of a PDB: a header, and then each table in the header's order. The two programs
// are built together, so the rows are plain structs.
#pragma once

#include <cstdint>

#include "debug_info/type_view.hpp"

namespace swapgate::harness::pdb {

// Differs whenever a row does.
inline constexpr std::uint64_t tables_version = 1;

enum class ConverterExit : std::uint8_t {
  done = 0,
  unreadable = 1,  // Its stderr says why.
  bad_usage = 2,
  other_build = 3,  // The GUID or the age is not the one that was asked for.
};

// Some rows of a table, or some of the letters that all texts are kept in.
struct Range {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// Of a row in the table of types.
using TypeId = std::uint32_t;
inline constexpr TypeId no_type = 0;

// What a type has, other than texts and parts.
struct TypeFacts {
  std::uint64_t size = 0;
  std::uint64_t count = 0;  // Of an array's elements, or 0.
  TypeId inner = no_type;
  TypeId owner = no_type;
  std::uint32_t line = 0;
  Shape shape = Shape::nothing;
  Encoding encoding = Encoding::other;
  Passing passing = Passing::by_value;
  bool is_known = false;  // If not, it is of a kind that the converter does not read.
  bool is_only_declared = false;
  bool is_plain_pointer = false;
  bool points_to_constant = false;
  bool has_vtable = false;
  bool has_destructor = false;
  bool is_rust = false;
  bool is_zig = false;
  bool is_standard = false;  // Of Zig, whose names have no scopes to tell by.
};

struct TypeRow {
  TypeFacts facts;
  Range name;      // With its scopes. Empty if it is not to be found by name.
  Range own_name;  // Empty if it is unnamed.
  Range file;
  Range parts;
};

enum class PartKind : std::uint8_t {
  member,
  variant,  // Of a Rust enum.
  base,
  virtual_base,
  enumerator,
  method,  // One that is not virtual. None is in the tables.
  virtual_function,
  type_argument,
  value_argument,
  parameter,
  implicit_parameter,
  ellipsis,
};

struct PartFacts {
  PartKind kind = PartKind::member;
  TypeId type = no_type;
  // An offset in bits, the rank of a virtual base, an entry of the vtable, or an enumerator's or an argument's value.
  std::uint64_t value = 0;
  std::optional<std::uint64_t> discriminant;
  std::uint32_t bit_size = 0;
  bool is_alternative = false;
  bool is_index_certain = true;
};

struct PartRow {
  PartFacts facts;
  Range name;
  Range signature;  // Of a virtual function. It tells overloads apart.
  TypeId holder = no_type;
};

enum class SymbolRole : std::uint8_t {
  function,
  variable,
  thread_variable,
  linker_name,  // As the linker knows a function or a variable. It has no type and no size.
  alias,        // A typedef. It has no address.
};

struct SymbolFacts {
  SymbolRole role = SymbolRole::function;
  TypeId type = no_type;      // Each function has one of its own, with the names of its parameters and its line.
  std::uint32_t address = 0;  // From the image's base.
  std::uint32_t size = 0;
  bool is_global = false;
  bool is_constant = false;
};

struct SymbolRow {
  SymbolFacts facts;
  Range name;
  Range file;  // For a variable, the one that was compiled. A PDB gives it no line.
};

// Sorted by address.
struct LineRow {
  std::uint32_t address = 0;
  std::uint32_t end = 0;  // Of the function's piece that it is in.
  std::uint32_t line = 0;
  std::uint32_t file = 0;  // In the table of files.
};

// The number of rows in each table.
struct TablesHeader {
  std::uint64_t version = tables_version;
  std::uint64_t types = 0;
  std::uint64_t parts = 0;
  std::uint64_t symbols = 0;
  std::uint64_t lines = 0;
  std::uint64_t files = 0;    // Each is a Range of letters,
  std::uint64_t folders = 0;  // as is each folder in which a compiler ran.
  std::uint64_t letters = 0;
};

}  // namespace swapgate::harness::pdb
