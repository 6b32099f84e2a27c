#include "state/shapes.hpp"

#include <array>
#include <cctype>

#include "cursor.hpp"

namespace swapgate {

const KindFacts& facts_of(swg_kind kind) {
  static constexpr std::array<KindFacts, SWG_OMITTED + 1> kinds{{
      {},
      {.name = "bool", .cpp_name = "bool", .width = 1},
      {.name = "i8", .cpp_name = "int8_t", .width = 1},
      {.name = "i16", .cpp_name = "int16_t", .width = 2},
      {.name = "i32", .cpp_name = "int32_t", .width = 4},
      {.name = "i64", .cpp_name = "int64_t", .width = 8},
      {.name = "u8", .cpp_name = "uint8_t", .width = 1},
      {.name = "u16", .cpp_name = "uint16_t", .width = 2},
      {.name = "u32", .cpp_name = "uint32_t", .width = 4},
      {.name = "u64", .cpp_name = "uint64_t", .width = 8},
      {.name = "f32", .cpp_name = "float", .width = 4},
      {.name = "f64", .cpp_name = "double", .width = 8},
      {.name = "enum", .has_element = true},
      {.name = "reference"},
      {.name = "resource"},
      {.name = "bytes"},
      {.name = "record"},
      {.name = "array", .has_element = true},
      {.name = "sequence", .has_element = true, .is_container = true},
      {.name = "keyed", .is_container = true},
      {.name = "choice", .is_container = true},
      {.name = "owner", .is_container = true},
      {.name = "shared", .is_container = true},
      {.name = "weak"},
      {.name = "pointer"},
      {.name = "coded", .has_element = true},
      {.name = "handle"},
      {.name = "omitted"},
  }};
  return kinds[kind < kinds.size() ? kind : 0];
}

namespace values {
namespace {

constexpr std::uint64_t value_bytes_limit = std::uint64_t{1} << 40U;

Result<> check_parts(const Shapes& shapes, const Shape& shape) {
  const auto wrong = [&](const char* what) { return fail(Failure::bad_schema, "the shape ", shape.name, " ", what); };
  const KindFacts& facts = facts_of(shape.kind);
  if (facts.name.empty() || shape.kind == SWG_REFERENCE || shape.kind == SWG_RESOURCE)
    return wrong("has a kind that no shape may have");
  const auto is_missing = [&](ShapeIndex index) { return index >= shapes.all.size(); };
  if (is_missing(shape.element) || std::ranges::any_of(shape.members, is_missing, &Member::shape))
    return wrong("lacks a part");
  if (shape.kind == SWG_KEYED && shape.members.size() - 1 > 1) return wrong("needs a key, and at most one value");
  const swg_kind element = shapes[shape.element].kind;
  if (shape.kind == SWG_ENUM && (element < SWG_BOOL || element > SWG_U64)) return wrong("needs an integer type");
  if (shape.members.size() > checkpoint_format::field_limit ||
      shape.enumerators.size() > checkpoint_format::enumerator_limit) {
    return fail(Failure::over_limit, shape.name, " has more than ", checkpoint_format::field_limit, " members or ",
                checkpoint_format::enumerator_limit, " enumerators");
  }
  return {};
}

// Finds the least size of each shape, and with that how deeply they nest.
class Measurer {
 public:
  explicit Measurer(Shapes& shapes) : shapes_(shapes), heights_(shapes.all.size()) {}

  // False if it is too deep or too large. A type that holds itself is too deep.
  bool measure(ShapeIndex index, std::size_t depth = 0) {
    if (heights_[index] != 0) return depth + heights_[index] <= nesting_limit;
    if (depth == nesting_limit) return false;
    Shape& shape = shapes_.all[index];
    std::uint64_t least = own_bytes(shape);
    std::size_t height = 1;
    const auto add = [&](ShapeIndex part, std::uint64_t count) {
      if (!measure(part, depth + 1)) return false;
      height = std::max(height, heights_[part] + 1);
      const std::uint64_t each = shapes_[part].least_bytes;
      least += count * each;
      return count <= value_bytes_limit / std::max<std::uint64_t>(each, 1);
    };
    const KindFacts& facts = facts_of(shape.kind);
    if (facts.has_element && !facts.is_container && !add(shape.element, shape.kind == SWG_ARRAY ? shape.count : 1))
      return false;
    if (shape.kind == SWG_RECORD &&
        !std::ranges::all_of(shape.members, [&](const Member& member) { return add(member.shape, 1); }))
      return false;
    shape.is_padded = least == 0 && shape.has(target_flag);
    shape.least_bytes = shape.is_padded ? 1 : least;
    heights_[index] = height;
    return least <= value_bytes_limit;
  }

 private:
  // values/stream.hpp has the format.
  static std::uint64_t own_bytes(const Shape& shape) {
    switch (shape.kind) {
      case SWG_BYTES: return shape.count;
      case SWG_SEQUENCE:
      case SWG_KEYED: return 8;
      case SWG_CHOICE:
      case SWG_OWNER:
      case SWG_SHARED:
      case SWG_WEAK:
      case SWG_POINTER:
      case SWG_HANDLE: return 4;
      default: return facts_of(shape.kind).width;
    }
  }

