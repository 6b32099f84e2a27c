// Remembers which memory the modules have deleted and not got again, so that a pointer to a deleted object can be told
// from one to a live object of somebody else's. No allocator can say that, since the host soon uses such memory too.
#pragma once

#include "support/os/memory.hpp"

namespace swapgate::os {

// Puts itself between a loaded library and the allocation functions that it imports, for as long as that is loaded.
// Where it cannot, that library's memory never counts as freed. It does the same for the libraries from that one's
// folder, which must all be bound already.
void watch_allocations(AddressRange library) noexcept;

// While it lives, what this thread frees is not remembered. It is for an instance's end, after which nothing of it is
// pointed at.
class IgnoredFrees {
 public:
  IgnoredFrees() noexcept;
  IgnoredFrees(const IgnoredFrees&) = delete;
  IgnoredFrees& operator=(const IgnoredFrees&) = delete;
  ~IgnoredFrees();
};

// From any thread.
bool was_freed(const void* address) noexcept;

}  // namespace swapgate::os
