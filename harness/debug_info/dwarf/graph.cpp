#include "debug_info/dwarf/graph.hpp"

#include <dwarf.h>

#include "system/text.hpp"

namespace swapgate::harness::dwarf {
namespace {

constexpr int chain_limit = 100'000;

const Graph graph;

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

bool is_qualifier(int tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
         tag == DW_TAG_atomic_type;
}

TypeView view_of(Die type) {
  Die alias;
  for (int links = 0; type.tag() == DW_TAG_typedef || is_qualifier(type.tag()); type = type.type()) {
    count_link(links);
    if (type.tag() == DW_TAG_typedef) alias = type;
  }
  return {.entry = entry_of(type), .alias = entry_of(alias)};
}

// GCC records its options. A level, as in -g1 or -ggdb3, holds until a later one, or until a plain -g.
bool is_compiled_with_types(std::string_view producer) {
  bool has_types = false;
  for (const std::string& option : split(producer)) {
    const std::string stem = option.substr(0, option.find_first_of("0123456789"));
    if (stem == "-g" || stem == "-ggdb") {
      has_types = !option.ends_with('0') && !option.ends_with('1');
    } else if (stem.starts_with("-gdwarf") && !contains(producer, " -g1") && !contains(producer, " -ggdb1")) {
      has_types = true;
    }
  }
  return has_types;
}

}  // namespace

Entry entry_of(const Die& die) { return {.reader = &graph, .record = die.raw()->addr, .context = die.raw()->cu}; }

Die die_of(const Entry& entry) {
  Dwarf_Die die{};
  die.addr = entry.record;
  die.cu = static_cast<Dwarf_CU*>(entry.context);
  return Die(die);
}

TypeView type_held_by(const Die& holder) { return view_of(holder.type()); }

std::string_view Graph::name_of(const Entry& entry) const { return die_of(entry).name(); }

// A class that is only declared has no line, but the member functions that are used have.
reports::SourceLine Graph::declared_at(const Entry& entry) const {
  const Die die = die_of(entry);
  if (die.has(DW_AT_declaration) && !die.has(DW_AT_decl_line)) {
    for (const Die& child : die) {
      if (child.has(DW_AT_decl_line)) return child.declared_at();
    }
  }
  return die.declared_at();
}

std::optional<std::uint64_t> Graph::line_of(const Entry& entry) const { return die_of(entry).number(DW_AT_decl_line); }

bool Graph::is_rust(const Entry& entry) const { return die_of(entry).unit().number(DW_AT_language) == DW_LANG_Rust; }

TypeView Graph::type_of(const Entry& entry) const {
  const Die die = die_of(entry);
  const int tag = die.tag();
  if (tag == DW_TAG_variable || tag == DW_TAG_member || tag == DW_TAG_inheritance) return type_held_by(die);
  return view_of(die);
}

bool Graph::is_constant(const Entry& entry) const {
  constexpr int links_followed = 16;
  Die type = die_of(entry).type();
  for (int links = 0; links < links_followed; ++links) {
    if (type.tag() != DW_TAG_typedef && type.tag() != DW_TAG_array_type) break;
    type = type.type();
  }
  return type.tag() == DW_TAG_const_type;
}

// With -g1 a function is described, but not its parameters or result, and so looks like `void f()`.
bool Graph::has_types(const Entry& entry) const {
  const Die die = die_of(entry);
  if (die.flag(DW_AT_type) || die.flag(DW_AT_prototyped) || !parameters_of({.entry = entry}).empty()) return true;
  const Die unit = die.unit();
  for (const Die& child : unit) {
    if (child.tag() == DW_TAG_base_type) return true;
  }
  const std::string_view producer = unit.text(DW_AT_producer);
  return contains(producer, "clang version") || (producer.starts_with("GNU") && is_compiled_with_types(producer));
}

Shape Graph::shape_of(const TypeView& type) const {
  const Die die = die_of(type.entry);
  switch (die.tag()) {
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

bool Graph::is_only_declared(const TypeView& type) const { return die_of(type.entry).has(DW_AT_declaration); }

std::optional<std::uint64_t> Graph::size_of(const TypeView& type) const {
  std::uint64_t elements = 1;
  TypeView element = type;
  for (int links = 0; element.shape() == Shape::array; element = element.inner()) {
    count_link(links);
    elements *= element.count().value_or(0);
  }
  if (element.shape() == Shape::pointer) return elements * die_of(element.entry).pointer_bytes();
  if (element.shape() == Shape::member_pointer) {
    // One to a function also holds an adjustment of `this`.
    const std::uint64_t words = element.inner().shape() == Shape::function ? 2 : 1;
    return elements * words * die_of(element.entry).pointer_bytes();
  }
  const auto each = die_of(element.entry).number(DW_AT_byte_size);
  if (!each) return std::nullopt;
  return elements * *each;
}

TypeView Graph::inner_of(const TypeView& type) const {
  const Die die = die_of(type.entry);
  if (shape_of(type) == Shape::array && type.dimension + 1 < dimensions_of(die).size()) {
    return {.entry = type.entry, .dimension = type.dimension + 1};
  }
  return type_held_by(die);
}

Encoding Graph::encoding_of(const TypeView& type) const {
  switch (die_of(type.entry).number(DW_AT_encoding).value_or(0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char: return Encoding::with_sign;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return Encoding::without_sign;
    case DW_ATE_boolean: return Encoding::truth;
    case DW_ATE_float: return Encoding::real;
    case DW_ATE_complex_float: return Encoding::complex;
    case DW_ATE_decimal_float: return Encoding::decimal;
    default: return Encoding::other;
  }
}

std::vector<Enumerator> Graph::enumerators_of(const TypeView& type) const {
  std::vector<Enumerator> enumerators;
  for (const Die& child : die_of(type.entry)) {
    if (child.tag() != DW_TAG_enumerator) continue;
    enumerators.push_back({.name = child.name(), .value = child.number(DW_AT_const_value).value_or(0)});
  }
  return enumerators;
}

bool Graph::is_plain_pointer(const TypeView& type) const {
  const Die die = die_of(type.entry);
  return die.tag() == DW_TAG_pointer_type && !die.name().starts_with("alloc::boxed");
}

TypeView Graph::owner_of(const TypeView& type) const {
  return view_of(die_of(type.entry).link(DW_AT_containing_type).unstubbed());
}

std::optional<std::uint64_t> Graph::count_of(const TypeView& type) const {
  const std::vector<Die> ranges = dimensions_of(die_of(type.entry));
  if (type.dimension >= ranges.size()) return std::nullopt;
  const Die& range = ranges[type.dimension];
  const auto last = range.number(DW_AT_upper_bound);
  const std::uint64_t count = last ? *last + 1 : range.number(DW_AT_count).value_or(0);
  if (count == 0) return std::nullopt;
  return count;
}

std::vector<Parameter> Graph::parameters_of(const TypeView& type) const {
  std::vector<Parameter> parameters;
  for (const Die& child : die_of(type.entry)) {
    if (child.tag() == DW_TAG_formal_parameter) {
      parameters.push_back(
          {.name = child.name(), .type = type_held_by(child), .is_implicit = child.flag(DW_AT_artificial)});
    } else if (child.tag() == DW_TAG_unspecified_parameters) {
      parameters.push_back({.is_ellipsis = true});
    }
  }
  return parameters;
}

}  // namespace swapgate::harness::dwarf
