#include "debug_info/pdb/graph.hpp"

#include <functional>

#include "debug_info/pdb/scopes.hpp"

namespace swapgate::harness::pdb {
namespace {

// Null if the entry is a row of another table.
template <class Row>
const Row* row_in(std::span<const Row> table, const Entry& entry) {
  const std::less<const void*> is_before;
  const bool is_inside = !is_before(entry.record, table.data()) && is_before(entry.record, table.data() + table.size());
  return is_inside ? static_cast<const Row*>(entry.record) : nullptr;
}

}  // namespace

TypeView Graph::view_of(TypeId type) const {
  return type == no_type ? TypeView{} : TypeView{.entry = entry_of(tables_.type(type))};
}

const TypeRow* Graph::type_around(const Entry& entry) const {
  if (const PartRow* part = row_in(tables_.parts, entry)) return &tables_.type(part->holder);
  return row_in(tables_.types, entry);
}

const TypeRow& Graph::row_of(const TypeView& type) const {
  const TypeRow* row = row_in(tables_.types, type.entry);
  if (row == nullptr || !row->facts.is_known) throw Unreadable("the PDB has a kind of type that is not read");
  return *row;
}

std::string_view Graph::name_of(const Entry& entry) const {
  if (const TypeRow* type = row_in(tables_.types, entry)) return tables_.text(type->own_name);
  if (const PartRow* part = row_in(tables_.parts, entry)) return tables_.text(part->name);
  return without_scopes(tables_.text(row_in(tables_.symbols, entry)->name));
}

// A member has the line of its record, and a variable only a file.
reports::SourceLine Graph::declared_at(const Entry& entry) const {
  const TypeRow* type = type_around(entry);
  const std::string_view file = tables_.text(type != nullptr ? type->file : row_in(tables_.symbols, entry)->file);
  if (file.empty()) return {};
  return {.file = source_line_at(file, 1).file, .line = line_of(entry).value_or(0)};
}

std::optional<std::uint64_t> Graph::line_of(const Entry& entry) const {
  const TypeRow* type = type_around(entry);
  if (type == nullptr || type->facts.line == 0) return std::nullopt;
  return type->facts.line;
}

bool Graph::is_rust(const Entry& entry) const {
  const TypeRow* type = type_around(entry);
  return type != nullptr && type->facts.is_rust;
}

TypeView Graph::type_of(const Entry& entry) const {
  if (const PartRow* part = row_in(tables_.parts, entry)) return view_of(part->facts.type);
  const SymbolRow* symbol = row_in(tables_.symbols, entry);
  if (symbol == nullptr) return {.entry = entry};
  TypeView type = view_of(symbol->facts.type);
  if (symbol->facts.role == SymbolRole::alias) type.alias = entry;
  return type;
}

bool Graph::is_constant(const Entry& entry) const {
  if (const SymbolRow* symbol = row_in(tables_.symbols, entry)) return symbol->facts.is_constant;
  const TypeRow* type = row_in(tables_.types, entry);
  return type != nullptr && type->facts.points_to_constant;
}

Shape Graph::shape_of(const TypeView& type) const { return facts_of(type).shape; }

std::optional<std::uint64_t> Graph::size_of(const TypeView& type) const {
  const TypeFacts& facts = facts_of(type);
  if (facts.shape == Shape::function || (facts.is_only_declared && facts.size == 0)) return std::nullopt;
  return facts.size;
}

std::optional<std::uint64_t> Graph::count_of(const TypeView& type) const {
  if (facts_of(type).count == 0) return std::nullopt;
  return facts_of(type).count;
}

std::vector<Enumerator> Graph::enumerators_of(const TypeView& type) const {
  std::vector<Enumerator> enumerators;
  for (const PartRow& part : tables_.parts_of(row_of(type))) {
    if (part.facts.kind == PartKind::enumerator) enumerators.push_back({tables_.text(part.name), part.facts.value});
  }
  return enumerators;
}

std::vector<Slot> Graph::slots_of(const TypeView& type) const {
  std::vector<Slot> slots;
  for (const PartRow& part : tables_.parts_of(row_of(type))) {
    const PartFacts& facts = part.facts;
    Slot slot{.bit_offset = facts.value,
              .bit_size = facts.bit_size,
              .type = view_of(facts.type),
              .is_alternative = facts.is_alternative,
              .is_variant = facts.kind == PartKind::variant,
              .discriminant = facts.discriminant,
              .is_base = facts.kind == PartKind::base || facts.kind == PartKind::virtual_base,
              .is_virtual_base = facts.kind == PartKind::virtual_base};
    if (slot.is_base) {
      slot.name = concat("base ", slot.type.own_name());
      if (slot.is_virtual_base) slot.bit_offset += first_virtual_base_offset;
    } else if (facts.kind == PartKind::member || slot.is_variant) {
      slot.name = tables_.text(part.name);
      slot.path = "." + slot.name;
      slot.declaration = entry_of(part);
    }
    if (!slot.name.empty()) slots.push_back(std::move(slot));
  }
  return slots;
}

std::vector<VirtualFunction> Graph::virtual_functions_of(const TypeView& type) const {
  std::vector<VirtualFunction> functions;
  for (const PartRow& part : tables_.parts_of(row_of(type))) {
    if (part.facts.kind != PartKind::virtual_function) continue;
    functions.push_back({.symbol = tables_.text(part.signature),
                         .vtable_index = part.facts.value,
                         .declaration = entry_of(part),
                         .is_index_certain = part.facts.is_index_certain});
  }
  return functions;
}

std::vector<TemplateArgument> Graph::template_arguments_of(const TypeView& type) const {
  std::vector<TemplateArgument> arguments;
  for (const PartRow& part : tables_.parts_of(row_of(type))) {
    if (part.facts.kind == PartKind::type_argument) arguments.push_back({.type = view_of(part.facts.type)});
    if (part.facts.kind == PartKind::value_argument) arguments.push_back({.is_value = true, .value = part.facts.value});
  }
  return arguments;
}

std::vector<Parameter> Graph::parameters_of(const TypeView& type) const {
  if (shape_of(type) != Shape::function) return {};
  std::vector<Parameter> parameters;
  for (const PartRow& part : tables_.parts_of(row_of(type))) {
    parameters.push_back({.name = tables_.text(part.name),
                          .type = view_of(part.facts.type),
                          .is_ellipsis = part.facts.kind == PartKind::ellipsis,
                          .is_implicit = part.facts.kind == PartKind::implicit_parameter});
  }
  return parameters;
}

}  // namespace swapgate::harness::pdb
