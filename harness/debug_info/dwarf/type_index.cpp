#include "debug_info/dwarf/type_index.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cctype>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr int type_nesting_limit = 500;

// With -g1 a function is described, but not its parameters or result, and so looks like `void f()`.
bool describes_types(const Die& entry) {
  if (entry.flag(DW_AT_type) || entry.flag(DW_AT_prototyped) || !TypeView{entry}.parameters().empty()) return true;
  const Die unit = entry.unit();
  for (const Die& child : unit) {
    if (child.tag() == DW_TAG_base_type) return true;
  }
  const std::string_view producer = unit.text(DW_AT_producer);
  return contains(producer, "clang version") ||
         (producer.starts_with("GNU") && contains(producer, " -g") && !contains(producer, " -g1"));
}

std::string file_name_of(const TypeView& type) { return Path(type.die.declared_at().file).filename(); }

}  // namespace

TypeIndex::TypeIndex(const DebugInfo& debug, std::unordered_set<std::string_view> wanted_symbols)
    : debug_(debug), wanted_symbols_(std::move(wanted_symbols)) {
  for (const Die& unit : debug.units()) add_children(unit, nullptr, 0);
}

void TypeIndex::add_children(const Die& parent, const Name* scope, int depth) {
  if (depth > type_nesting_limit) throw Unreadable("namespaces and classes are nested over 500 deep");
  const bool is_standard = scope != nullptr && scope->is_standard;
  for (const Die& child : parent) {
    switch (child.tag()) {
      case DW_TAG_namespace:
        add_children(child, &intern(scope, child.name().empty() ? "(anonymous namespace)" : child.name()), depth + 1);
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type: add_type(child, scope, depth); break;
      case DW_TAG_typedef:
        if (!is_standard) add_alias(child, intern(scope, child.name()));
        break;
      case DW_TAG_inheritance:
        if (!is_standard) inheritances_.emplace_back(parent, child);
        break;
      case DW_TAG_subprogram:
      case DW_TAG_variable:
        if (!is_standard) add_symbol(child);
        break;
      default: break;
    }
  }
}

void TypeIndex::add_type(const Die& type, const Name* scope, int depth) {
  if (const auto declared = entries_.find(type.own_link(DW_AT_specification).key()); declared != entries_.end()) {
    scope = declared->second->scope;
  }
  const std::string_view text = type.unstubbed().name();
  if (!text.empty()) {
    Name& name = intern(scope, text);
    entries_.emplace(type.key(), &name);
    if (!type.has(DW_AT_declaration) && !type.has(DW_AT_signature)) name.definitions.push_back(type);
    scope = &name;
  }
  if (type.tag() != DW_TAG_enumeration_type) add_children(type, scope, depth + 1);
}

void TypeIndex::add_alias(const Die& alias, Name& name) {
  name.aliases.push_back(alias);
  entries_.emplace(alias.key(), &name);
}

void TypeIndex::add_symbol(const Die& entry) {
  if (entry.has(DW_AT_declaration) || !entry.flag(DW_AT_external)) return;
  const std::string_view symbol = entry.symbol_name();
  if (!wanted_symbols_.contains(symbol)) return;
  // An optimized copy may lack parameters that the entry which it comes from has.
  const Die origin = entry.own_link(DW_AT_abstract_origin);
  symbols_.emplace(symbol, origin ? origin : entry);
}

TypeIndex::Name& TypeIndex::intern(const Name* scope, std::string_view text) {
  const auto [entry, is_new] = names_.try_emplace({scope, text});
  if (is_new) {
    const bool is_standard = scope != nullptr ? scope->is_standard : text == "std" || text.starts_with("__gnu_");
    entry->second = {scope, text, is_standard};
  }
  return entry->second;
}

const TypeIndex::Name* TypeIndex::name_of(const TypeView& type) const {
  const auto entry = entries_.find(type.die.name().empty() ? type.alias.key() : type.die.key());
  return entry != entries_.end() ? entry->second : nullptr;
}

std::string TypeIndex::qualified(const Name& name) {
  return name.scope != nullptr ? concat(qualified(*name.scope), "::", name.text) : std::string(name.text);
}

std::string TypeIndex::qualified_name(const TypeView& type) const {
  const Name* name = name_of(type);
  return name != nullptr ? qualified(*name) : type.spelling();
}

bool TypeIndex::is_standard(const TypeView& type) const {
  const Name* name = name_of(type);
  if (name == nullptr || name->scope == nullptr) return false;
  while (name->scope != nullptr) name = name->scope;
  return name->is_standard ||
         ((name->text == "core" || name->text == "alloc" || name->text == "hashbrown") && type.die.is_rust());
}

const std::vector<TypeView>& TypeIndex::distinct(const Name& name) {
  if (name.distinct) return *name.distinct;
  std::vector<TypeView> types;
  std::unordered_set<std::string> seen;
  for (const Die& entry : name.definitions.empty() ? name.aliases : name.definitions) {
    const TypeView type = TypeView::of(entry);
    if (type.is_only_declared()) continue;
    // The line tells apart namesakes in different C files.
    if (seen.insert(concat(entry.number(DW_AT_decl_line).value_or(0), layout_signature(type))).second) {
      types.push_back(type);
    }
    if (name.is_standard) break;
  }
  return name.distinct.emplace(std::move(types));
}

std::map<std::string, std::vector<TypeView>> TypeIndex::find(std::string_view name) const {
  for (const std::string_view prefix : {"struct ", "class ", "union ", "enum ", "::"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const std::string wanted = "::" + normal_type_name(name);
  std::map<std::string, std::vector<TypeView>> found;
  for (const auto& [key, each] : names_) {
    if (each.definitions.empty() && each.aliases.empty()) continue;
    if (!contains(name, each.text.substr(0, each.text.find('<')))) continue;
    const std::string full = normal_type_name(qualified(each));
    if (!("::" + full).ends_with(wanted)) continue;
    std::vector<TypeView>& types = found[full] = distinct(each);
    if (types.empty()) types = definitions_of(TypeView::of(each.aliases.front()));
  }
  if (auto exact = found.extract(wanted.substr(2))) return {{exact.key(), exact.mapped()}};
  return found;
}

std::vector<std::string> TypeIndex::own_type_names() const {
  std::set<std::string> names;
  for (const auto& [key, each] : names_) {
    if (each.is_standard || each.text.starts_with('_')) continue;
    if (!each.definitions.empty() || !each.aliases.empty()) names.emplace(each.text);
  }
  return {names.begin(), names.end()};
}

std::vector<TypeView> TypeIndex::definitions_of(const TypeView& type) const {
  const Name* name = name_of(type);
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
    for (const auto& [derived, entry] : inheritances_) derived_.emplace(name_of(TypeView::held_by(entry)), derived);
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

Die TypeIndex::definition_of(std::string_view symbol) const {
  const auto found = symbols_.find(symbol);
  return found != symbols_.end() && describes_types(found->second) ? found->second : Die();
}

std::string layout_signature(const TypeView& type) {
  std::string text = concat(" ", type.size().value_or(0));
  if (type.shape() == Shape::record) {
    for (const Slot& slot : slots_of(type)) {
      text += concat(" ", slot.name, "@", slot.bit_offset, ":", slot.bit_size, " ", slot.type.spelling());
    }
  } else if (type.shape() == Shape::enumeration) {
    for (const Die& each : type.die) text += concat(" ", each.name(), "=", each.number(DW_AT_const_value).value_or(0));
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
