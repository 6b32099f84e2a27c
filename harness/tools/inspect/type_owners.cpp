#include "tools/inspect/type_owners.hpp"

#include "system/text.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {
namespace {

// With its colons. Empty for the global one.
std::string outer_namespace(const std::string& name) {
  const std::size_t colons = without_arguments(name).find("::");
  return colons == std::string::npos || name.starts_with('(') ? "" : name.substr(0, colons + 2);
}

// What is left of a type without its pointers and arrays.
TypeView target_of(TypeView type) {
  constexpr int levels_followed = 8;
  for (int level = 0; level < levels_followed; ++level) {
    if (type.shape() == Shape::pointer || type.shape() == Shape::array) type = type.inner();
  }
  return type;
}

}  // namespace

const std::map<std::string, std::string>& TypeOwners::clues() const {
  if (clues_) return *clues_;
  std::map<std::string, std::string> found;
  for (const auto& [name, copies] : index_.named_types()) {
    const TypeView& type = copies.front();
    const std::string& library = authors_.library_of(type.entry);
    if (library.empty() || type.is_only_declared()) continue;
    if (!outer_namespace(name).empty()) found.emplace(outer_namespace(name), library);
    if (contains(name, "<") || type.shape() != Shape::record) continue;
    for (const Slot& slot : type.slots()) {
      const TypeView target = target_of(slot.type);
      if (target.is_only_declared()) found.emplace(normal_type_name(index_.qualified_name(target)), library);
    }
  }
  return clues_.emplace(std::move(found));
}

std::string TypeOwners::library_named(const std::string& name) const {
  const auto named = index_.named_types().find(name);
  if (named == index_.named_types().end()) return {};
  for (const TypeView& copy : named->second) {
    for (const Entry& entry : {copy.entry, copy.alias}) {
      if (!authors_.library_of(entry).empty()) return authors_.library_of(entry);
    }
    if (!copy.is_only_declared()) return {};
  }
  for (const std::string& key : {name, outer_namespace(name)}) {
    if (const auto clue = clues().find(key); clue != clues().end()) return clue->second;
  }
  return authors_.library_with_class(name);
}

std::string TypeOwners::library_of(const TypeView& type) const {
  const std::string name = normal_type_name(index_.qualified_name(type));
  std::string library = index_.is_standard(type) ? std::string(standard_library) : library_named(name);
  for (const std::string& word : split(name.substr(without_arguments(name).size()), "<>,*&()[] ")) {
    if (index_.named_types().contains(word) && library_named(word).empty()) return {};
  }
  return library;
}

std::map<std::string, TypeView> TypeOwners::own_definitions() const {
  std::map<std::string, TypeView> own;
  for (const auto& [name, copies] : index_.named_types()) {
    const TypeView& type = copies.front();
    if (type.is_only_declared() || is_runtime_name(name)) continue;
    const std::string file = type.entry.declared_at().file;
    if (!file.empty() && authors_.library_of(file).empty()) own.emplace(name, type);
  }
  return own;
}

std::set<std::string> TypeOwners::own_declarations() const {
  std::set<std::string> own;
  for (const auto& [name, copies] : index_.named_types()) {
    const TypeView& type = copies.front();
    if (!type.is_only_declared() || type.shape() != Shape::record) continue;
    const bool is_the_systems = name.starts_with('_') || is_runtime_name(name) || is_c_library_type(name);
    if (!is_the_systems && library_of(type).empty()) own.insert(name);
  }
  return own;
}

}  // namespace swapgate::harness
