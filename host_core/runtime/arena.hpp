#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "support/os/block.hpp"

namespace swapgate {

// One instance's memory, freed as a whole. Under AddressSanitizer each block comes from malloc instead, so that
// overflows and leaks show.
class Arena {
 public:
  // Touches that much now, so that the frame thread takes no page faults for it later.
  explicit Arena(std::size_t warm_bytes);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Zeroed. Throws std::bad_alloc.
  void* allocate(std::size_t size);
  // False if the block is not a live one of this arena.
  bool release(void* block) noexcept;
  // Leaves the live blocks for LeakSanitizer to report.
  void expose_leaks() noexcept { sanitized_blocks_.clear(); }

  [[nodiscard]] std::size_t live_blocks() const { return live_blocks_; }
  // What a successor with the same state will need.
  [[nodiscard]] std::size_t live_bytes() const { return live_bytes_; }

 private:
  struct Header;
  struct Chunk {
    os::Block block;
    std::size_t used = 0;
  };

  Header* carve(std::size_t size);

  bool sanitized_;
  std::unordered_set<void*> sanitized_blocks_;
  std::vector<Chunk> chunks_;
  std::array<Header*, 256> free_lists_{};
  std::size_t live_blocks_ = 0;
  std::size_t live_bytes_ = 0;
};

}  // namespace swapgate
