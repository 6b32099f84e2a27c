// Numbers of any kind, in memory or in a checkpoint.
#pragma once

#include "state/shapes.hpp"

namespace swapgate::values {

// It holds each value of each kind exactly.
using Number = long double;

Number load_number(swg_kind kind, const std::byte* from);
// False unless the kind holds it exactly.
bool store_number(swg_kind kind, Number number, std::byte* to);
std::string spell_number(swg_kind kind, const std::byte* from);

// These go by bits, as enumerators do: the value is cut to the kind's width, and extended if that is signed.
std::int64_t load_integer(swg_kind kind, const std::byte* from);
std::int64_t as_kind(swg_kind kind, std::int64_t value);

// Of a bit-field in the record at `record`.
std::int64_t load_bits(swg_kind kind, const Member& member, const std::byte* record);
// False unless it fits.
bool store_bits(swg_kind kind, const Member& member, std::int64_t value, std::byte* record);

// The kind of a number, or of an enum's integer type.
inline swg_kind number_kind(const Shapes& shapes, const Shape& shape) {
  return shape.kind == SWG_ENUM ? shapes[shape.element].kind : shape.kind;
}

}  // namespace swapgate::values
