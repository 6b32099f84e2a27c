#include "debug_info/type_index.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "debug_info/reader.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

std::string file_name_of(const TypeView& type) { return Path(type.entry.declared_at().file).filename(); }

// "State" for Zig's "game.State".
std::string_view plain_name_of(const ScopedName& name) {
  const bool is_zig = !name.definitions.empty() && name.definitions.front().is_zig();
  return is_zig && !name.text.ends_with(')') ? name.text.substr(name.text.rfind('.') + 1) : name.text;
}

// The records and enumerations that bear a name, also by a typedef if they have no other.
std::vector<TypeView> copies_named(const ScopedName& name) {
  std::vector<TypeView> types;
  for (const Entry& entry : name.definitions.empty() ? name.declarations : name.definitions) types.push_back({entry});
  for (const Entry& alias : name.aliases) {
    const TypeView type = alias.type();
    const bool is_unnamed = type.entry.name().empty() && type.alias.key() == alias.key();
    if (is_unnamed && (type.shape() == Shape::record || type.shape() == Shape::enumeration)) types.push_back(type);
  }
  return types;
}

}  // namespace

TypeIndex::TypeIndex(const DebugInfo& debug, std::unordered_set<std::string_view> wanted_symbols)
    : debug_(debug), table_(std::move(wanted_symbols)) {
  debug.read_names(table_);
}

const ScopedName* TypeIndex::name_of(const TypeView& type) const {
  return table_.name_of(type.entry.name().empty() ? type.alias : type.entry);
}

std::string TypeIndex::qualified(const ScopedName& name) {
  return name.scope != nullptr ? concat(qualified(*name.scope), "::", name.text) : std::string(name.text);
}

std::string TypeIndex::qualified_name(const TypeView& type) const {
  const ScopedName* name = name_of(type);
  return name != nullptr ? qualified(*name) : type.spelling();
}

bool TypeIndex::is_standard(const TypeView& type) const {
  const ScopedName* name = name_of(type);
  if (name == nullptr) return false;
  if (name->scope == nullptr) return name->is_standard && type.entry.is_zig();
  while (name->scope != nullptr) name = name->scope;
  return name->is_standard ||
         ((name->text == "core" || name->text == "alloc" || name->text == "hashbrown") && type.entry.is_rust());
}

const std::vector<TypeView>& TypeIndex::distinct(const ScopedName& name) const {
  if (const auto known = distinct_.find(&name); known != distinct_.end()) return known->second;
  std::vector<TypeView> types;
  std::unordered_set<std::string> seen;
  for (const Entry& entry : name.definitions.empty() ? name.aliases : name.definitions) {
    const TypeView type = entry.type();
    if (type.is_only_declared()) continue;
    // The line tells apart namesakes in different C files.
    if (seen.insert(concat(entry.line().value_or(0), layout_signature(type))).second) {
      types.push_back(type);
    }
    if (name.is_standard) break;
  }
  return distinct_.emplace(&name, std::move(types)).first->second;
}

