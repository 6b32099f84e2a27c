#include "numbers.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace swapgate::values {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64 && std::endian::native == std::endian::little);

bool is_signed_kind(swg_kind kind) { return kind >= SWG_I8 && kind <= SWG_I64; }

std::int64_t cut_to(std::uint64_t value, std::uint32_t bits, bool is_signed) {
  const std::uint64_t top = value << (64 - bits);
  return is_signed ? static_cast<std::int64_t>(top) >> (64 - bits) : static_cast<std::int64_t>(top >> (64 - bits));
}

template <class Real>
Real load_real(const std::byte* from) {
  Real real{};
  std::memcpy(&real, from, sizeof real);
  return real;
}

template <class Real>
bool store_real(Number number, std::byte* to) {
  if (std::isfinite(number) && std::abs(number) > std::numeric_limits<Real>::max()) return false;
  const auto real = static_cast<Real>(number);
  std::memcpy(to, &real, sizeof real);
  return real == number || std::isnan(number);
}

template <class Real>
std::string spell_real(const std::byte* from) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), load_real<Real>(from)).ptr};
}

}  // namespace

std::int64_t as_kind(swg_kind kind, std::int64_t value) {
  return cut_to(static_cast<std::uint64_t>(value), 8 * facts_of(kind).width, is_signed_kind(kind));
}

std::int64_t load_integer(swg_kind kind, const std::byte* from) {
  std::int64_t value = 0;
  std::memcpy(&value, from, facts_of(kind).width);
  return as_kind(kind, value);
}

Number load_number(swg_kind kind, const std::byte* from) {
  if (kind == SWG_F32) return load_real<float>(from);
  if (kind == SWG_F64) return load_real<double>(from);
  const std::int64_t value = load_integer(kind, from);
  return is_signed_kind(kind) ? static_cast<Number>(value) : static_cast<Number>(static_cast<std::uint64_t>(value));
}

bool store_number(swg_kind kind, Number number, std::byte* to) {
  if (kind == SWG_F32) return store_real<float>(number, to);
  if (kind == SWG_F64) return store_real<double>(number, to);
  const std::uint32_t width = facts_of(kind).width;
  const int bits = kind == SWG_BOOL ? 1 : static_cast<int>(8 * width) - (is_signed_kind(kind) ? 1 : 0);
  const Number end = std::ldexp(Number{1}, bits);
  if (number != std::trunc(number) || number >= end || number < (is_signed_kind(kind) ? -end : 0)) return false;
  const std::uint64_t value =
      number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number)) : static_cast<std::uint64_t>(number);
  std::memcpy(to, &value, width);
  return true;
}

std::string spell_number(swg_kind kind, const std::byte* from) {
  if (kind == SWG_F32) return spell_real<float>(from);
  if (kind == SWG_F64) return spell_real<double>(from);
  const std::int64_t value = load_integer(kind, from);
  return is_signed_kind(kind) ? std::to_string(value) : std::to_string(static_cast<std::uint64_t>(value));
}

std::int64_t load_bits(swg_kind kind, const Member& member, const std::byte* record) {
  std::uint64_t value = 0;
  for (std::uint32_t bit = 0; bit < member.bits; ++bit) {
    const std::uint32_t place = member.shift + bit;
    value |= (std::to_integer<std::uint64_t>(record[member.offset + (place / 8)] >> (place % 8)) & 1U) << bit;
  }
  return cut_to(value, member.bits, is_signed_kind(kind));
}

bool store_bits(swg_kind kind, const Member& member, std::int64_t value, std::byte* record) {
  for (std::uint32_t bit = 0; bit < member.bits; ++bit) {
    const std::uint32_t place = member.shift + bit;
    const std::byte mask = std::byte{1} << (place % 8);
    std::byte& byte = record[member.offset + (place / 8)];
    byte = ((static_cast<std::uint64_t>(value) >> bit) & 1U) != 0 ? byte | mask : byte & ~mask;
  }
  return load_bits(kind, member, record) == value;
}

}  // namespace swapgate::values
