#include "debug_info/dwarf/names.hpp"

#include <dwarf.h>

#include "debug_info/dwarf/graph.hpp"

namespace swapgate::harness::dwarf {
namespace {

constexpr int type_nesting_limit = 500;

bool has_parameters(const Die& function) {
  for (const Die& child : function) {
    if (child.tag() == DW_TAG_formal_parameter) return true;
  }
  return false;
}

// Descends through namespaces and classes, and enters what it meets.
class NameCollector {
 public:
  explicit NameCollector(NameTable& names) : names_(names) {}

  void add_children(const Die& parent, const ScopedName* scope, int depth);

 private:
  void add_type(const Die& type, const ScopedName* scope, int depth);
  void add_alias(const Die& alias, ScopedName& name);
  void add_symbol(const Die& entry);

  NameTable& names_;
};

void NameCollector::add_children(const Die& parent, const ScopedName* scope, int depth) {
  if (depth > type_nesting_limit) throw Unreadable("namespaces and classes are nested over 500 deep");
  const bool is_standard = scope != nullptr && scope->is_standard;
  for (const Die& child : parent) {
    switch (child.tag()) {
      case DW_TAG_namespace:
        add_children(child, &names_.name_in(scope, child.name().empty() ? "(anonymous namespace)" : child.name()),
                     depth + 1);
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type: add_type(child, scope, depth); break;
      case DW_TAG_typedef:
        if (!is_standard) add_alias(child, names_.name_in(scope, child.name()));
        break;
      case DW_TAG_inheritance:
        if (!is_standard) names_.add_inheritance({.derived = entry_of(parent), .base = entry_of(child)});
        break;
      case DW_TAG_subprogram:
      case DW_TAG_variable:
        if (!is_standard) add_symbol(child);
        break;
      default: break;
    }
  }
}

void NameCollector::add_type(const Die& type, const ScopedName* scope, int depth) {
  if (const ScopedName* declared = names_.name_of(entry_of(type.own_link(DW_AT_specification)))) {
    scope = declared->scope;
  }
  const std::string_view text = type.unstubbed().name();
  if (!text.empty()) {
    ScopedName& name = names_.name_in(scope, text);
    names_.set_name(entry_of(type), name);
    if (!type.has(DW_AT_declaration) && !type.has(DW_AT_signature)) name.definitions.push_back(entry_of(type));
    if (type.has(DW_AT_declaration) && !type.has(DW_AT_signature) && !name.is_standard) {
      name.declarations.push_back(entry_of(type));
    }
    scope = &name;
  }
  if (type.tag() != DW_TAG_enumeration_type) add_children(type, scope, depth + 1);
}

void NameCollector::add_alias(const Die& alias, ScopedName& name) {
  name.aliases.push_back(entry_of(alias));
  names_.set_name(entry_of(alias), name);
}

void NameCollector::add_symbol(const Die& entry) {
  if (!entry.flag(DW_AT_external)) return;
  const std::string_view symbol = entry.symbol_name();
  if (!names_.wants(symbol)) return;
  if (entry.has(DW_AT_declaration)) {
    // GCC declares its built-in functions with no types, and C's `int f()` says nothing of the parameters.
    if (entry.tag() == DW_TAG_variable || entry.flag(DW_AT_prototyped) || has_parameters(entry)) {
      names_.add_declaration(symbol, entry_of(entry));
    }
    return;
  }
  // An optimized copy may lack parameters that the entry which it comes from has.
  const Die origin = entry.own_link(DW_AT_abstract_origin);
  names_.add_symbol(symbol, entry_of(origin ? origin : entry));
}

}  // namespace

void add_names(const Die& unit, NameTable& names) { NameCollector(names).add_children(unit, nullptr, 0); }

}  // namespace swapgate::harness::dwarf
