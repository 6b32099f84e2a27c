#include "tools/trace/memory_reader.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "support/os/posix/descriptor.hpp"
#include "system/text.hpp"
#include "tools/trace/address_space.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t pages_mapped_at_once = 4096;

// Four words at a time. AVX2 compares only signed numbers, so both sides are moved by half of their range.
[[gnu::target("avx2")]] std::uint64_t sought_in_row_with_avx2(const std::uint64_t* row, const SoughtWords& sought) {
  using FourWords [[gnu::vector_size(32)]] = std::uint64_t;
  using FourSigned [[gnu::vector_size(32)]] = std::int64_t;
  using Lanes [[gnu::vector_size(32)]] = double;
  constexpr std::uint64_t half = std::uint64_t{1} << 63U;
  const auto [one, other] = sought;
  const auto size_of_one = static_cast<std::int64_t>(one.end - one.begin + half);
  const auto size_of_other = static_cast<std::int64_t>(other.end - other.begin + half);
  std::uint64_t found = 0;
#pragma GCC unroll 16
  for (std::size_t index = 0; index < words_in_a_row; index += 4) {
    FourWords words;
    std::memcpy(&words, row + index, sizeof words);
    const FourSigned is_sought = (reinterpret_cast<FourSigned>(words + (half - one.begin)) < size_of_one) |
                                 (reinterpret_cast<FourSigned>(words + (half - other.begin)) < size_of_other);
    found |= static_cast<std::uint64_t>(__builtin_ia32_movmskpd256(reinterpret_cast<Lanes>(is_sought))) << index;
  }
  return found;
}

}  // namespace

std::uint64_t sought_in_row(const std::uint64_t* row, const SoughtWords& sought) {
  if (__builtin_cpu_supports("avx2")) return sought_in_row_with_avx2(row, sought);
  std::uint64_t found = 0;
  for (std::size_t index = 0; index < words_in_a_row; ++index) {
    if (sought[0].contains(row[index]) || sought[1].contains(row[index])) found |= std::uint64_t{1} << index;
  }
  return found;
}

MemoryReader::MemoryReader(int process)
    : process_(process),
      page_map_(os::own(::open(concat("/proc/", process, "/pagemap").c_str(), O_RDONLY | O_CLOEXEC))),
      buffer_(words_before_a_piece + (piece_bytes / 8)) {}

std::size_t MemoryReader::read_piece(std::uint64_t start, os::AddressRange range) {
  const std::uint64_t size = std::min(range.end - start, piece_bytes);
  buffer_[words_before_a_piece - 1] = start != range.begin && start == end_of_last_piece_ ? buffer_.back() : 0;
  const std::span words = std::span(buffer_).subspan(words_before_a_piece, size / 8);
  const std::size_t bytes = read_memory(process_, start, std::as_writable_bytes(words));
  end_of_last_piece_ = start + bytes;
  return bytes / 8;
}

// A sanitizer or an arena may reserve terabytes.
bool MemoryReader::is_untouched(std::uint64_t start, os::AddressRange range) {
  if (range.end - start < piece_bytes) return false;
  const os::AddressRange pages{start / page_bytes, (start + piece_bytes + page_bytes - 1) / page_bytes};
  if (pages.begin < mapped_pages_.begin || pages.end > mapped_pages_.end) {
    // An entry is dear where there is a page, so it reads ahead only once it is asked about one piece after another.
    const std::uint64_t wanted =
        mapped_pages_.contains(pages.begin - 1) ? pages_mapped_at_once : pages.end - pages.begin;
    page_entries_.resize(std::min(wanted, ((range.end + page_bytes - 1) / page_bytes) - pages.begin));
    const ssize_t size = ::pread(os::descriptor_of(page_map_), page_entries_.data(), 8 * page_entries_.size(),
                                 static_cast<off_t>(8 * pages.begin));
    mapped_pages_ = {pages.begin, pages.begin + (static_cast<std::uint64_t>(std::max<ssize_t>(size, 0)) / 8)};
    if (pages.end > mapped_pages_.end) return false;
  }
  const auto is_present_or_swapped = [](std::uint64_t entry) { return entry >> 62U != 0; };
  return std::ranges::none_of(
      std::span(page_entries_).subspan(pages.begin - mapped_pages_.begin, pages.end - pages.begin),
      is_present_or_swapped);
}

}  // namespace swapgate::harness
