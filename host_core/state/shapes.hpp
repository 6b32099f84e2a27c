// Nested types as plain data, which means the same in any process: a checkpoint carries them beside its value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "swapgate/outcome.hpp"
#include "swapgate/schema.h"

namespace swapgate {

struct Enumerator {
  std::string name;
  std::int64_t value = 0;

  bool operator==(const Enumerator&) const = default;
};

// One row of the table of kinds.
struct KindFacts {
  std::string_view name;      // Empty for a number that is no kind.
  std::string_view cpp_name;  // Of a number.
  std::uint32_t width = 0;    // Of a number; 0 for any other kind.
  bool has_element = false;
  bool is_container = false;  // What it holds is not at a fixed place in it.
};

const KindFacts& facts_of(swg_kind kind);

namespace values {

using ShapeIndex = std::uint32_t;

struct Member {
  std::string name;
  ShapeIndex shape = 0;
  std::uint64_t offset = 0;
  std::uint32_t shift = 0;  // These two are 0 unless it is a bit-field.
  std::uint32_t bits = 0;
};

// Beside the flags of swg_shape.
inline constexpr std::uint32_t target_flag = 1U << 16U;      // Its values are numbered, for the pointers to them.
inline constexpr std::uint32_t destructor_flag = 1U << 17U;  // From debug info: it is more than its members.
inline constexpr std::uint32_t scattered_flag = 1U << 18U;   // A sequence whose elements do not follow each other.
inline constexpr std::uint32_t hiding_flag = 1U << 19U;      // A record with members that no pointer can be traced to.

// swg_shape says what each part means.
struct Shape {
  swg_kind kind = 0;
  std::string name;
  std::uint64_t size = 0;
  std::uint32_t flags = 0;
  ShapeIndex element = 0;
  std::uint64_t count = 0;
  std::vector<Member> members;
  std::vector<Enumerator> enumerators;

  // Set by Shapes::check.
  std::uint64_t least_bytes = 0;  // That one value takes in a checkpoint.
  bool is_padded = false;         // It would take none, and takes one because it is numbered.

  [[nodiscard]] bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
};

inline constexpr std::size_t shape_limit = 16384;
inline constexpr std::size_t nesting_limit = 64;  // Of records and arrays directly in each other.

// Types that refer to each other by position. The first is that of the whole value.
struct Shapes {
  std::vector<Shape> all;

  const Shape& operator[](ShapeIndex index) const { return all[index]; }
  // Fails on an unknown kind, a missing part, a type that holds itself, and sizes past the limits.
  Result<> check();
  // As C++ would, in short.
  [[nodiscard]] std::string spell(ShapeIndex index, int depth = 3) const;

  [[nodiscard]] std::vector<std::byte> encode() const;
  // The result has passed its check.
  static Result<Shapes> decode(std::span<const std::byte> bytes);
};

// Without namespaces, and spaced alike for each compiler.
std::string plain_type_name(std::string_view spelling);

}  // namespace values
}  // namespace swapgate
