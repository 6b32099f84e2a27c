// A value in a checkpoint is its parts in order, with no padding. A word here has 32 bits.
//
//   number, enum, bytes    as in memory
//   record, array, coded   the members, the elements, or the copy
//   sequence, keyed        count, capacity, the elements or entries
//   choice, owner          the position of what it holds, from 1, and that; or 0
//   shared                 the same, the first time that the object is met; later `shared_again` and its number
//   weak                   the number of a shared object; 0 or `outside`
//   pointer                the number of its target; 0, `gone` or `outside`
//   handle                 1 if it was in use
//
// Targets and shared objects count from 1, in the order that they are met; those that follow each other in memory
// are met at once. A container that lies in `depth_limit`
// others is put off until all before it is done, so that no chain of them needs much stack.
#pragma once

#include <cstring>

#include "state/shapes.hpp"
#include "support/os/intrinsics.hpp"

namespace swapgate::values {

inline constexpr std::uint32_t outside = UINT32_MAX;
inline constexpr std::uint32_t gone = UINT32_MAX - 1;
inline constexpr std::uint32_t shared_again = UINT32_MAX;
inline constexpr int depth_limit = 48;
inline constexpr std::uint32_t empty_elements_limit = 1U << 24U;  // In a container whose elements take no bytes.

// After any overrun it yields zeros, so that callers need to check only now and then.
class Input {
 public:
  explicit Input(std::span<const std::byte> bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  // Null if there are not that many.
  const std::byte* take(std::uint64_t size) {
    if (size > left()) return spoil();
    return std::exchange(next_, next_ + size);
  }
  std::uint32_t word() {
    std::uint32_t value = 0;
    if (const std::byte* bytes = take(sizeof value)) std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  // Of elements that take at least `each` bytes.
  std::uint32_t count(std::uint64_t each) {
    const std::uint32_t value = word();
    const bool is_plain = each > 0 && each <= UINT32_MAX && value * each <= left();
    if (is_plain || value == 0 || (each == 0 && value <= empty_elements_limit)) return value;
    spoil();
    return 0;
  }
  const std::byte* spoil() {
    is_spoilt_ = true;
    next_ = end_;
    return nullptr;
  }

  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] bool is_spoilt() const { return is_spoilt_; }

 private:
  const std::byte* next_;
  const std::byte* end_;
  bool is_spoilt_ = false;
};

// So that memory works on what comes later while this is copied.
inline void prefetch_after(const void* address) {
  SWAPGATE_PREFETCH(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + 1024), 1);
}

template <std::size_t Width>
[[gnu::always_inline]] inline void copy_ends(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, Width);
  std::memcpy(static_cast<char*>(to) + size - Width, static_cast<const char*>(from) + size - Width, Width);
}

// Most runs are one or two numbers, for which a call costs more than the copy.
[[gnu::always_inline]] inline void copy_bytes(void* to, const void* from, std::size_t size) {
  if (size - 8 <= 8) {
    copy_ends<8>(to, from, size);
  } else if (size - 4 <= 4) {
    copy_ends<4>(to, from, size);
  } else if (size - 16 <= 16) {
    copy_ends<16>(to, from, size);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace swapgate::values
