// XXH3, with the widest vectors that the processor has. The frame thread runs it over each checkpoint, and a reload
// waits while it runs over the module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace swapgate {

std::uint64_t digest_of(const void* bytes, std::size_t size) noexcept;

// Of 128 bits, over bytes that come in pieces.
class RunningDigest {
 public:
  RunningDigest();
  RunningDigest(const RunningDigest&) = delete;
  RunningDigest& operator=(const RunningDigest&) = delete;
  ~RunningDigest();

  void add(std::string_view bytes) noexcept;
  [[nodiscard]] std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// For those two.
std::uint64_t digest_with_avx2(const void* bytes, std::size_t size) noexcept;
void add_to_digest_with_avx2(void* state, const void* bytes, std::size_t size) noexcept;

}  // namespace swapgate
