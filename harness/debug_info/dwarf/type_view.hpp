// A type as its bytes have it: without typedefs and qualifiers.
#pragma once

#include <string>
#include <vector>

#include "debug_info/dwarf/die.hpp"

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

struct TypeView {
  Die die;
  Die alias;                  // The last typedef on the way here, which names an unnamed type.
  std::size_t dimension = 0;  // How many of an array's are already indexed.

  static TypeView of(Die type);
  // The type of a member, variable, parameter or function's result.
  static TypeView held_by(const Die& holder) { return of(holder.type()); }

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool is_only_declared() const;
  // What it points to, is an array of, or returns.
  [[nodiscard]] TypeView inner() const;
  // Of an array. Nothing if it is flexible.
  [[nodiscard]] std::optional<std::uint64_t> count() const;
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  // 0 unless one is asked for.
  [[nodiscard]] std::uint64_t stated_alignment() const;
  [[nodiscard]] std::string_view own_name() const { return die.name().empty() ? alias.name() : die.name(); }
  // Roughly as the source has it.
  [[nodiscard]] std::string spelling() const;
  [[nodiscard]] std::vector<Die> parameters() const;
  [[nodiscard]] std::vector<Die> template_arguments() const;
};

// A member or a base, at its place in a record.
struct Slot {
  std::string name;
  std::string path;  // From the record, as in ".position.x". A base adds nothing to it.
  std::uint64_t bit_offset = 0;
  std::uint64_t bit_size = 0;  // Of a bit-field.
  TypeView type;
  Die declaration;
  bool is_alternative = false;  // Of a union, or of a Rust enum.
  bool is_variant = false;      // Of a Rust enum.
  std::optional<std::uint64_t> discriminant;
  bool is_base = false;
  bool is_virtual_base = false;  // Then its offset is only its rank among those.

  [[nodiscard]] bool is_vtable_pointer() const { return name == "(vtable)"; }
};

// Those of unnamed members are among them.
std::vector<Slot> slots_of(const TypeView& record);

}  // namespace swapgate::harness
