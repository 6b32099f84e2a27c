// The type records of a PDB. The numbers are those of Microsoft's cvinfo.h.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/debug_entries.hpp"

namespace swapgate::codeview {

using TypeIndex = std::uint32_t;

// One type, as far as its layout goes. A modifier is the type that it modifies.
struct Type {
  Tag tag{};
  std::string_view name;
  std::string_view unique_name;
  std::uint64_t size = 0;  // An enum has that of its `inner`.
  NumberForm encoding{};
  TypeIndex inner = 0;
  TypeIndex fields = 0;
  bool is_declaration = false;
};

// A data member, a base, an enumerator, a destructor or the pointer to the virtual functions.
struct Field {
  Tag tag{};
  std::string_view name;
  TypeIndex type = 0;       // 0 for a virtual base, which has no fixed place.
  std::uint64_t value = 0;  // A member's offset.
  std::uint64_t first_bit = 0;
  std::uint64_t bits = 0;  // 0 unless it is a bit-field.
  bool is_artificial = false;
};

class Types {
 public:
  explicit Types(std::string records);
  Types(const Types&) = delete;
  Types& operator=(const Types&) = delete;

  // The definition, if the index is of a declaration and all definitions of that name are laid out alike.
  [[nodiscard]] std::optional<Type> find(TypeIndex index) const;
  [[nodiscard]] std::uint64_t size_of(TypeIndex index) const;
  // Nothing if the list has a record of an unknown kind, since that might hide a member.
  [[nodiscard]] std::optional<std::vector<Field>> fields_of(const Type& type) const;

 private:
  [[nodiscard]] std::string_view record(TypeIndex index) const;
  [[nodiscard]] std::optional<Type> read(TypeIndex index) const;
  [[nodiscard]] bool are_alike(const Type& one, const Type& other) const;
  void unwrap_bit_field(Field& field) const;

  std::string bytes_;
  std::vector<std::string_view> records_;
  std::multimap<std::string_view, TypeIndex> definitions_;
};

}  // namespace swapgate::codeview
