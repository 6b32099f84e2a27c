// The parts of a struct, class or union.
#include <dwarf.h>

#include <algorithm>

#include "debug_info/dwarf/graph.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate::harness::dwarf {
namespace {

constexpr int unnamed_depth_limit = 200;
constexpr std::size_t slots_limit = 1'000'000;

std::uint64_t byte_offset_of(const Die& member) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (::dwarf_attr(member.raw(), DW_AT_data_member_location, &location) == nullptr) return 0;
  if (const auto offset = member.number(DW_AT_data_member_location)) return *offset;
  if (::dwarf_getlocation(&location, &steps, &count) == 0 && count == 1 && steps->atom == DW_OP_plus_uconst) {
    return steps->number;
  }
  throw Unreadable(concat("the offset of ", member.name(), " is computed at run time"));
}

// DW_AT_bit_offset counts from the most significant bit of the field's storage unit.
std::uint64_t bit_offset_of(const Die& member, const Slot& slot) {
  if (const auto offset = member.number(DW_AT_data_bit_offset)) return *offset;
  const std::uint64_t start = 8 * byte_offset_of(member);
  const auto from_top = member.number(DW_AT_bit_offset);
  if (!from_top) return start;
  const auto stated = member.number(DW_AT_byte_size);
  return start + (8 * (stated ? *stated : slot.type.size().value_or(0))) - *from_top - slot.bit_size;
}

// Gathers the slots of one record, and those of its unnamed members and variants.
class SlotCollector {
 public:
  std::vector<Slot> slots;

  void add_children(const Die& record, Slot outer, int depth) {
    if (depth > unnamed_depth_limit) throw Unreadable("unnamed members are nested over 200 deep");
    outer.is_alternative |= record.tag() == DW_TAG_union_type;
    for (const Die& child : record) {
      if (++entries_ > slots_limit) throw Unreadable("a type has over a million members");
      Slot slot = outer;
      switch (child.tag()) {
        case DW_TAG_variant:
          slot.is_alternative = true;
          slot.is_variant = true;
          slot.discriminant = child.number(DW_AT_discr_value);
          [[fallthrough]];
        case DW_TAG_variant_part: add_children(child, slot, depth + 1); break;
        case DW_TAG_inheritance: add_base(child, slot); break;
        case DW_TAG_member: add_member(child, slot, depth); break;
        default: break;
      }
    }
  }

 private:
  void add_base(const Die& base, Slot slot) {
    slot.type = type_held_by(base);
    slot.name = concat("base ", slot.type.own_name());
    slot.is_base = true;
    slot.is_virtual_base = base.number(DW_AT_virtuality).value_or(0) != 0;
    if (slot.is_virtual_base) {
      slot.bit_offset += first_virtual_base_offset + virtual_bases_;
      ++virtual_bases_;
    } else {
      slot.bit_offset += 8 * byte_offset_of(base);
    }
    slots.push_back(std::move(slot));
  }

  void add_member(const Die& member, Slot slot, int depth) {
    if (member.has(DW_AT_declaration) || member.has(DW_AT_external)) return;  // A static one.
    slot.declaration = entry_of(member);
    slot.type = type_held_by(member);
    slot.bit_size = member.number(DW_AT_bit_size).value_or(0);
    slot.bit_offset += bit_offset_of(member, slot);
    slot.name = member.name();
    if (slot.name.empty() && slot.type.shape() == Shape::record)
      return add_children(die_of(slot.type.entry), slot, depth + 1);
    if (member.has(DW_AT_artificial)) slot.name = slot.name.starts_with("_vptr") ? vtable_slot_name : "(discriminant)";
    slot.path = "." + slot.name;
    if (!slot.name.empty()) slots.push_back(std::move(slot));
  }

  std::size_t entries_ = 0;
  std::uint64_t virtual_bases_ = 0;
};

TemplateArgument argument_of(const Die& parameter) {
  return {.type = type_held_by(parameter),
          .is_value = parameter.tag() == DW_TAG_template_value_parameter,
          .value = parameter.number(DW_AT_const_value)};
}

std::string_view name_without_arguments(std::string_view name) { return name.substr(0, name.find('<')); }

bool is_copy_or_move_constructor(const Die& function, const Die& record) {
  if (function.name() != name_without_arguments(record.name())) return false;
  std::vector<Die> parameters;
  for (const Die& child : function) {
    if (child.tag() == DW_TAG_formal_parameter && !child.has(DW_AT_artificial)) parameters.push_back(child);
  }
  if (parameters.size() != 1) return false;
  const TypeView reference = type_held_by(parameters.front());
  return reference.shape() == Shape::pointer && !reference.is_plain_pointer() &&
         reference.inner().entry.name() == record.name();
}

}  // namespace

