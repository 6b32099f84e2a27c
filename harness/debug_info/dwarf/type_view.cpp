#include "debug_info/dwarf/type_view.hpp"

#include <dwarf.h>

#include <algorithm>

#include "swapgate/outcome.hpp"

namespace swapgate::harness {
namespace {

constexpr int chain_limit = 100'000;
constexpr int unnamed_depth_limit = 200;
constexpr std::size_t slots_limit = 1'000'000;

void count_link(int& links) {
  if (++links > chain_limit) throw Unreadable("a type is made of itself, or of over 100,000 typedefs or dimensions");
}

std::vector<Die> dimensions_of(const Die& array) {
  std::vector<Die> ranges;
  for (const Die& child : array) {
    if (child.tag() == DW_TAG_subrange_type) ranges.push_back(child);
  }
  return ranges;
}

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
          slot.is_alternative = slot.is_variant = true;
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
    slot.type = TypeView::held_by(base);
    slot.name = concat("base ", slot.type.own_name());
    slot.is_base = true;
    slot.is_virtual_base = base.number(DW_AT_virtuality).value_or(0) != 0;
    slot.bit_offset += slot.is_virtual_base ? (std::uint64_t{1} << 60U) + virtual_bases_++ : 8 * byte_offset_of(base);
    slots.push_back(std::move(slot));
  }

  void add_member(const Die& member, Slot slot, int depth) {
    if (member.has(DW_AT_declaration) || member.has(DW_AT_external)) return;  // A static one.
    slot.declaration = member;
    slot.type = TypeView::held_by(member);
    slot.bit_size = member.number(DW_AT_bit_size).value_or(0);
    slot.bit_offset += bit_offset_of(member, slot);
    slot.name = member.name();
    if (slot.name.empty() && slot.type.shape() == Shape::record) return add_children(slot.type.die, slot, depth + 1);
    if (member.has(DW_AT_artificial)) slot.name = slot.name.starts_with("_vptr") ? "(vtable)" : "(discriminant)";
    slot.path = "." + slot.name;
    if (!slot.name.empty()) slots.push_back(std::move(slot));
  }

  std::size_t entries_ = 0;
  std::uint64_t virtual_bases_ = 0;
};

}  // namespace

TypeView TypeView::of(Die type) {
  Die alias;
  for (int links = 0;; type = type.type()) {
    count_link(links);
    switch (type.tag()) {
      case DW_TAG_typedef: alias = type; break;
      case DW_TAG_const_type:
      case DW_TAG_volatile_type:
      case DW_TAG_restrict_type:
      case DW_TAG_atomic_type: break;
      default: return {type, alias};
    }
  }
}

Shape TypeView::shape() const {
  switch (die.tag()) {
    case 0:
    case DW_TAG_unspecified_type: return Shape::nothing;
    case DW_TAG_base_type: return Shape::number;
    case DW_TAG_enumeration_type: return Shape::enumeration;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return Shape::pointer;
    case DW_TAG_ptr_to_member_type: return Shape::member_pointer;
    case DW_TAG_array_type: return Shape::array;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return Shape::record;
    case DW_TAG_subroutine_type:
    case DW_TAG_subprogram: return Shape::function;
    default: throw Unreadable(concat("a type has the unknown DWARF tag ", die.tag()));
  }
}

bool TypeView::is_only_declared() const { return die.has(DW_AT_declaration); }

TypeView TypeView::inner() const {
  if (shape() == Shape::array && dimension + 1 < dimensions_of(die).size()) return {die, {}, dimension + 1};
  return held_by(die);
}

std::optional<std::uint64_t> TypeView::count() const {
  const std::vector<Die> ranges = dimensions_of(die);
  if (dimension >= ranges.size()) return std::nullopt;
  const auto last = ranges[dimension].number(DW_AT_upper_bound);
  const std::uint64_t count = last ? *last + 1 : ranges[dimension].number(DW_AT_count).value_or(0);
  return count != 0 ? std::optional(count) : std::nullopt;
}

std::optional<std::uint64_t> TypeView::size() const {
  std::uint64_t elements = 1;
  TypeView element = *this;
  for (int links = 0; element.shape() == Shape::array; element = element.inner()) {
    count_link(links);
    elements *= element.count().value_or(0);
  }
  if (element.shape() == Shape::pointer) return elements * 8;
  if (element.shape() == Shape::member_pointer) return elements * (element.inner().shape() == Shape::function ? 16 : 8);
  const auto each = element.die.number(DW_AT_byte_size);
  return each ? std::optional(elements * *each) : std::nullopt;
}

// GCC states a member's alignment on its record too; Clang does not.
std::uint64_t TypeView::stated_alignment() const {
  std::uint64_t alignment = die.number(DW_AT_alignment).value_or(0);
  for (const Die& child : die) {
    if (child.tag() == DW_TAG_member) alignment = std::max(alignment, child.number(DW_AT_alignment).value_or(0));
  }
  return alignment;
}

std::string TypeView::spelling() const {
  std::string suffix;
  TypeView type = *this;
  for (int depth = 0; depth < 8 && type.die.name().empty(); ++depth, type = type.inner()) {
    const Shape shape = type.shape();
    if (shape == Shape::array) {
      suffix += type.count() ? concat("[", *type.count(), "]") : "[]";
    } else if (shape == Shape::pointer || shape == Shape::member_pointer) {
      suffix.insert(0, shape == Shape::pointer ? "*" : "::*");
    } else {
      break;
    }
  }
  if (type.shape() == Shape::function) return "function" + suffix;
  return concat(!type.die ? "void" : type.own_name().empty() ? "(unnamed)" : type.own_name(), suffix);
}

std::vector<Die> TypeView::parameters() const {
  std::vector<Die> parameters;
  for (const Die& child : die) {
    if (child.tag() == DW_TAG_formal_parameter || child.tag() == DW_TAG_unspecified_parameters) {
      parameters.push_back(child);
    }
  }
  return parameters;
}

std::vector<Die> TypeView::template_arguments() const {
  std::vector<Die> arguments;
  for (const Die& child : die) {
    const int tag = child.tag();
    if (tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter) arguments.push_back(child);
    for (const Die& packed : tag == DW_TAG_GNU_template_parameter_pack ? child : Die()) arguments.push_back(packed);
  }
  return arguments;
}

std::vector<Slot> slots_of(const TypeView& record) {
  SlotCollector collector;
  collector.add_children(record.die, {}, 0);
  return std::move(collector.slots);
}

}  // namespace swapgate::harness
