#include "codeview_types.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "byte_reader.hpp"

namespace swapgate::codeview {
namespace {

constexpr TypeIndex first_record = 0x1000;

enum class Leaf : std::uint16_t {
  modifier = 0x1001,
  pointer = 0x1002,
  field_list = 0x1203,
  bit_field = 0x1205,
  base = 0x1400,
  virtual_base = 0x1401,
  indirect_virtual_base = 0x1402,
  continuation = 0x1404,
  virtual_table = 0x1409,
  enumerator = 0x1502,
  array = 0x1503,
  class_type = 0x1504,
  structure = 0x1505,
  union_type = 0x1506,
  enumeration = 0x1507,
  member = 0x150d,
  static_member = 0x150e,
  overloads = 0x150f,
  nested_type = 0x1510,
  method = 0x1511,
};

struct Primitive {
  TypeIndex index;
  std::string_view name;
  std::uint64_t size;
  NumberForm encoding;
};

constexpr auto primitives = std::to_array<Primitive>({
    {0x08, "HRESULT", 4, NumberForm::signed_number},
    {0x10, "signed char", 1, NumberForm::signed_letter},
    {0x11, "short", 2, NumberForm::signed_number},
    {0x12, "long", 4, NumberForm::signed_number},
    {0x13, "long long", 8, NumberForm::signed_number},
    {0x14, "__int128", 16, NumberForm::signed_number},
    {0x20, "unsigned char", 1, NumberForm::unsigned_number},
    {0x21, "unsigned short", 2, NumberForm::unsigned_number},
    {0x22, "unsigned long", 4, NumberForm::unsigned_number},
    {0x23, "unsigned long long", 8, NumberForm::unsigned_number},
    {0x24, "unsigned __int128", 16, NumberForm::unsigned_number},
    {0x30, "bool", 1, NumberForm::boolean},
    {0x40, "float", 4, NumberForm::real},
    {0x41, "double", 8, NumberForm::real},
    {0x42, "long double", 16, NumberForm::real},
    {0x43, "long double", 16, NumberForm::real},
    {0x46, "_Float16", 2, NumberForm::real},
    {0x68, "int8_t", 1, NumberForm::signed_number},
    {0x69, "uint8_t", 1, NumberForm::unsigned_number},
    {0x70, "char", 1, NumberForm::signed_letter},
    {0x71, "wchar_t", 2, NumberForm::unsigned_number},
    {0x72, "int16_t", 2, NumberForm::signed_number},
    {0x73, "uint16_t", 2, NumberForm::unsigned_number},
    {0x74, "int", 4, NumberForm::signed_number},
    {0x75, "unsigned int", 4, NumberForm::unsigned_number},
    {0x76, "int64_t", 8, NumberForm::signed_number},
    {0x77, "uint64_t", 8, NumberForm::unsigned_number},
    {0x78, "__int128", 16, NumberForm::signed_number},
    {0x79, "unsigned __int128", 16, NumberForm::unsigned_number},
    {0x7a, "char16_t", 2, NumberForm::unsigned_number},
    {0x7b, "char32_t", 4, NumberForm::unsigned_number},
    {0x7c, "char8_t", 1, NumberForm::unsigned_number},
});

// The low byte names a type, and any bit above makes it a pointer to that.
std::optional<Type> primitive_type(TypeIndex index) {
  if (index > 0xff) return Type{.tag = Tag::pointer, .size = sizeof(void*), .inner = index & 0xffU};
  const auto found = std::ranges::find(primitives, index, &Primitive::index);
  if (found == primitives.end()) return std::nullopt;
  return Type{.tag = Tag::number, .name = found->name, .size = found->size, .encoding = found->encoding};
}

TypeIndex read_index(ByteReader& reader) { return static_cast<TypeIndex>(reader.number(4)); }

// A small one stands for itself, and a larger one follows its kind.
std::uint64_t read_numeric(ByteReader& reader) {
  switch (const std::uint64_t first = reader.number(2)) {
    case 0x8000: return static_cast<std::uint64_t>(static_cast<std::int8_t>(reader.number(1)));
    case 0x8001: return static_cast<std::uint64_t>(static_cast<std::int16_t>(reader.number(2)));
    case 0x8002: return reader.number(2);
    case 0x8003: return static_cast<std::uint64_t>(static_cast<std::int32_t>(reader.number(4)));
    case 0x8004: return reader.number(4);
    case 0x8009:
    case 0x800a: return reader.number(8);
    default:
      if (first >= 0x8000) reader.fail();
      return first;
  }
}

Type read_named_type(ByteReader& reader, Leaf leaf) {
  constexpr std::uint64_t is_forward = 0x80;
  constexpr std::uint64_t has_unique_name = 0x200;
  reader.take(2);
  const std::uint64_t properties = reader.number(2);
  Type type{.tag = Tag::structure, .is_declaration = (properties & is_forward) != 0};
  if (leaf == Leaf::union_type) type.tag = Tag::union_type;
  if (leaf == Leaf::enumeration) {
    type.tag = Tag::enumeration;
    type.inner = read_index(reader);
  }
  type.fields = read_index(reader);
  if (type.tag == Tag::structure) reader.take(8);
  if (type.tag != Tag::enumeration) type.size = read_numeric(reader);
  type.name = reader.text();
  type.unique_name = (properties & has_unique_name) != 0 ? reader.text() : type.name;
  return type;
}

// Nothing for one that takes no part in the layout.
std::optional<Field> read_field(ByteReader& reader, Leaf leaf) {
  constexpr std::uint64_t made_by_compiler = 0x100;
  const std::uint64_t attributes = reader.number(2);
  Field field{.tag = Tag::member};
  if (leaf != Leaf::enumerator) field.type = read_index(reader);
  switch (leaf) {
    case Leaf::enumerator: field.tag = Tag::enumerator; [[fallthrough]];
    case Leaf::member:
      field.value = read_numeric(reader);
      field.name = reader.text();
      return field;
    case Leaf::base: return Field{.tag = Tag::base_class, .type = field.type, .value = read_numeric(reader)};
    case Leaf::virtual_base:
    case Leaf::indirect_virtual_base:
      reader.take(4);
      read_numeric(reader);
      read_numeric(reader);
      return Field{.tag = Tag::base_class, .name = "a virtual base"};
    case Leaf::virtual_table: return Field{.tag = Tag::member, .is_artificial = true};
    case Leaf::method:
      if (const std::uint64_t kind = (attributes >> 2U) & 7U; kind == 4 || kind == 6) reader.take(4);  // A new slot.
      field = {.tag = Tag::function, .name = reader.text(), .is_artificial = (attributes & made_by_compiler) != 0};
      return field.name.starts_with('~') ? std::optional(field) : std::nullopt;
    case Leaf::static_member:
    case Leaf::overloads:
    case Leaf::nested_type: reader.text(); return std::nullopt;
    default: reader.fail(); return std::nullopt;
  }
}

}  // namespace

Types::Types(std::string records) : bytes_(std::move(records)) {
  for (ByteReader reader(bytes_); !reader.rest().empty();) records_.push_back(reader.take(reader.number(2)));
  for (TypeIndex index = first_record; index - first_record < records_.size(); ++index) {
    const auto type = read(index);
    if (type && !type->unique_name.empty() && !type->is_declaration) definitions_.emplace(type->unique_name, index);
  }
}

std::string_view Types::record(TypeIndex index) const {
  return index >= first_record && index - first_record < records_.size() ? records_[index - first_record] : "";
}

// A record refers only to earlier ones, which ends any chain.
std::optional<Type> Types::read(TypeIndex index) const {
  for (ByteReader outer(record(index)); static_cast<Leaf>(outer.number(2)) == Leaf::modifier;) {
    const TypeIndex inner = read_index(outer);
    if (inner >= index) return std::nullopt;
    index = inner;
    outer = ByteReader(record(index));
  }
  if (index < first_record) return primitive_type(index);
  ByteReader reader(record(index));
  Type type;
  switch (const auto leaf = static_cast<Leaf>(reader.number(2))) {
    case Leaf::pointer:
      type = {.tag = Tag::pointer, .size = sizeof(void*), .inner = read_index(reader)};
      if (((reader.number(4) >> 5U) & 7U) != 0) type.tag = Tag::reference;  // Or a pointer to a member.
      break;
    case Leaf::array:
      type = {.tag = Tag::array, .inner = read_index(reader)};
      reader.take(4);
      type.size = read_numeric(reader);
      break;
    case Leaf::class_type:
    case Leaf::structure:
    case Leaf::union_type:
    case Leaf::enumeration: type = read_named_type(reader, leaf); break;
    default: return std::nullopt;
  }
  return reader.has_failed() ? std::nullopt : std::optional(type);
}

// Two files in C may each have their own struct of one name, and an incremental link keeps what a struct once was.
std::optional<Type> Types::find(TypeIndex index) const {
  const auto type = read(index);
  if (!type || !type->is_declaration) return type;
  std::optional<Type> definition;
  for (auto [next, end] = definitions_.equal_range(type->unique_name); next != end; ++next) {
    const auto other = read(next->second);
    if (definition && other && !are_alike(*definition, *other)) return type;
    definition = other;
  }
  return definition ? definition : type;
}

bool Types::are_alike(const Type& one, const Type& other) const {
  const auto layout_of = [&](const Type& type) {
    std::vector<std::tuple<std::string_view, TypeIndex, std::uint64_t, std::uint64_t, std::uint64_t>> layout;
    for (const Field& field : fields_of(type).value_or(std::vector<Field>())) {
      if (field.tag != Tag::function)
        layout.emplace_back(field.name, field.type, field.value, field.first_bit, field.bits);
    }
    return layout;
  };
  return one.size == other.size && layout_of(one) == layout_of(other);
}

std::uint64_t Types::size_of(TypeIndex index) const {
  const Type type = find(index).value_or(Type());
  return type.tag == Tag::enumeration ? read(type.inner).value_or(Type()).size : type.size;
}

void Types::unwrap_bit_field(Field& field) const {
  ByteReader reader(record(field.type));
  if (static_cast<Leaf>(reader.number(2)) != Leaf::bit_field) return;
  field.type = read_index(reader);
  field.bits = reader.number(1);
  field.first_bit = reader.number(1);
}

std::optional<std::vector<Field>> Types::fields_of(const Type& type) const {
  constexpr unsigned char first_padding = 0xf0;
  std::vector<Field> fields;
  for (TypeIndex next = type.fields; next != 0;) {
    const TypeIndex list = std::exchange(next, 0);
    ByteReader reader(record(list));
    if (static_cast<Leaf>(reader.number(2)) != Leaf::field_list) return std::nullopt;
    while (!reader.rest().empty()) {
      if (static_cast<unsigned char>(reader.rest().front()) >= first_padding) {
        reader.take(1);
      } else if (const auto leaf = static_cast<Leaf>(reader.number(2)); leaf == Leaf::continuation) {
        reader.take(2);
        next = read_index(reader);
      } else if (const auto field = read_field(reader, leaf)) {
        unwrap_bit_field(fields.emplace_back(*field));
      }
    }
    if (reader.has_failed() || next >= list) return std::nullopt;
  }
  return fields;
}

}  // namespace swapgate::codeview
