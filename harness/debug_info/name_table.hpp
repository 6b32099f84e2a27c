#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "debug_info/entry.hpp"

namespace swapgate::harness {

// The name of a namespace or a type within its scope, with each entry that bears it.
struct ScopedName {
  const ScopedName* scope = nullptr;
  std::string_view text;
  bool is_standard = false;  // It is, or is inside, a namespace of the C++ standard library.
  std::vector<Entry> definitions;
  std::vector<Entry> aliases;
  std::vector<Entry> declarations;  // Not kept for the standard library.
};

// That a class derives from another.
struct Inheritance {
  Entry derived;
  Entry base;  // Its type is the base class.
};

// The names in one library's debug info. A reader fills it, and TypeIndex searches it.
class NameTable {
 public:
  using Key = std::pair<const ScopedName*, std::string_view>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::hash<const ScopedName*>()(key.first) ^ std::hash<std::string_view>()(key.second);
    }
  };

  explicit NameTable(std::unordered_set<std::string_view> wanted_symbols)
      : wanted_symbols_(std::move(wanted_symbols)) {}

  // Makes it if it is new. A null scope is the global one.
  ScopedName& name_in(const ScopedName* scope, std::string_view text);
  void set_name(const Entry& entry, const ScopedName& name) { entries_.emplace(entry.key(), &name); }
  void add_inheritance(const Inheritance& inheritance) { inheritances_.push_back(inheritance); }
  [[nodiscard]] bool wants(std::string_view symbol) const { return wanted_symbols_.contains(symbol); }
  void add_symbol(std::string_view symbol, const Entry& definition) { symbols_.emplace(symbol, definition); }
  void add_declaration(std::string_view symbol, const Entry& declaration) { declared_.emplace(symbol, declaration); }

  [[nodiscard]] const std::unordered_map<Key, ScopedName, KeyHash>& names() const { return names_; }
  [[nodiscard]] const std::vector<Inheritance>& inheritances() const { return inheritances_; }
  // Null if it has none.
  [[nodiscard]] const ScopedName* name_of(const Entry& entry) const;
  [[nodiscard]] Entry definition_of(std::string_view symbol) const;
  [[nodiscard]] const std::map<std::string_view, Entry>& declared_symbols() const { return declared_; }

 private:
  std::unordered_set<std::string_view> wanted_symbols_;
  std::unordered_map<Key, ScopedName, KeyHash> names_;
  std::unordered_map<const void*, const ScopedName*> entries_;
  std::unordered_map<std::string_view, Entry> symbols_;
  std::map<std::string_view, Entry> declared_;
  std::vector<Inheritance> inheritances_;
};

}  // namespace swapgate::harness
