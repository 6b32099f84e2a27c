// A PDB refers to a class by a declaration, even for a member that holds one. This finds the definitions, and then all
// that follows from their sizes.
#include <algorithm>

#include "debug_info/pdb/converter/program.hpp"

namespace swapgate::harness::pdb {
namespace {

// Empty if nothing can refer to it.
std::string_view key_of(const Type& type) {
  if (!type.unique_name.empty()) return type.unique_name;
  return own_name_of(type).empty() ? std::string_view() : type.name;
}

// C lets two files each have a struct of one name, and nothing tells which one a declaration means. It then stays a
// declaration, so that all of them are compared.
void link_declaration(Program& program, Type& declaration, const std::vector<TypeId>& definitions) {
  const Type& last = program.types[definitions.back()];
  const auto is_namesake = [&](TypeId each) {
    const Type& other = program.types[each];
    return other.file != last.file && !other.name.starts_with("std::");
  };
  if (std::ranges::none_of(definitions, is_namesake)) declaration.stands_for = definitions.back();
  declaration.size = last.size;
}

void link_declarations(Program& program) {
  std::unordered_map<std::string_view, std::vector<TypeId>> definitions;
  for (TypeId id = 0; id < program.types.size(); ++id) {
    const Type& type = program.types[id];
    if (type.is_tagged() && !type.is_only_declared && !key_of(type).empty()) definitions[key_of(type)].push_back(id);
  }
  for (Type& type : program.types) {
    if (!type.is_only_declared) continue;
    const auto found = definitions.find(key_of(type));
    if (found != definitions.end()) link_declaration(program, type, found->second);
  }
}

// The number under an enumeration gives its size, and the sign of its values.
void complete_enumeration(const Program& program, Type& type) {
  const Type& number = program[type.inner];
  type.size = number.size;
  type.encoding = number.encoding == Encoding::truth ? Encoding::without_sign : number.encoding;
  if (type.encoding != Encoding::with_sign || type.size == 0 || type.size >= 8) return;
  const std::uint64_t sign = std::uint64_t{1} << ((8 * type.size) - 1);
  for (Part& each : type.parts) each.value = ((each.value & ((2 * sign) - 1)) ^ sign) - sign;
}

void place_bit_fields(const Program& program, Type& record) {
  for (Part& part : record.parts) {
    if (part.kind != PartKind::member || part.type >= program.types.size()) continue;
    part.value += program.types[part.type].bit_offset;
    part.bit_size = program.types[part.type].bit_size;
  }
}

// The members of an unnamed union are listed as the record's own, and show only by sharing bytes.
void mark_alternatives(const Program& program, Type& record) {
  std::vector<Part*> members;
  for (Part& part : record.parts) {
    if (part.kind == PartKind::member) members.push_back(&part);
  }
  std::ranges::stable_sort(members, {}, &Part::value);
  Part* furthest = nullptr;
  std::uint64_t end = 0;
  for (Part* member : members) {
    member->is_alternative = record.is_union;
    const std::uint64_t bits = member->bit_size != 0 ? member->bit_size : 8 * program[member->type].size;
    if (furthest != nullptr && member->value < end && bits != 0) {
      member->is_alternative = true;
      furthest->is_alternative = true;
    }
    if (member->value + bits <= end) continue;
    end = member->value + bits;
    furthest = member;
  }
}

// rustc writes an enum with fields as a union of "variant0", "variant1" and so on, and "tag". Each variant is a struct
// with the fields in its "value", and with constants that say which tags it has.
void unwrap_variants(const Program& program, Type& record) {
  for (Part& part : record.parts) {
    const Type& wrapper = program[part.type];
    if (!part.name.starts_with("variant") || !own_name_of(wrapper).starts_with("Variant")) continue;
    const auto value = std::ranges::find(wrapper.parts, "value", &Part::name);
    if (value == wrapper.parts.end()) continue;
    const auto tag = program.discriminants.find(wrapper.name + "::DISCR_EXACT");
    if (tag != program.discriminants.end()) part.discriminant = tag->second;
    part.kind = PartKind::variant;
    part.type = value->type;
    part.name = own_name_of(program[value->type]);
  }
  if (std::ranges::count(record.parts, PartKind::variant, &Part::kind) == 0) return;
  for (Part& part : record.parts) {
    if (part.kind != PartKind::member || part.name != "tag") continue;
    part.name = "(discriminant)";
    part.is_alternative = false;
  }
}

}  // namespace

void link_definitions(Program& program) {
  for (Type& type : program.types) {
    if (type.shape == Shape::enumeration) complete_enumeration(program, type);
  }
  link_declarations(program);
  for (Type& type : program.types) {
    if (type.shape == Shape::pointer) type.points_to_constant = program.is_constant(type.inner);
    if (type.shape == Shape::array && program[type.inner].size != 0) type.count = type.size / program[type.inner].size;
    if (type.shape != Shape::record) continue;
    place_bit_fields(program, type);
    mark_alternatives(program, type);
    if (type.is_rust && type.is_union) unwrap_variants(program, type);
  }
  for (Symbol& symbol : program.symbols) {
    if (symbol.role != SymbolRole::variable && symbol.role != SymbolRole::thread_variable) continue;
    symbol.size = static_cast<std::uint32_t>(program[symbol.type].size);
    symbol.is_constant = program.is_constant(symbol.type);
  }
}

}  // namespace swapgate::harness::pdb
