#include "store/debug_types.hpp"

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

constexpr int entry_depth_limit = 48;

bool is_class_tag(Tag tag) { return tag == Tag::structure || tag == Tag::class_type || tag == Tag::union_type; }

bool is_alias_tag(Tag tag) {
  return tag == Tag::type_name || tag == Tag::const_type || tag == Tag::volatile_type || tag == Tag::restrict_type ||
         tag == Tag::atomic_type;
}

swg_kind kind_of_number(NumberForm encoding, std::uint64_t size) {
  if (size > 8 || !std::has_single_bit(size) || encoding == NumberForm::complex) return SWG_BYTES;
  if (encoding == NumberForm::real) return size == 2 ? SWG_BYTES : size == 4 ? SWG_F32 : SWG_F64;
  if (encoding == NumberForm::boolean && size == 1) return SWG_BOOL;
  const bool is_signed = encoding == NumberForm::signed_number || encoding == NumberForm::signed_letter;
  return (is_signed ? SWG_I8 : SWG_U8) + static_cast<swg_kind>(std::countr_zero(size));
}

// Turns the types behind the anchors into shapes. It follows no pointer.
class AnchoredTypes {
 public:
  explicit AnchoredTypes(DebugEntries& entries) : debug_(entries), units_(entries.units()) {
    for (const DebugEntry& top : units_) {
      note_typedefs(top);
      find_anchors(top, 0);
    }
  }

  values::Shapes shapes;

 private:
  // Past typedefs and qualifiers, and into a type unit.
  std::optional<DebugEntry> type_of(DebugEntry entry) {
    auto type = debug_.reference(entry, Attribute::type);
    for (int depth = 0; type && is_alias_tag(debug_.tag(*type)); ++depth)
      type = depth < entry_depth_limit ? debug_.reference(*type, Attribute::type) : std::nullopt;
    if (!type) return std::nullopt;
    return debug_.reference(*type, Attribute::signature).value_or(*type);
  }

  // In C, many a type has only the name of its typedef.
  void note_typedefs(DebugEntry unit) {
    for (DebugEntry child : debug_.children(unit)) {
      const auto type = debug_.tag(child) == Tag::type_name ? debug_.reference(child, Attribute::type) : std::nullopt;
      if (type && debug_.name(*type).empty()) typedef_names_.emplace(type->place, debug_.name(child));
    }
  }

  void find_anchors(DebugEntry scope, int depth) {
    for (DebugEntry child : debug_.children(scope)) {
      const Tag tag = debug_.tag(child);
      if (tag == Tag::name_space && depth < 2 && debug_.name(child) == (depth == 0 ? "swapgate" : "detail"))
        find_anchors(child, depth + 1);
      if (tag == Tag::variable && debug_.name(child).starts_with("swg_debug_anchor")) add_anchor(child);
    }
  }

