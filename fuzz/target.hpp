// Each target defines libFuzzer's entry, and checks invariants with REQUIRE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

#define REQUIRE(condition) swapgate::fuzz::require(static_cast<bool>(condition), #condition, __FILE__, __LINE__)

namespace swapgate::fuzz {

inline void require(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Reads the input as a sequence of decisions. Past its end each is 0.
class Choices {
 public:
  Choices(const std::uint8_t* data, std::size_t size) : rest_(data, size) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  std::uint32_t below(std::uint32_t limit) {
    if (rest_.empty()) return 0;
    const std::uint32_t choice = rest_.front() % limit;
    rest_ = rest_.subspan(1);
    return choice;
  }

 private:
  std::span<const std::uint8_t> rest_;
};

}  // namespace swapgate::fuzz
