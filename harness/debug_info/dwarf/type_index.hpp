// The types and exports of one library by name. Each unit has its own copy of a type, or only declares it.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "debug_info/dwarf/debug_info.hpp"
#include "debug_info/dwarf/type_view.hpp"

namespace swapgate::harness {

class TypeIndex {
 public:
  TypeIndex(const DebugInfo& debug, std::unordered_set<std::string_view> wanted_symbols);

  [[nodiscard]] const DebugInfo& debug() const { return debug_; }
  [[nodiscard]] std::string qualified_name(const TypeView& type) const;
  // Whether it is in a namespace of the C++ or the Rust standard library.
  [[nodiscard]] bool is_standard(const TypeView& type) const;

  // The types that a user may mean, with or without their namespaces, by qualified name.
  [[nodiscard]] std::map<std::string, std::vector<TypeView>> find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> own_type_names() const;
  // The type itself unless it is only declared, and each differing copy of it. Units can disagree, as when one was
  // compiled with other macros.
  [[nodiscard]] std::vector<TypeView> definitions_of(const TypeView& type) const;
  [[nodiscard]] std::map<std::string, TypeView> derived_from(const TypeView& base) const;
  // The function or variable behind one of the wanted symbols, if its types are described.
  [[nodiscard]] Die definition_of(std::string_view symbol) const;

 private:
  struct Name {
    const Name* scope = nullptr;
    std::string_view text;
    bool is_standard = false;
    std::vector<Die> definitions;
    std::vector<Die> aliases;
    mutable std::optional<std::vector<TypeView>> distinct;
  };
  using NameKey = std::pair<const Name*, std::string_view>;
  struct KeyHash {
    std::size_t operator()(const NameKey& key) const {
      return std::hash<const Name*>()(key.first) ^ std::hash<std::string_view>()(key.second);
    }
  };

  void add_children(const Die& parent, const Name* scope, int depth);
  void add_type(const Die& type, const Name* scope, int depth);
  void add_alias(const Die& alias, Name& name);
  void add_symbol(const Die& entry);
  Name& intern(const Name* scope, std::string_view text);
  [[nodiscard]] const Name* name_of(const TypeView& type) const;
  [[nodiscard]] static const std::vector<TypeView>& distinct(const Name& name);
  [[nodiscard]] static std::string qualified(const Name& name);

  const DebugInfo& debug_;
  std::unordered_set<std::string_view> wanted_symbols_;
  std::unordered_map<NameKey, Name, KeyHash> names_;
  std::unordered_map<const void*, const Name*> entries_;
  std::unordered_map<std::string_view, Die> symbols_;
  std::vector<std::pair<Die, Die>> inheritances_;  // A class, and its entry for a base.
  mutable std::unordered_multimap<const Name*, Die> derived_;
};

// Equal for two records or enums that place the same names alike.
std::string layout_signature(const TypeView& type);
// One spelling for a type's name, which GCC and Clang write differently.
std::string normal_type_name(std::string_view name);

}  // namespace swapgate::harness
