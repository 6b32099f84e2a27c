// The types that a PDB does not describe, since their indices say all.
#include <algorithm>
#include <array>

#include "debug_info/pdb/converter/program.hpp"

namespace swapgate::harness::pdb {
namespace {

constexpr TypeId void_index = 0x03;
constexpr TypeId null_pointer_index = 0x103;
constexpr TypeId pointer_mode = 0x600;  // Added to an index, it makes a pointer of 64 bits.
constexpr TypeId first_described_index = 0x1000;

struct BuiltIn {
  TypeId index;
  std::string_view name;
  std::uint64_t size;
  Encoding encoding;
  std::array<std::string_view, 3> other_names;  // Microsoft's, and those of Rust and Zig.
};

constexpr auto built_ins = std::to_array<BuiltIn>({
    {0x08, "HRESULT", 4, Encoding::with_sign},
    {0x10, "signed char", 1, Encoding::with_sign, {"i8"}},
    {0x20, "unsigned char", 1, Encoding::without_sign, {"u8"}},
    {0x68, "signed char", 1, Encoding::with_sign},
    {0x69, "unsigned char", 1, Encoding::without_sign},
    {0x70, "char", 1, Encoding::with_sign},
    {0x71, "wchar_t", 2, Encoding::without_sign, {"__wchar_t"}},
    {0x7a, "char16_t", 2, Encoding::without_sign},
    {0x7b, "char32_t", 4, Encoding::without_sign},
    {0x7c, "char8_t", 1, Encoding::without_sign},
    {0x11, "short", 2, Encoding::with_sign, {"i16"}},
    {0x21, "unsigned short", 2, Encoding::without_sign, {"u16"}},
    {0x72, "short", 2, Encoding::with_sign},
    {0x73, "unsigned short", 2, Encoding::without_sign},
    {0x12, "long", 4, Encoding::with_sign},
    {0x22, "unsigned long", 4, Encoding::without_sign},
    {0x74, "int", 4, Encoding::with_sign, {"i32"}},
    {0x75, "unsigned int", 4, Encoding::without_sign, {"unsigned", "u32"}},
    {0x13, "long long", 8, Encoding::with_sign, {"__int64", "i64", "isize"}},
    {0x23, "unsigned long long", 8, Encoding::without_sign, {"unsigned __int64", "u64", "usize"}},
    {0x76, "long long", 8, Encoding::with_sign},
    {0x77, "unsigned long long", 8, Encoding::without_sign},
    {0x14, "__int128", 16, Encoding::with_sign, {"i128"}},
    {0x24, "unsigned __int128", 16, Encoding::without_sign, {"u128"}},
    {0x78, "__int128", 16, Encoding::with_sign},
    {0x79, "unsigned __int128", 16, Encoding::without_sign},
    {0x46, "_Float16", 2, Encoding::real},
    {0x40, "float", 4, Encoding::real, {"f32"}},
    {0x41, "double", 8, Encoding::real, {"f64"}},
    {0x42, "long double", 16, Encoding::real},
    {0x43, "long double", 16, Encoding::real},
    {0x50, "complex float", 8, Encoding::complex},
    {0x51, "complex double", 16, Encoding::complex},
    {0x30, "bool", 1, Encoding::truth},
    {0x31, "bool16", 2, Encoding::truth},
    {0x32, "bool32", 4, Encoding::truth},
    {0x33, "bool64", 8, Encoding::truth},
});

Type pointer_to_built_in(TypeId index) {
  return {{.size = 8, .inner = index, .shape = Shape::pointer, .is_known = true, .is_plain_pointer = true}};
}

}  // namespace

std::vector<Type> built_in_types() {
  std::vector<Type> types(first_described_index);
  types[void_index].stands_for = no_type;
  types[pointer_mode + void_index] = pointer_to_built_in(no_type);
  types[pointer_mode] = pointer_to_built_in(no_type);
  types[null_pointer_index] = {{.size = 8, .is_known = true}, "decltype(nullptr)"};
  for (const BuiltIn& each : built_ins) {
    types[each.index] = {{.size = each.size, .shape = Shape::number, .encoding = each.encoding, .is_known = true},
                         std::string(each.name)};
    types[pointer_mode + each.index] = pointer_to_built_in(each.index);
  }
  return types;
}

std::optional<TypeId> built_in_named(std::string_view name) {
  if (name == "void" || name.empty()) return no_type;
  if (name == "std::nullptr_t") return null_pointer_index;
  for (const BuiltIn& each : built_ins) {
    if (each.name == name || std::ranges::count(each.other_names, name) > 0) return each.index;
  }
  return std::nullopt;
}

}  // namespace swapgate::harness::pdb
