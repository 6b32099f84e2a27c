// Looks through another process's memory for words that lie in a range, about as fast as the kernel can copy them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "support/os/handle.hpp"
#include "support/os/memory.hpp"

namespace swapgate::harness {

// Of one region. A larger one is a sanitizer's shadow, or an arena that is filled from its start.
inline constexpr std::uint64_t searched_bytes = std::uint64_t{64} << 30U;

// A word is sought if it lies in either range.
using SoughtWords = std::array<os::AddressRange, 2>;
inline constexpr std::size_t words_in_a_row = 64;
// One bit for each sought word among that many.
std::uint64_t sought_in_row(const std::uint64_t* row, const SoughtWords& sought);

// One thread at a time may use it.
class MemoryReader {
 public:
  explicit MemoryReader(int process);

  // Calls `visit` with the address of each sought word, that word, and the one before it.
  template <class Visit>
  void find(os::AddressRange range, const SoughtWords& sought, Visit visit) {
    range.end = std::min(range.end, range.begin + searched_bytes);
    bool is_in_use = false;  // After a piece with a sought word, asking about the next costs more than it saves.
    for (std::uint64_t start = range.begin; start < range.end; start += piece_bytes) {
      if (!std::exchange(is_in_use, false) && is_untouched(start, range)) continue;
      const std::size_t count = read_piece(start, range);
      const std::uint64_t* words = buffer_.data() + words_before_a_piece;
      for (std::size_t row = 0; row < count; row += words_in_a_row) {
        for (std::uint64_t found = sought_in_row(words + row, sought); found != 0; found &= found - 1) {
          const std::size_t index = row + static_cast<std::size_t>(std::countr_zero(found));
          if (index >= count) break;
          is_in_use = true;
          visit(start + (8 * index), words[index], *(words + index - 1));
        }
      }
    }
  }

 private:
  static constexpr std::uint64_t piece_bytes = std::uint64_t{256} << 10U;  // It stays in the processor's cache.
  static constexpr std::size_t words_before_a_piece = 2;                   // Two, to keep the rest aligned.

  // Returns the number of words.
  std::size_t read_piece(std::uint64_t start, os::AddressRange range);
  bool is_untouched(std::uint64_t start, os::AddressRange range);

  int process_;
  os::OwnedHandle page_map_;
  os::AddressRange mapped_pages_;  // What the entries describe.
  std::vector<std::uint64_t> page_entries_;
  std::vector<std::uint64_t> buffer_;
  std::uint64_t end_of_last_piece_ = 0;
};

}  // namespace swapgate::harness