  Shapes& shapes_;
  std::vector<std::size_t> heights_;
};

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

// Takes off the name at the end of `text`, with any template arguments.
void drop_last_name(std::string& text) {
  for (int depth = 0; !text.empty() && (depth > 0 || text.back() == '>' || text.back() == ')'); text.pop_back()) {
    if (text.back() == '>' || text.back() == ')') ++depth;
    if (text.back() == '<' || text.back() == '(') --depth;
  }
  while (!text.empty() && is_word_letter(text.back())) text.pop_back();
}

}  // namespace

Result<> Shapes::check() {
  if (all.size() - 1 >= shape_limit)
    return fail(Failure::over_limit, "the state has ", all.size(), " types; 1 to ", shape_limit, " are possible");
  for (const Shape& shape : all) {
    if (auto checked = check_parts(*this, shape); !checked) return checked;
  }
  Measurer measurer(*this);
  for (ShapeIndex index = 0; index < all.size(); ++index) {
    if (!measurer.measure(index)) {
      return fail(Failure::over_limit, all[index].name, " is too large, or has more than ", nesting_limit,
                  " types directly in each other");
    }
  }
  return {};
}

std::string Shapes::spell(ShapeIndex index, int depth) const {
  const Shape& shape = all[index];
  const KindFacts& facts = facts_of(shape.kind);
  if (facts.width != 0) return std::string(facts.cpp_name);
  if (depth == 0) return "...";
  if (shape.kind == SWG_ARRAY) return concat("std::array<", spell(shape.element, depth - 1), ", ", shape.count, ">");
  if (shape.kind == SWG_SEQUENCE && shape.name == "basic_string") return "std::string";
  if (shape.kind == SWG_SEQUENCE) return concat("std::", shape.name, "<", spell(shape.element, depth - 1), ">");
  if (!facts.is_container && shape.name != "pair" && shape.name != "tuple") return shape.name;
  std::string arguments;
  for (const Member& member : shape.members)
    arguments += concat(arguments.empty() ? "" : ", ", spell(member.shape, depth - 1));
  return concat("std::", shape.name, "<", arguments, ">");
}

std::vector<std::byte> Shapes::encode() const {
  std::vector<std::byte> bytes;
  const auto put_bytes = [&](const void* data, std::size_t size) {
    const std::size_t start = bytes.size();
    bytes.resize(start + checkpoint_format::padded(size));
    if (size > 0) std::memcpy(&bytes[start], data, size);
  };
  const auto put = [&](std::initializer_list<std::uint64_t> words) { put_bytes(words.begin(), words.size() * 8); };
  const auto put_text = [&](const std::string& text) {
    put({text.size()});
    put_bytes(text.data(), text.size());
  };
  put({all.size()});
  for (const Shape& shape : all) {
    put({shape.kind});
    put_text(shape.name);
    put({shape.size, shape.flags, shape.element, shape.count, shape.members.size()});
    for (const Member& member : shape.members) {
      put_text(member.name);
      put({member.shape, member.offset, member.shift, member.bits});
    }
    put({shape.enumerators.size()});
    for (const Enumerator& enumerator : shape.enumerators) {
      put_text(enumerator.name);
      put({static_cast<std::uint64_t>(enumerator.value)});
    }
  }
  return bytes;
}

// Braces evaluate their elements in order.
Result<Shapes> Shapes::decode(std::span<const std::byte> bytes) {
  using namespace checkpoint_format;
  Cursor in(bytes, 0);
  const auto member = [&] { return Member{in.text(), in.small(), in.word(), in.at_most(7), in.at_most(64)}; };
  const auto enumerator = [&] { return Enumerator{in.text(), static_cast<std::int64_t>(in.word())}; };
  const auto shape = [&] {
    return Shape{in.small(),
                 in.text(),
                 in.word(),
                 in.small(),
                 in.small(),
                 in.word(),
                 read_list(in, field_limit, member),
                 read_list(in, enumerator_limit, enumerator)};
  };
  Shapes shapes{read_list(in, shape_limit, shape)};
  if (in.broken() || in.offset() != bytes.size() || !shapes.check())
    return fail(Failure::damaged, "the description of the state is damaged");
  return shapes;
}

std::string plain_type_name(std::string_view spelling) {
  std::string name;
  while (!spelling.empty()) {
    std::size_t taken = 1;
    if (spelling.starts_with("{anonymous}::")) {
      taken = spelling.find(':') + 2;
    } else if (spelling.starts_with("::")) {
      drop_last_name(name);
      taken = 2;
    } else if (spelling.starts_with("(unnamed") || spelling.starts_with("<unnamed")) {
      name += "unnamed";  // Clang adds its line, which any edit changes.
      taken = std::min(spelling.find(spelling[0] == '(' ? ')' : '>'), spelling.size() - 1) + 1;
    } else if (!spelling.starts_with(" >") && !spelling.starts_with(" *")) {
      name += spelling[0];
    }
    spelling.remove_prefix(taken);
  }
  return name;
}

}  // namespace values
}  // namespace swapgate