  void add_anchor(DebugEntry variable) {
    const auto address = debug_.address(variable);
    const auto anchor = type_of(variable);
    if (!address || !anchor) return;
    for (const DebugEntry& member : debug_.children(*anchor)) {
      const auto pointer = debug_.name(member) == "object" ? type_of(member) : std::nullopt;
      if (!pointer) continue;
      Shape shape = shapes[index_of(type_of(*pointer), 0)];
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

  ShapeIndex index_of(std::optional<DebugEntry> type, int depth) {
    if (!type || depth > entry_depth_limit) return add({.kind = SWG_OMITTED, .name = "of an unknown type"});
    if (const auto made = made_.find(type->place); made != made_.end()) return made->second;
    return made_[type->place] = add(shape_of(definition_of(*type), depth));
  }

  Shape shape_of(DebugEntry type, int depth) {
    const auto alias = typedef_names_.find(type.place);
    Shape shape{.name = values::plain_type_name(alias != typedef_names_.end() ? alias->second : debug_.name(type)),
                .size = debug_.number(type, Attribute::byte_size).value_or(0)};
    const Tag tag = debug_.tag(type);
    if (tag == Tag::number) {
      shape.kind =
          kind_of_number(static_cast<NumberForm>(debug_.number(type, Attribute::encoding).value_or(0)), shape.size);
      shape.count = shape.kind == SWG_BYTES ? shape.size : 0;
    } else if (tag == Tag::pointer) {
      shape = {.kind = SWG_POINTER, .name = "pointer", .size = sizeof(void*)};
    } else if (tag == Tag::array) {
      shape = array_of(type, depth);
    } else if (debug_.has(type, Attribute::declaration) && tag != Tag::enumeration) {
      shape = {.kind = SWG_OMITTED, .name = concat("a ", shape.name, ", which the debug info only declares")};
    } else if (tag == Tag::enumeration) {
      add_enumerators(type, shape, depth);
    } else if (shape.name == "swg_handle") {
      shape.kind = SWG_HANDLE;
    } else if (is_class_tag(tag)) {
      shape.kind = SWG_RECORD;
      add_members(type, 0, shape, depth);
      if (tag == Tag::union_type) flatten_union(shape);
    } else {
      shape = {.kind = SWG_OMITTED, .name = "a reference, or a pointer to a member"};
    }
    return shape;
  }

  Shape array_of(DebugEntry type, int depth) {
    Shape shape = shapes[index_of(type_of(type), depth + 1)];
    std::vector<DebugEntry> ranges = debug_.children(type);
    std::ranges::reverse(ranges);
    for (const DebugEntry& range : ranges) {
      const std::uint64_t count = debug_.number(range, Attribute::count)
                                      .value_or(debug_.number(range, Attribute::upper_bound).value_or(UINT64_MAX) + 1);
      shape = {.kind = SWG_ARRAY, .name = "array", .size = count * shape.size, .element = add(shape), .count = count};
    }
    return shape;
  }

  void add_enumerators(DebugEntry type, Shape& shape, int depth) {
    shape.kind = SWG_ENUM;
    shape.element = index_of(type_of(type), depth + 1);
    if (shapes[shape.element].kind > SWG_U64) shape = {.kind = SWG_OMITTED, .name = "an enum of an unknown type"};
    for (const DebugEntry& child : debug_.children(type)) {
      if (const auto value = debug_.number(child, Attribute::value))
        shape.enumerators.push_back({std::string(debug_.name(child)), static_cast<std::int64_t>(*value)});
    }
  }

  // Those of its bases too. A Transient, an empty class and the pointer to the virtual functions are none.
  void add_members(DebugEntry type, std::uint64_t start, Shape& shape, int depth) {
    for (DebugEntry child : debug_.children(type)) {
      const Tag tag = debug_.tag(child);
      const bool is_artificial = debug_.has(child, Attribute::artificial);
      const bool is_destructor = debug_.name(child).starts_with('~') && !is_artificial &&
                                 debug_.number(child, Attribute::defaulted).value_or(0) == 0;
      if (is_destructor || (tag == Tag::member && is_artificial)) shape.flags |= values::destructor_flag;
      const bool is_part = tag == Tag::base_class || (tag == Tag::member && !debug_.has(child, Attribute::declaration));
      if (is_part && !is_artificial) add_member(child, start, shape, depth);
    }
  }

  void add_member(DebugEntry entry, std::uint64_t start, Shape& shape, int depth) {
    const auto type = type_of(entry);
    const std::string_view type_name = type ? debug_.name(*type) : "";
    if (type_name.starts_with("Transient<") || type_name.starts_with("enable_shared_from_this<")) return;
    const ShapeIndex index = index_of(type, depth + 1);
    Member member{std::string(debug_.name(entry)), index,
                  start + debug_.number(entry, Attribute::member_offset).value_or(0)};
    if (const auto bits = debug_.number(entry, Attribute::bit_size)) {
      if (member.name.empty() || *bits == 0) return;
      const std::uint64_t unit_bits = 8 * debug_.number(entry, Attribute::byte_size).value_or(shapes[index].size);
      const auto from_top = debug_.number(entry, Attribute::bit_offset);
      const std::uint64_t first =
          (8 * member.offset) +
          (from_top ? unit_bits - *from_top - *bits : debug_.number(entry, Attribute::data_bit_offset).value_or(0));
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
  DebugEntry definition_of(DebugEntry type) {
    if (!debug_.has(type, Attribute::declaration) || debug_.name(type).starts_with("basic_string<")) return type;
    if (definitions_.empty()) {
      for (const DebugEntry& top : units_) index_classes(top, "", 0);
    }
    const auto name = declarations_.find(type.place);
    const auto found = name != declarations_.end() ? definitions_.find(name->second) : definitions_.end();
    return found != definitions_.end() ? found->second : type;
  }

  void index_classes(DebugEntry scope, const std::string& prefix, int depth) {
    for (DebugEntry child : debug_.children(scope)) {
      const Tag tag = debug_.tag(child);
      if (depth == entry_depth_limit || (tag != Tag::name_space && !is_class_tag(tag))) continue;
      const std::string name = concat(prefix, "::", debug_.name(child));
      if (debug_.has(child, Attribute::declaration)) {
        declarations_.emplace(child.place, name);
      } else {
        definitions_.emplace(name, child);
      }
      index_classes(child, name, depth + 1);
    }
  }

  static constexpr std::uint32_t named_by_member_flag = 1U << 24U;  // A union, which may have no name of its own.

  DebugEntries& debug_;
  std::vector<DebugEntry> units_;
  std::map<const void*, ShapeIndex> made_;
  std::map<std::string, std::string> first_names_;  // Of each union's first member.
  std::map<const void*, std::string_view> typedef_names_;
  std::map<const void*, std::string> declarations_;
  std::map<std::string, DebugEntry> definitions_;
};

}  // namespace

std::string encode_anchored_types(DebugEntries& entries) {
  const AnchoredTypes types(entries);
  if (types.shapes.all.empty() || entries.has_lost_entries()) return {};
  const std::vector<std::byte> bytes = types.shapes.encode();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace swapgate
