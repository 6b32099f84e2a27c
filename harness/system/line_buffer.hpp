#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace swapgate::harness {

// Gathers the bytes of a stream into lines.
class LineBuffer {
 public:
  void append(std::string_view bytes) {
    bytes_.erase(0, std::exchange(start_, 0));
    bytes_ += bytes;
  }

  // Without its line break.
  std::optional<std::string> take_line() {
    const std::size_t end = bytes_.find('\n', start_);
    if (end == std::string::npos) return std::nullopt;
    const std::size_t start = std::exchange(start_, end + 1);
    return bytes_.substr(start, end - start);
  }

  [[nodiscard]] std::size_t waiting_bytes() const { return bytes_.size() - start_; }

 private:
  std::string bytes_;
  std::size_t start_ = 0;
};

}  // namespace swapgate::harness
