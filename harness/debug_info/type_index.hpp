#pragma once

#include <map>

#include "debug_info/debug_info.hpp"
#include "debug_info/name_table.hpp"

namespace swapgate::harness {

// The types and exports of one library by name. Each unit has its own copy of a type, or only declares it.
class TypeIndex {
 public:
  TypeIndex(const DebugInfo& debug, std::unordered_set<std::string_view> wanted_symbols);

  [[nodiscard]] const DebugInfo& debug() const { return debug_; }
  [[nodiscard]] std::string qualified_name(const TypeView& type) const;
  // Whether it is in a namespace of the C++ or the Rust standard library, or is one of Zig's own.
  [[nodiscard]] bool is_standard(const TypeView& type) const;

  // The types that a user may mean, with or without their namespaces, by qualified name.
  [[nodiscard]] std::map<std::string, std::vector<TypeView>> find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> own_type_names() const;
  // The records and enumerations outside the standard library, by normal name, with each unit's copy. One that no unit
  // defines has its declarations.
  [[nodiscard]] const std::map<std::string, std::vector<TypeView>>& named_types() const;
  // Equal for all copies of a type. Null if it has no name.
  [[nodiscard]] const void* identity_of(const TypeView& type) const { return name_of(type); }
  // The type itself unless it is only declared, and each differing copy of it. Units can disagree, as when one was
  // compiled with other macros.
  [[nodiscard]] std::vector<TypeView> definitions_of(const TypeView& type) const;
  [[nodiscard]] std::map<std::string, TypeView> derived_from(const TypeView& base) const;
  // The function or variable behind one of the wanted symbols, if its types are described.
  [[nodiscard]] Entry definition_of(std::string_view symbol) const;
  // Those of the wanted symbols that a unit declares with their types.
  [[nodiscard]] const std::map<std::string_view, Entry>& declared_symbols() const { return table_.declared_symbols(); }

 private:
  [[nodiscard]] const ScopedName* name_of(const TypeView& type) const;
  // One type for each different definition of the name.
  [[nodiscard]] const std::vector<TypeView>& distinct(const ScopedName& name) const;
  [[nodiscard]] static std::string qualified(const ScopedName& name);

  const DebugInfo& debug_;
  NameTable table_;
  mutable std::unordered_map<const ScopedName*, std::vector<TypeView>> distinct_;
  mutable std::optional<std::map<std::string, std::vector<TypeView>>> named_types_;
  mutable std::unordered_multimap<const ScopedName*, Entry> derived_;  // By their base.
};

// Equal for two records or enums that place the same names alike.
std::string layout_signature(const TypeView& type);
// One spelling for a type's name, which GCC and Clang write differently.
std::string normal_type_name(std::string_view name);

}  // namespace swapgate::harness
