#pragma once

#include "debug_info/type_index.hpp"
#include "tools/inspect/authorship.hpp"

namespace swapgate::harness {

// Tells the user's own types from those of third-party libraries, also where the debug info only declares them.
class TypeOwners {
 public:
  TypeOwners(const TypeIndex& index, const Authorship& authors) : index_(index), authors_(authors) {}

  // Empty for a type of the user's, and for a library's template that is given one.
  [[nodiscard]] std::string library_of(const TypeView& type) const;
  // By normal name. A template is its author's, whatever it is given.
  [[nodiscard]] std::string library_named(const std::string& name) const;
  // The records and enumerations that the user's own files define, by normal name.
  [[nodiscard]] std::map<std::string, TypeView> own_definitions() const;
  // The user's classes that no unit defines.
  [[nodiscard]] std::set<std::string> own_declarations() const;

 private:
  [[nodiscard]] const std::map<std::string, std::string>& clues() const;

  const TypeIndex& index_;
  const Authorship& authors_;
  // The library of each type that a library's record points to, and of each namespace, as "entt::".
  mutable std::optional<std::map<std::string, std::string>> clues_;
};

}  // namespace swapgate::harness
