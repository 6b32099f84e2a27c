// A checkpoint is a sequence of 64-bit words. A blob is its size, then its bytes padded to a whole word.
//
//   magic, frame
//   schema:    version, type count, {id, name, field count, {id, kind, name, target, count, {name, value}}}
//   resources: count, {id, size, recipe}
//   objects:   {position of the type, id, one word or blob per field}, or for an array
//              {position with the columns mark, count, the ids, one column per field}
//   value:     perhaps the value mark, its shapes as a blob, and itself as a blob; values/stream.hpp has that format
//   the end mark
//
// A column has each object's value in the C type of its kind, and is padded to a whole word.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "state/checkpoint.hpp"

namespace swapgate::checkpoint_format {

inline constexpr std::uint64_t magic = 0x0000'0001'4347'5753;  // "SWGC", format 1.
inline constexpr std::uint64_t end_mark = UINT64_MAX;
inline constexpr std::uint64_t value_mark = UINT64_MAX - 1;
inline constexpr std::uint64_t columns_mark = std::uint64_t{1} << 62U;
inline constexpr std::size_t word_bytes = 8;

inline constexpr std::size_t type_limit = 4096;
inline constexpr std::size_t field_limit = 1024;
inline constexpr std::size_t enumerator_limit = 4096;
inline constexpr std::size_t name_limit_bytes = 255;

constexpr std::uint64_t padded(std::uint64_t size) { return (size + word_bytes - 1) / word_bytes * word_bytes; }

// If there is one, the type's objects cannot be an array.
const Field* field_of_bytes(const Type& type);
// Of the ids and the columns of that many objects.
std::uint64_t columns_bytes(const Type& type, std::uint64_t count);
// From the first id to that field's column.
std::uint64_t column_offset(const Type& type, std::uint64_t count, std::size_t field);
// Fills one value per field from the columns of `count` objects.
void read_columns(const Type& type, const std::byte* ids, std::size_t count, std::size_t index, swg_value* values);

// Empty for a kind that no numbered field has.
inline std::string_view kind_name(swg_kind kind) { return kind <= SWG_BYTES ? facts_of(kind).name : ""; }
// Whether a field can hold the value. References and resources are checked apart.
inline bool fits(const Field& field, const swg_value& value) {
  switch (field.kind) {
    case SWG_BOOL: return value.natural <= 1;
    case SWG_I8: return std::in_range<std::int8_t>(value.integer);
    case SWG_I16: return std::in_range<std::int16_t>(value.integer);
    case SWG_I32: return std::in_range<std::int32_t>(value.integer);
    case SWG_U8: return std::in_range<std::uint8_t>(value.natural);
    case SWG_U16: return std::in_range<std::uint16_t>(value.natural);
    case SWG_U32: return std::in_range<std::uint32_t>(value.natural);
    case SWG_F32: return !std::isfinite(value.real) || std::abs(value.real) <= std::numeric_limits<float>::max();
    case SWG_ENUM: return std::ranges::count(field.enumerators, value.integer, &Enumerator::value) > 0;
    default: return true;
  }
}

}  // namespace swapgate::checkpoint_format
