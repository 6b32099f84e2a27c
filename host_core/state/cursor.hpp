// Reads the words and blobs of a checkpoint.
#pragma once

#include <cstring>

#include "checkpoint_format.hpp"

namespace swapgate::checkpoint_format {

// After any overrun it yields zeros, so that callers need to check only once.
class Cursor {
 public:
  Cursor(std::span<const std::byte> bytes, std::size_t offset) : bytes_(bytes), offset_(offset) {}

  bool claim(std::uint64_t size) {
    if (size > bytes_.size() - offset_) broken_ = true;
    if (!broken_) offset_ += size;
    return !broken_;
  }
  std::uint64_t word() {
    std::uint64_t value = 0;
    if (claim(word_bytes)) std::memcpy(&value, bytes_.data() + offset_ - word_bytes, word_bytes);
    return value;
  }
  std::uint32_t at_most(std::uint64_t limit) {
    const std::uint64_t value = word();
    if (value > limit) broken_ = true;
    return broken_ ? 0 : static_cast<std::uint32_t>(value);
  }
  std::uint32_t small() { return at_most(UINT32_MAX); }
  std::span<const std::byte> blob() {
    const std::uint64_t size = word();
    const std::size_t start = offset_;
    if (size > bytes_.size()) broken_ = true;
    return claim(padded(size)) ? bytes_.subspan(start, size) : std::span<const std::byte>();
  }
  std::string text() {
    const auto bytes = blob();
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  swg_value value(swg_kind kind) {
    if (kind != SWG_BYTES) return {{.natural = word()}, nullptr};
    const auto bytes = blob();
    return {{.size = bytes.size()}, bytes.data()};
  }

  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::span<const std::byte> bytes_;
  std::size_t offset_;
  bool broken_ = false;
};

template <class Read>
auto read_list(Cursor& cursor, std::uint64_t limit, Read read) {
  std::vector<decltype(read())> items;
  for (std::uint32_t left = cursor.at_most(limit); left > 0 && !cursor.broken(); --left) items.push_back(read());
  return items;
}

}  // namespace swapgate::checkpoint_format
