// Remembers which memory the modules have deleted and not got again, so that a pointer to a deleted object can be told
// from one to a live object of somebody else's. No allocator can say that, since the host soon uses such memory too.
#pragma once

#include <deque>

#include "support/os/memory.hpp"

namespace swapgate::os {

// Puts itself between a loaded library and the allocation functions that it imports, for as long as that is loaded.
// Where it cannot, that library's memory never counts as freed. It does the same for the libraries from that one's
// folder, which must all be bound already.
void watch_allocations(AddressRange library) noexcept;

// Blocks that a watched library has deleted, and that the allocator has yet to get back.
class PostponedFrees {
 public:
  using Free = void (*)(void* address, std::size_t size);

  PostponedFrees() = default;
  PostponedFrees(const PostponedFrees&) = delete;
  PostponedFrees& operator=(const PostponedFrees&) = delete;
  ~PostponedFrees() { free_all(); }

  void add(Free free, void* address, std::size_t size) noexcept {
    try {
      blocks_.push_back({free, address, size});
    } catch (const std::bad_alloc&) {
      free(address, size);
    }
  }
  // From any one thread.
  void free_all() noexcept {
    for (const Block& block : blocks_) block.free(block.address, block.size);
    blocks_.clear();
  }

 private:
  struct Block {
    Free free;
    void* address;
    std::size_t size;
  };
  std::deque<Block> blocks_;
};

// While it lives, what this thread frees is not remembered. It is for an instance's end, after which nothing of it is
// pointed at. The blocks go to `postponed` if that is not null, unless a sanitizer watches for their use after free.
class IgnoredFrees {
 public:
  explicit IgnoredFrees(PostponedFrees* postponed) noexcept;
  IgnoredFrees(const IgnoredFrees&) = delete;
  IgnoredFrees& operator=(const IgnoredFrees&) = delete;
  ~IgnoredFrees();
};

// From any thread.
bool was_freed(const void* address) noexcept;

}  // namespace swapgate::os
