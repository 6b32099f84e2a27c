// Who holds a pointer into a range. The time is linear in the process's memory.
#pragma once

#include "tools/trace/address_space.hpp"

namespace swapgate::harness {

// A word of memory that points into one of the ranges.
struct Holder {
  std::uint64_t value = 0;
  Spot place;  // A global, or where a heap block was allocated, or neither.
  std::uint64_t block_size = 0;
  std::uint64_t offset = 0;  // In the block.

  [[nodiscard]] bool is_named() const { return place.image.file != nullptr; }
  [[nodiscard]] std::string describe() const;
};

// Globals, reachable heap blocks and other anonymous memory; not stacks, and not the loader's or the C library's own.
std::vector<Holder> find_holders(const AddressSpace& space, const std::vector<os::AddressRange>& targets);

}  // namespace swapgate::harness