std::map<std::string, std::vector<TypeView>> TypeIndex::find(std::string_view name) const {
  for (const std::string_view prefix : {"struct ", "class ", "union ", "enum ", "::"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const std::string wanted = "::" + normal_type_name(name);
  std::map<std::string, std::vector<TypeView>> found;
  for (const auto& [key, each] : table_.names()) {
    if (each.definitions.empty() && each.aliases.empty()) continue;
    // A Zig type has its file's name in front. The standard library has a State too, which nobody means.
    if (!each.is_standard && each.text.ends_with(concat(".", name))) found[std::string(each.text)] = distinct(each);
    if (!contains(name, each.text.substr(0, each.text.find('<')))) continue;
    const std::string full = normal_type_name(qualified(each));
    if (!("::" + full).ends_with(wanted)) continue;
    std::vector<TypeView>& types = found[full] = distinct(each);
    if (types.empty()) types = definitions_of(each.aliases.front().type());
  }
  if (auto exact = found.extract(wanted.substr(2))) return {{exact.key(), exact.mapped()}};
  return found;
}

std::vector<std::string> TypeIndex::own_type_names() const {
  std::set<std::string> names;
  for (const auto& [key, each] : table_.names()) {
    if (each.is_standard || each.text.starts_with('_')) continue;
    if (!each.definitions.empty() || !each.aliases.empty()) names.emplace(plain_name_of(each));
  }
  return {names.begin(), names.end()};
}

const std::map<std::string, std::vector<TypeView>>& TypeIndex::named_types() const {
  if (named_types_) return *named_types_;
  std::map<std::string, std::vector<TypeView>> named;
  for (const auto& [key, each] : table_.names()) {
    if (each.is_standard) continue;
    std::vector<TypeView> types = copies_named(each);
    if (!types.empty() && !is_standard(types.front())) named[normal_type_name(qualified(each))] = std::move(types);
  }
  // A typedef tells where a handle is declared.
  for (const auto& [key, each] : table_.names()) {
    if (each.is_standard || each.aliases.empty()) continue;
    const TypeView type = each.aliases.front().type();
    if (!type.is_only_declared()) continue;
    const auto handle = named.find(normal_type_name(qualified_name(type)));
    if (handle != named.end() && handle->second.front().is_only_declared()) handle->second.push_back(type);
  }
  return named_types_.emplace(std::move(named));
}

std::vector<TypeView> TypeIndex::definitions_of(const TypeView& type) const {
  const ScopedName* name = name_of(type);
  if (type.is_only_declared()) return name != nullptr ? distinct(*name) : std::vector<TypeView>();
  std::vector<TypeView> types{type};
  if (name == nullptr || distinct(*name).size() < 2) return types;
  for (const TypeView& other : distinct(*name)) {
    if (layout_signature(other) != layout_signature(type) && file_name_of(other) == file_name_of(type)) {
      types.push_back(other);
    }
  }
  return types;
}

std::map<std::string, TypeView> TypeIndex::derived_from(const TypeView& base) const {
  if (derived_.empty()) {
    for (const Inheritance& each : table_.inheritances()) derived_.emplace(name_of(each.base.type()), each.derived);
  }
  std::map<std::string, TypeView> types;
  if (name_of(base) == nullptr) return types;
  const auto [first, last] = derived_.equal_range(name_of(base));
  for (auto each = first; each != last; ++each) {
    const TypeView derived{each->second};
    types.emplace(normal_type_name(qualified_name(derived)), derived);
  }
  return types;
}

Entry TypeIndex::definition_of(std::string_view symbol) const {
  const Entry definition = table_.definition_of(symbol);
  if (!definition || !definition.reader->has_types(definition)) return {};
  return definition;
}

std::string layout_signature(const TypeView& type) {
  std::string text = concat(" ", type.size().value_or(0));
  if (type.shape() == Shape::record) {
    for (const Slot& slot : type.slots()) {
      text += concat(" ", slot.name, "@", slot.bit_offset, ":", slot.bit_size, " ", slot.type.spelling());
    }
  } else if (type.shape() == Shape::enumeration) {
    for (const Enumerator& each : type.enumerators()) text += concat(" ", each.name, "=", each.value);
  } else {
    text += type.spelling();
  }
  return text;
}

std::string normal_type_name(std::string_view name) {
  std::string text(name);
  for (const auto& [gcc, clang] : {std::pair{"long long unsigned int", "unsigned long long"},
                                   {"long unsigned int", "unsigned long"},
                                   {"short unsigned int", "unsigned short"},
                                   {"long int", "long"},
                                   {"short int", "short"},
                                   {" >", ">"},
                                   {" *", "*"},
                                   {" &", "&"},
                                   {" (", "("},
                                   {" [", "["},
                                   {", ", ","}}) {
    text = replace_all(std::move(text), gcc, clang);
  }
  // Clang gives numbers a suffix, as in 3UL.
  std::string plain;
  bool in_number = false;
  for (const char letter : text) {
    if (in_number && (letter == 'U' || letter == 'L')) continue;
    in_number = std::isdigit(static_cast<unsigned char>(letter)) != 0 &&
                (in_number || plain.ends_with('<') || plain.ends_with(','));
    plain += letter;
  }
  return plain;
}

}  // namespace swapgate::harness