bool Graph::has_destructor(const TypeView& type) const {
  const Die record = die_of(type.entry);
  // Clang does not mark a function as defaulted.
  if (record.number(DW_AT_calling_convention) == DW_CC_pass_by_value) return false;
  for (const Die& function : record) {
    if (function.tag() != DW_TAG_subprogram || !function.name().starts_with('~')) continue;
    return !function.has(DW_AT_artificial) && !function.has(DW_AT_deleted) &&
           function.number(DW_AT_defaulted) != DW_DEFAULTED_in_class;
  }
  return false;
}

// Clang states it. For GCC it follows from what the Itanium ABI calls "non-trivial for the purposes of calls".
Passing Graph::passing_of(const TypeView& type) const {
  const Die record = die_of(type.entry);
  if (const auto stated = record.number(DW_AT_calling_convention)) {
    return *stated == DW_CC_pass_by_reference ? Passing::by_reference : Passing::by_value;
  }
  if (has_vtable(type) || has_destructor(type)) return Passing::by_reference;
  bool has_deleted_copy = false;
  bool has_usable_copy = false;
  for (const Die& function : record) {
    if (function.tag() != DW_TAG_subprogram || function.has(DW_AT_artificial)) continue;
    if (!is_copy_or_move_constructor(function, record)) continue;
    if (function.has(DW_AT_deleted)) {
      has_deleted_copy = true;
    } else if (function.number(DW_AT_defaulted) == DW_DEFAULTED_in_class) {
      has_usable_copy = true;
    } else {
      return Passing::by_reference;
    }
  }
  return has_deleted_copy && !has_usable_copy ? Passing::by_reference : Passing::as_its_members;
}

std::vector<Slot> Graph::slots_of(const TypeView& type) const {
  SlotCollector collector;
  collector.add_children(die_of(type.entry), {}, 0);
  return std::move(collector.slots);
}

// GCC states a member's alignment on its record too; Clang does not.
std::uint64_t Graph::stated_alignment_of(const TypeView& type) const {
  const Die die = die_of(type.entry);
  if (die.has(DW_AT_GNU_vector)) return size_of(type).value_or(0);
  std::uint64_t alignment = die.number(DW_AT_alignment).value_or(0);
  for (const Die& child : die) {
    if (child.tag() == DW_TAG_member) alignment = std::max(alignment, child.number(DW_AT_alignment).value_or(0));
  }
  return alignment;
}

bool Graph::has_vtable(const TypeView& type) const { return die_of(type.entry).has(DW_AT_containing_type); }

std::vector<VirtualFunction> Graph::virtual_functions_of(const TypeView& type) const {
  std::vector<VirtualFunction> functions;
  std::uint64_t next_index = 0;
  for (const Die& child : die_of(type.entry)) {
    if (child.tag() != DW_TAG_subprogram) continue;
    if (child.name().starts_with('~')) {
      // No compiler states its entry, which follows those of the functions that are declared before it.
      if (child.number(DW_AT_virtuality).value_or(0) == 0 || child.has(DW_AT_artificial)) continue;
      functions.push_back(
          {.symbol = VirtualFunction::destructor, .vtable_index = next_index, .declaration = entry_of(child)});
      continue;
    }
    Dwarf_Attribute location;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (::dwarf_attr(child.raw(), DW_AT_vtable_elem_location, &location) == nullptr) continue;
    if (::dwarf_getlocation(&location, &steps, &count) != 0 || count != 1) continue;
    functions.push_back({.symbol = child.symbol_name(), .vtable_index = steps->number, .declaration = entry_of(child)});
    next_index = std::max(next_index, steps->number + 1);
  }
  return functions;
}

std::vector<TemplateArgument> Graph::template_arguments_of(const TypeView& type) const {
  std::vector<TemplateArgument> arguments;
  for (const Die& child : die_of(type.entry)) {
    const int tag = child.tag();
    if (tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter) {
      arguments.push_back(argument_of(child));
    } else if (tag == DW_TAG_GNU_template_parameter_pack) {
      for (const Die& packed : child) arguments.push_back(argument_of(packed));
    }
  }
  return arguments;
}

}  // namespace swapgate::harness::dwarf
