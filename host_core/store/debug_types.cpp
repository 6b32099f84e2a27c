#include "store/debug_types.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "state/shapes.hpp"

namespace swapgate {
namespace {

using values::Member;
using values::Shape;
using values::ShapeIndex;

constexpr int die_depth_limit = 48;

std::string_view name_of_die(Dwarf_Die die) {
  const char* name = ::dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::optional<std::uint64_t> number_in(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (::dwarf_formudata(::dwarf_attr_integrate(&die, attribute, &found), &value) != 0) return std::nullopt;
  return value;
}

std::optional<Dwarf_Die> die_in(Dwarf_Die die, unsigned attribute) {
  Dwarf_Attribute found;
  if (::dwarf_formref_die(::dwarf_attr_integrate(&die, attribute, &found), &die) == nullptr) return std::nullopt;
  return die;
}

// Past typedefs and qualifiers, and into a type unit.
std::optional<Dwarf_Die> type_of_die(Dwarf_Die die) {
  auto type = die_in(die, DW_AT_type);
  if (!type || ::dwarf_peel_type(&*type, &*type) != 0) return std::nullopt;
  return die_in(*type, DW_AT_signature).value_or(*type);
}

std::vector<Dwarf_Die> children_of(Dwarf_Die die) {
  std::vector<Dwarf_Die> children;
  for (int status = ::dwarf_child(&die, &die); status == 0; status = ::dwarf_siblingof(&die, &die))
    children.push_back(die);
  return children;
}

bool is_class_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

std::optional<std::uint64_t> address_of_variable(Dwarf_Die variable) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (::dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
      ::dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
    return std::nullopt;
  if (steps->atom == DW_OP_addr) return steps->number;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if (::dwarf_getlocation_attr(&location, steps, &indexed) != 0 || ::dwarf_formaddr(&indexed, &address) != 0)
    return std::nullopt;
  return address;
}

swg_kind kind_of_number(Dwarf_Die type, std::uint64_t size) {
  const std::uint64_t encoding = number_in(type, DW_AT_encoding).value_or(DW_ATE_unsigned);
  if (size > 8 || !std::has_single_bit(size) || encoding == DW_ATE_complex_float) return SWG_BYTES;
  if (encoding == DW_ATE_float) return size == 2 ? SWG_BYTES : size == 4 ? SWG_F32 : SWG_F64;
  if (encoding == DW_ATE_boolean && size == 1) return SWG_BOOL;
  const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  return (is_signed ? SWG_I8 : SWG_U8) + static_cast<swg_kind>(std::countr_zero(size));
}

// Turns the types behind the anchors into shapes. It follows no pointer.
class AnchoredTypes {
 public:
  explicit AnchoredTypes(Dwarf* debug) {
    Dwarf_Die unit;
    Dwarf_Die split;
    std::uint8_t type = 0;
    for (Dwarf_CU* next = nullptr; ::dwarf_get_units(debug, next, &next, nullptr, &type, &unit, &split) == 0;) {
      units_.push_back(type == DW_UT_skeleton && split.addr != nullptr ? split : unit);
    }
    for (const Dwarf_Die& top : units_) {
      note_typedefs(top);
      find_anchors(top, 0);
    }
  }

  values::Shapes shapes;

 private:
  // In C, many a type has only the name of its typedef.
  void note_typedefs(Dwarf_Die unit) {
    for (Dwarf_Die child : children_of(unit)) {
      const auto type = ::dwarf_tag(&child) == DW_TAG_typedef ? die_in(child, DW_AT_type) : std::nullopt;
      if (type && name_of_die(*type).empty()) typedef_names_.emplace(type->addr, name_of_die(child));
    }
  }

  void find_anchors(Dwarf_Die scope, int depth) {
    for (Dwarf_Die child : children_of(scope)) {
      const int tag = ::dwarf_tag(&child);
      if (tag == DW_TAG_namespace && depth < 2 && name_of_die(child) == (depth == 0 ? "swapgate" : "detail"))
        find_anchors(child, depth + 1);
      if (tag == DW_TAG_variable && name_of_die(child).starts_with("swg_debug_anchor")) add_anchor(child);
    }
  }

  void add_anchor(Dwarf_Die variable) {
    const auto address = address_of_variable(variable);
    const auto anchor = type_of_die(variable);
    if (!address || !anchor) return;
    for (const Dwarf_Die& member : children_of(*anchor)) {
      const auto pointer = name_of_die(member) == "object" ? type_of_die(member) : std::nullopt;
      if (!pointer) continue;
      Shape shape = shapes[index_of(type_of_die(*pointer), 0)];
      if (shape.kind == SWG_OMITTED && !shape.has(values::destructor_flag)) continue;  // It is only declared.
      if (shape.kind != SWG_RECORD && shape.kind != SWG_ENUM)                          // A union.
        shape = {.kind = SWG_RECORD, .size = shape.size, .members = {{"value", add(shape)}}};
      shape.count = *address;
      add(std::move(shape));
    }
  }

  ShapeIndex add(Shape shape) {
    shapes.all.push_back(std::move(shape));
    return static_cast<ShapeIndex>(shapes.all.size() - 1);
  }

  ShapeIndex index_of(std::optional<Dwarf_Die> type, int depth) {
    if (!type || depth > die_depth_limit) return add({.kind = SWG_OMITTED, .name = "of an unknown type"});
    if (const auto made = made_.find(type->addr); made != made_.end()) return made->second;
    return made_[type->addr] = add(shape_of(definition_of(*type), depth));
  }

  Shape shape_of(Dwarf_Die type, int depth) {
    const auto alias = typedef_names_.find(type.addr);
    Shape shape{.name = values::plain_type_name(alias != typedef_names_.end() ? alias->second : name_of_die(type)),
                .size = number_in(type, DW_AT_byte_size).value_or(0)};
    const int tag = ::dwarf_tag(&type);
    if (tag == DW_TAG_base_type) {
      shape.kind = kind_of_number(type, shape.size);
      shape.count = shape.kind == SWG_BYTES ? shape.size : 0;
    } else if (tag == DW_TAG_pointer_type) {
      shape = {.kind = SWG_POINTER, .name = "pointer", .size = sizeof(void*)};
    } else if (tag == DW_TAG_array_type) {
      shape = array_of(type, depth);
    } else if (::dwarf_hasattr(&type, DW_AT_declaration) != 0 && tag != DW_TAG_enumeration_type) {
      shape = {.kind = SWG_OMITTED, .name = concat("a ", shape.name, ", which the debug info only declares")};
    } else if (tag == DW_TAG_enumeration_type) {
      add_enumerators(type, shape, depth);
    } else if (shape.name == "swg_handle") {
      shape.kind = SWG_HANDLE;
    } else if (is_class_tag(tag)) {
      shape.kind = SWG_RECORD;
      add_members(type, 0, shape, depth);
      if (tag == DW_TAG_union_type) flatten_union(shape);
    } else {
      shape = {.kind = SWG_OMITTED, .name = "a reference, or a pointer to a member"};
    }
    return shape;
  }

  Shape array_of(Dwarf_Die type, int depth) {
    Shape shape = shapes[index_of(type_of_die(type), depth + 1)];
    std::vector<Dwarf_Die> ranges = children_of(type);
    std::ranges::reverse(ranges);
    for (const Dwarf_Die& range : ranges) {
      const std::uint64_t count =
          number_in(range, DW_AT_count).value_or(number_in(range, DW_AT_upper_bound).value_or(UINT64_MAX) + 1);
      shape = {.kind = SWG_ARRAY, .name = "array", .size = count * shape.size, .element = add(shape), .count = count};
    }
    return shape;
  }

  void add_enumerators(Dwarf_Die type, Shape& shape, int depth) {
    shape.kind = SWG_ENUM;
    shape.element = index_of(type_of_die(type), depth + 1);
    if (shapes[shape.element].kind > SWG_U64) shape = {.kind = SWG_OMITTED, .name = "an enum of an unknown type"};
    for (const Dwarf_Die& child : children_of(type)) {
      if (const auto value = number_in(child, DW_AT_const_value))
        shape.enumerators.push_back({std::string(name_of_die(child)), static_cast<std::int64_t>(*value)});
    }
  }

  // Those of its bases too. A Transient, an empty class and the pointer to the virtual functions are none.
  void add_members(Dwarf_Die type, std::uint64_t start, Shape& shape, int depth) {
    for (Dwarf_Die child : children_of(type)) {
      const int tag = ::dwarf_tag(&child);
      const bool is_artificial = ::dwarf_hasattr(&child, DW_AT_artificial) != 0;
      const bool is_destructor =
          name_of_die(child).starts_with('~') && !is_artificial && number_in(child, DW_AT_defaulted).value_or(0) == 0;
      if (is_destructor || (tag == DW_TAG_member && is_artificial)) shape.flags |= values::destructor_flag;
      const bool is_part =
          tag == DW_TAG_inheritance || (tag == DW_TAG_member && ::dwarf_hasattr(&child, DW_AT_declaration) == 0);
      if (is_part && !is_artificial) add_member(child, start, shape, depth);
    }
  }

  void add_member(Dwarf_Die die, std::uint64_t start, Shape& shape, int depth) {
    const auto type = type_of_die(die);
    const std::string_view type_name = type ? name_of_die(*type) : "";
    if (type_name.starts_with("Transient<") || type_name.starts_with("enable_shared_from_this<")) return;
    const ShapeIndex index = index_of(type, depth + 1);
    Member member{std::string(name_of_die(die)), index, start + number_in(die, DW_AT_data_member_location).value_or(0)};
    if (const auto bits = number_in(die, DW_AT_bit_size)) {
      if (member.name.empty() || *bits == 0) return;
      const std::uint64_t unit_bits = 8 * number_in(die, DW_AT_byte_size).value_or(shapes[index].size);
      const auto from_top = number_in(die, DW_AT_bit_offset);
      const std::uint64_t first = (8 * member.offset) + (from_top ? unit_bits - *from_top - *bits
                                                                  : number_in(die, DW_AT_data_bit_offset).value_or(0));
      member = {member.name, index, first / 8, static_cast<std::uint32_t>(first % 8),
                static_cast<std::uint32_t>(std::min(*bits, 8 * shapes[index].size))};
    }
    const Shape& inner = shapes[index];
    if (inner.kind != SWG_RECORD || (!member.name.empty() && !inner.members.empty())) {
      if (member.name.empty())
        member.name = inner.has(named_by_member_flag) ? first_names_[inner.name] : std::string(type_name);
      return shape.members.push_back(std::move(member));
    }
    shape.flags |= inner.flags & values::destructor_flag;
    for (Member each : inner.members) {
      each.offset += member.offset;
      shape.members.push_back(std::move(each));
    }
  }

  // Nothing says which member is in use. So it is one number if all are the same, and otherwise bytes, whose name
  // changes with any change in it.
  void flatten_union(Shape& shape) {
    if (shape.members.empty()) return;
    const swg_kind kind = shapes[shape.members[0].shape].kind;
    const auto is_that_number = [&](const Member& each) {
      return each.offset == 0 && each.bits == 0 && shapes[each.shape].kind == kind;
    };
    const std::string first_name = shape.members[0].name;
    bool is_plain = true;
    Shape flat{.kind = SWG_BYTES,
               .name = concat("union ", spell_members(shape, is_plain)),
               .size = shape.size,
               .flags = shape.flags | named_by_member_flag,
               .count = shape.size};
    if (facts_of(kind).width != 0 && std::ranges::all_of(shape.members, is_that_number)) {
      flat.kind = kind;
      flat.count = 0;
    } else if (!is_plain) {
      flat.kind = SWG_OMITTED;
      flat.flags |= values::destructor_flag;
      flat.name = concat("a union with a pointer in it (", first_name, ")");
    }
    first_names_[flat.name] = first_name;
    shape = std::move(flat);
  }

  std::string spell_members(const Shape& shape, bool& is_plain) const {
    is_plain &= shape.kind != SWG_POINTER && shape.kind != SWG_OMITTED && shape.kind != SWG_HANDLE;
    if (shape.kind == SWG_ARRAY) return concat(spell_members(shapes[shape.element], is_plain), "[", shape.count, "]");
    if (facts_of(shape.kind).width != 0) return std::string(facts_of(shape.kind).cpp_name);
    std::string text;
    for (const Enumerator& each : shape.enumerators) text += concat(" ", each.name, " = ", each.value, ",");
    for (const Member& each : shape.members)
      text += concat(" ", spell_members(shapes[each.shape], is_plain), " ", each.name,
                     each.bits != 0 ? concat(" : ", each.bits) : "", ";");
    return text.empty() ? shape.name : concat("{", text, " }");
  }

  // A compiler describes a class with virtual functions only in the unit that has the first of them.
  Dwarf_Die definition_of(Dwarf_Die type) {
    if (::dwarf_hasattr(&type, DW_AT_declaration) == 0 || name_of_die(type).starts_with("basic_string<")) return type;
    if (definitions_.empty()) {
      for (const Dwarf_Die& top : units_) index_classes(top, "", 0);
    }
    const auto name = declarations_.find(type.addr);
    const auto found = name != declarations_.end() ? definitions_.find(name->second) : definitions_.end();
    return found != definitions_.end() ? found->second : type;
  }

  void index_classes(Dwarf_Die scope, const std::string& prefix, int depth) {
    for (Dwarf_Die child : children_of(scope)) {
      const int tag = ::dwarf_tag(&child);
      if (depth == die_depth_limit || (tag != DW_TAG_namespace && !is_class_tag(tag))) continue;
      const std::string name = concat(prefix, "::", name_of_die(child));
      if (::dwarf_hasattr(&child, DW_AT_declaration) != 0) {
        declarations_.emplace(child.addr, name);
      } else {
        definitions_.emplace(name, child);
      }
      index_classes(child, name, depth + 1);
    }
  }

  static constexpr std::uint32_t named_by_member_flag = 1U << 24U;  // A union, which may have no name of its own.

  std::vector<Dwarf_Die> units_;
  std::map<const void*, ShapeIndex> made_;
  std::map<std::string, std::string> first_names_;  // Of each union's first member.
  std::map<const void*, std::string_view> typedef_names_;
  std::map<const void*, std::string> declarations_;
  std::map<std::string, Dwarf_Die> definitions_;
};

}  // namespace

std::string read_debug_types(const os::Path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const os::OwnedHandle owner(static_cast<os::Handle>(descriptor));
  const std::unique_ptr<Dwarf, decltype(&::dwarf_end)> debug(::dwarf_begin(descriptor, DWARF_C_READ), ::dwarf_end);
  if (!debug) return {};
  const AnchoredTypes types(debug.get());
  if (types.shapes.all.empty()) return {};
  const std::vector<std::byte> bytes = types.shapes.encode();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace swapgate
