#pragma once

#include <cstdint>
#include <string_view>

namespace swapgate {

// Reads little-endian values in a row. Past the end it gives zeros, and has failed for good.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { take(offset); }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) fail();
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(part.size());
    return part;
  }

  // Of up to 8 bytes.
  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    take(size).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  // LEB128: seven bits to a byte.
  std::uint64_t packed_number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0;;) {
      const std::uint64_t byte = number(1);
      if (shift < 64) value |= (byte & 0x7fU) << shift;
      shift += 7;
      if ((byte & 0x80U) != 0) continue;
      return is_signed && (byte & 0x40U) != 0 && shift < 64 ? value | (UINT64_MAX << shift) : value;
    }
  }

  // Up to a zero, which it passes.
  std::string_view text() {
    const std::string_view part = take(rest_.find('\0'));
    take(1);
    return part;
  }

  void fail() {
    has_failed_ = true;
    rest_.remove_prefix(rest_.size());
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  std::string_view rest_;
  bool has_failed_ = false;
};

}  // namespace swapgate
