// A type as its bytes have it: without typedefs and qualifiers.
#pragma once

#include <string>
#include <vector>

#include "debug_info/entry.hpp"

namespace swapgate::harness {

enum class Shape : std::uint8_t {
  nothing,
  number,
  enumeration,
  pointer,
  member_pointer,
  array,
  record,
  function,
};

// How the bits of a number are read.
enum class Encoding : std::uint8_t { with_sign, without_sign, truth, real, complex, decimal, other };

// How a function is handed an object of a class.
enum class Passing : std::uint8_t {
  by_value,
  by_reference,           // The class has a destructor or a copy constructor of its own, or a vtable.
  returned_by_reference,  // But passed by value, as Microsoft's ABI has it for most small classes.
  as_its_members,         // By reference if one of its members or bases is.
};

struct Slot;
struct Parameter;
struct TemplateArgument;

// One named value of an enumeration.
struct Enumerator {
  std::string_view name;
  std::uint64_t value = 0;
};

// A virtual function that a class declares.
struct VirtualFunction {
  static constexpr std::string_view destructor = "~";

  std::string_view symbol;         // Or `destructor`, which has several.
  std::uint64_t vtable_index = 0;  // That of a destructor only holds if no base has a virtual one.
  Entry declaration;
  bool is_index_certain = true;  // Clang's PDB for MinGW can leave it open.

  [[nodiscard]] bool is_destructor() const { return symbol == destructor; }
};

// A node of the graph of types. With no entry it is void.
struct TypeView {
  Entry entry;
  Entry alias;                // The last typedef on the way here, which names an unnamed type.
  std::size_t dimension = 0;  // How many of an array's are already indexed.

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool is_only_declared() const;
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  // 0 unless one is asked for.
  [[nodiscard]] std::uint64_t stated_alignment() const;
  [[nodiscard]] std::string_view own_name() const;
  // Roughly as the source has it.
  [[nodiscard]] std::string spelling() const;
  // What it points to, is an array of, or returns.
  [[nodiscard]] TypeView inner() const;

  // Of a number or an enumeration.
  [[nodiscard]] Encoding encoding() const;
  [[nodiscard]] std::vector<Enumerator> enumerators() const;
  // Of a pointer. One that is not, such as a reference, leads to a single object.
  [[nodiscard]] bool is_plain_pointer() const;
  // Of a member pointer: the class of the member.
  [[nodiscard]] TypeView owner() const;
  // Of an array. Nothing if it is flexible.
  [[nodiscard]] std::optional<std::uint64_t> count() const;
  // Of a record. The slots of unnamed members are among its own.
  [[nodiscard]] std::vector<Slot> slots() const;
  [[nodiscard]] bool has_vtable() const;
  // One of its own, that is not defaulted.
  [[nodiscard]] bool has_destructor() const;
  [[nodiscard]] Passing passing() const;
  [[nodiscard]] std::vector<VirtualFunction> virtual_functions() const;
  [[nodiscard]] std::vector<TemplateArgument> template_arguments() const;
  // Of a function.
  [[nodiscard]] std::vector<Parameter> parameters() const;
};

// One parameter of a function, or its closing "...".
struct Parameter {
  std::string_view name;
  TypeView type;
  bool is_ellipsis = false;
  bool is_implicit = false;  // As `this` is.
};

// A type or a value that a template was given.
struct TemplateArgument {
  TypeView type;
  bool is_value = false;
  std::optional<std::uint64_t> value;
};

inline constexpr std::string_view vtable_slot_name = "(vtable)";
inline constexpr std::string_view virtual_bases_slot_name = "(table of virtual bases)";  // Of Microsoft's ABI.
// A virtual base has no fixed offset. It gets this one plus its rank among the virtual bases.
inline constexpr std::uint64_t first_virtual_base_offset = std::uint64_t{1} << 60U;

// A member or a base, at its place in a record.
struct Slot {
  std::string name;
  std::string path;  // From the record, as in ".position.x". A base adds nothing to it.
  std::uint64_t bit_offset = 0;
  std::uint64_t bit_size = 0;  // Of a bit-field.
  TypeView type;
  Entry declaration;
  bool is_alternative = false;  // Of a union, or of a Rust enum.
  bool is_variant = false;      // Of a Rust enum.
  std::optional<std::uint64_t> discriminant;
  bool is_base = false;
  bool is_virtual_base = false;

  [[nodiscard]] bool is_vtable_pointer() const { return name == vtable_slot_name; }
};

}  // namespace swapgate::harness
