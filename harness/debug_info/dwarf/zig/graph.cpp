#include "debug_info/dwarf/zig/graph.hpp"

#include <dwarf.h>

#include <algorithm>

#include "debug_info/zig_names.hpp"
#include "system/text.hpp"

namespace swapgate::harness::dwarf::zig {
namespace {

using harness::zig::arguments_in;
using harness::zig::is_instance_of;

constexpr int size_chain_limit = 1000;

// The LLVM back end describes a packed struct as its integer, under the struct's name.
bool is_hidden_packed_struct(const Die& type) { return type.tag() == DW_TAG_base_type && contains(type.name(), "."); }

// That of Zig's own back end: the member that tells which variant holds, then the member of each variant.
std::vector<Die> members_of_variant_part(const Die& type) {
  std::vector<Die> members;
  for (const Die& part : type) {
    if (part.tag() != DW_TAG_variant_part) continue;
    for (const Die& child : part) {
      if (child.tag() == DW_TAG_member) members.push_back(child);
      if (child.tag() == DW_TAG_variant && *child.begin()) members.push_back(*child.begin());
    }
  }
  return members;
}

// Of a field in a packed struct. An enum or another packed struct has the width of its integer.
std::uint64_t bits_of(const TypeView& type) {
  const Die die = die_of(type.entry);
  const bool has_integer = type.shape() == Shape::record || type.shape() == Shape::enumeration;
  const std::string_view name = has_integer ? type_held_by(die).entry.name() : die.name();
  return name == "bool" ? 1 : zig_integer_bits(name).value_or(8 * type.size().value_or(0));
}

const Slot* slot_named(const std::vector<Slot>& slots, std::string_view name) {
  const auto found = std::ranges::find(slots, name, &Slot::name);
  return found != slots.end() ? &*found : nullptr;
}

Slot renamed(const Slot& slot, std::string_view name) {
  return {.name = std::string(name),
          .path = concat(".", name),
          .bit_offset = slot.bit_offset,
          .type = slot.type,
          .declaration = slot.declaration};
}

}  // namespace

Entry ZigGraph::entry_for(const Die& die) const {
  Entry entry = entry_of(die);
  entry.reader = this;
  return entry;
}

TypeView ZigGraph::adopt(const TypeView& plain) const {
  const Die written = die_of(plain.entry);
  Die die = written;
  if (die.tag() == DW_TAG_union_type && die.name().starts_with('?')) {
    // Where null is a value that the payload cannot have, no flag is added.
    const std::vector<Die> members = members_of_variant_part(die);
    if (members.size() == 3 && members.front().type().name() != "bool")
      die = die_of(type_held_by(members.back()).entry);
  }
  const bool is_void = die.tag() == DW_TAG_unspecified_type ||
                       (die.tag() == DW_TAG_base_type && (die.name() == "void" || die.name() == "anyopaque"));
  if (!die || is_void) return {};
  const bool may_tell_null = written.name().find_first_of("?*[") == 0 || written.tag() == DW_TAG_enumeration_type;
  const bool is_from_llvm = may_tell_null && written.unit().number(DW_AT_language) == DW_LANG_C99;
  const Entry alias = may_tell_null && !is_from_llvm ? entry_for(written) : Entry();
  return {.entry = entry_for(die), .alias = alias, .dimension = plain.dimension};
}

TypeView ZigGraph::view_named(const std::string& name) const {
  return adopt({.entry = entry_of(declarations_.type_named(name))});
}

void ZigGraph::add_type_names(NameTable& names) const {
  for (const Die& die : declarations_.types()) {
    const TypeView type{.entry = entry_for(die)};
    if (type.shape() != Shape::record && type.shape() != Shape::enumeration) continue;
    const std::string& text = declarations_.shown_name_of(die);
    const bool is_standard = declarations_.is_standard(die);
    // Unnamed types would be taken for namesakes.
    const auto is_its_kind = [&](std::string_view ending) { return text.ends_with(ending); };
    if (!is_standard && std::ranges::any_of(split("__struct __union __enum :Payload"), is_its_kind)) continue;
    ScopedName& name = names.name_in(nullptr, text);
    name.is_standard = is_standard;
    names.set_name(type.entry, name);
    (type.is_only_declared() ? name.declarations : name.definitions).push_back(type.entry);
  }
}

std::string_view ZigGraph::name_of(const Entry& entry) const {
  const Die die = die_of(entry);
  const bool is_type = die.tag() != DW_TAG_member && die.tag() != DW_TAG_variable && die.tag() != DW_TAG_subprogram &&
                       die.tag() != DW_TAG_subroutine_type;
  return is_type ? declarations_.shown_name_of(die) : die.name();
}

reports::SourceLine ZigGraph::declared_at(const Entry& entry) const { return declarations_.declared_at(die_of(entry)); }

std::optional<std::uint64_t> ZigGraph::line_of(const Entry& entry) const {
  const std::uint64_t line = declared_at(entry).line;
  return line != 0 ? std::optional(line) : std::nullopt;
}

Shape ZigGraph::shape_of(const TypeView& type) const {
  return is_hidden_packed_struct(die_of(type.entry)) ? Shape::record : Graph::shape_of(type);
}

// Zig's own back end also gives the attribute, as false, to a struct with no fields.
bool ZigGraph::is_only_declared(const TypeView& type) const {
  const Die die = die_of(type.entry);
  return is_hidden_packed_struct(die) || die.is_true(DW_AT_declaration);
}

// An enum or a packed struct may leave its size to its integer.
std::optional<std::uint64_t> ZigGraph::size_of(const TypeView& type) const {
  std::uint64_t elements = 1;
  TypeView part = type;
  for (int links = 0; links < size_chain_limit; ++links, part = part.inner()) {
    const Die die = die_of(part.entry);
    if (part.shape() == Shape::nothing || part.shape() == Shape::function) return std::nullopt;
    if (part.shape() == Shape::pointer) return elements * die.pointer_bytes();
    if (part.shape() == Shape::array) {
      elements *= part.count().value_or(0);
    } else if (die.has(DW_AT_byte_size) || !die.has(DW_AT_type)) {
      return elements * die.number(DW_AT_byte_size).value_or(0);
    }
  }
  throw Unreadable("a type is made of itself, or has over 1,000 dimensions");
}

std::vector<Slot> ZigGraph::plain_slots_of(const Die& record) const {
  std::vector<Slot> slots = Graph::slots_of({.entry = entry_of(record)});
  for (Slot& slot : slots) {
    const Die field = die_of(slot.declaration);
    slot.declaration = entry_for(field);
    slot.type = adopt(slot.type);
    if (field.has(DW_AT_artificial)) slot.path = "." + (slot.name = field.name());
    if (field.has(DW_AT_data_bit_offset)) slot.bit_size = bits_of(slot.type);
  }
  return slots;
}

// The variants tell of a renumbered tag, so that is left as its integer. The LLVM back end omits those with no payload.
std::vector<Slot> ZigGraph::with_variants(const Slot& tag, const std::vector<Slot>& payloads) const {
  const std::uint64_t tag_bits = 8 * tag.type.size().value_or(0);  // Whatever its type needs of them.
  std::vector<Slot> slots{
      {.name = "(tag)", .bit_offset = tag.bit_offset, .bit_size = tag_bits, .type = tag.type.inner()}};
  const auto with_bytes = std::ranges::find_if(payloads, [](const Slot& each) { return each.type.size() > 0; });
  for (const Enumerator& each : tag.type.enumerators()) {
    const Slot* payload = slot_named(payloads, each.name);
    Slot slot = renamed(payload != nullptr ? *payload : Slot(), each.name);
    if (slot.type.size().value_or(0) == 0) {
      slot.type = {};
      slot.bit_offset = with_bytes != payloads.end() ? with_bytes->bit_offset : 0;
    }
    slot.is_alternative = true;
    slot.is_variant = true;
    slot.discriminant = each.value;
    slots.push_back(std::move(slot));
  }
  return slots;
}

std::vector<Slot> ZigGraph::slots_of(const TypeView& type) const {
  const Die record = die_of(type.entry);
  std::vector<Slot> slots = plain_slots_of(record);
  const std::vector<Die> variant_members = members_of_variant_part(record);
  const std::string_view discriminant = variant_members.empty() ? "" : variant_members.front().name();
  const Slot* payload = slot_named(slots, "payload");
  const Slot* tag = slot_named(slots, "tag");
  std::vector<Slot> fields = slots;  // Those that the source has.
  if (discriminant == "has_value" && slots.size() == 3) {
    slots = {renamed(slots.back(), "data"), renamed(slots.front(), "some")};
    if (const TypeView byte = view_named("u8"); byte.entry) slots.back().type = byte;
  } else if (discriminant == "is_error" && slots.size() == 3) {
    slots = {renamed(slots[1], "value"), renamed(slots[2], "tag")};
  } else if (!discriminant.empty() && !slots.empty()) {
    fields.erase(fields.begin());
    slots = with_variants(slots.front(), fields);
  } else if (payload != nullptr && tag != nullptr && payload->type.entry.name().ends_with(":Payload")) {
    fields = plain_slots_of(die_of(payload->type.entry));
    for (Slot& field : fields) field.bit_offset += payload->bit_offset;
    slots = with_variants(*tag, fields);
  } else if (slots.empty()) {
    // If no variant has a payload, the LLVM back end omits the tag too, and keeps only its type.
    const std::string tag_type = harness::zig::tag_type_of(record.name());
    for (const Die& child : record) {
      if (child.name() == tag_type) slots = with_variants({.type = {.entry = entry_for(child)}}, {});
    }
  }
  for (const Slot& field : fields) declarations_.note_field(die_of(field.declaration), record);
  std::erase_if(slots, [](const Slot& slot) {
    const bool is_comptime = die_of(slot.declaration).has(DW_AT_const_expr);
    return !slot.is_variant && (is_comptime || slot.type.size().value_or(0) == 0);
  });
  return slots;
}

// One that the debug info lacks is void.
std::vector<TemplateArgument> ZigGraph::template_arguments_of(const TypeView& type) const {
  const std::string name = Declarations::full_name_of(die_of(type.entry));
  if (harness::zig::hides_its_first_argument(name)) return {{.type = view_named(arguments_in(name).front())}};
  if (!is_instance_of(name, "hash_map.HashMapUnmanaged")) return {};
  // For debuggers, the standard library has the compiler describe one of these two.
  const std::vector<Slot> header = view_named(name + ".Header").slots();
  const std::vector<Slot> pair = view_named(name + ".KV").slots();
  const std::vector<std::string> spelled = arguments_in(name);
  std::vector<TemplateArgument> arguments;
  for (std::size_t index = 0; index < std::min<std::size_t>(spelled.size(), 2); ++index) {
    if (spelled[index] == "void") continue;
    const std::string field = index == 0 ? "key" : "value";
    if (const Slot* each = slot_named(pair, field)) {
      arguments.push_back({.type = each->type});
    } else if (const Slot* all = slot_named(header, field + "s")) {
      arguments.push_back({.type = all->type.inner()});
    } else {
      arguments.push_back({.type = view_named(replace_all(spelled[index], "const ", ""))});
    }
  }
  return arguments;
}

std::vector<Parameter> ZigGraph::parameters_of(const TypeView& type) const {
  std::vector<Parameter> parameters = Graph::parameters_of(type);
  for (Parameter& each : parameters) each.type = adopt(each.type);
  return parameters;
}

}  // namespace swapgate::harness::dwarf::zig
