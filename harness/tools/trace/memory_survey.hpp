// Who holds a pointer into a range, and who allocated what. The time is linear in the process's memory.
#pragma once

#include "tools/trace/memory_plan.hpp"

namespace swapgate::harness {

// A word of memory that points into one of the ranges.
struct Holder {
  std::uint64_t value = 0;
  MemoryPlace place;
  MemoryPlace root;  // From where a block is reached.

  [[nodiscard]] bool is_named() const { return place.kind != MemoryPlace::Kind::unknown; }
  // What the user can act on: the variable that has a container, and not the allocator that made its node.
  [[nodiscard]] const MemoryPlace& culprit() const;
  [[nodiscard]] std::string describe() const;
};

// The heap blocks or the mappings that one call has made.
struct Allocations {
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};
using AllocationsBySite = std::map<std::uint64_t, Allocations>;

// One pass over a process's writable memory. It follows the pointers between blocks only if it is asked what is
// reached.
class MemorySurvey {
 public:
  // What lies within the targets holds nothing and reaches nothing.
  MemorySurvey(const AddressSpace& space, const TracedProcess& process, std::vector<os::AddressRange> targets);

  // Only the blocks of that are known.
  [[nodiscard]] bool has_glibc_heap() const { return !blocks_.empty(); }
  // Variables, reachable heap blocks and other memory; not stacks, and not the loader's or the C library's own.
  std::vector<Holder> holders();
  [[nodiscard]] AllocationsBySite blocks() const;
  AllocationsBySite unreached_blocks();
  [[nodiscard]] AllocationsBySite mappings() const;

 private:
  // A heap block, and the address after the call that allocated it.
  struct Block {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t site = 0;
    std::uint64_t root = 0;  // The address of the word from which it is reached, or 0.
  };

  template <class Visit>
  void for_each_word(os::AddressRange range, Visit visit);
  [[nodiscard]] bool is_target(std::uint64_t address) const;
  void scan(const Region& region);
  Block* block_at(std::uint64_t address);
  std::span<const std::uint64_t> words_of(const Block& block);
  void reach_from(const std::vector<os::AddressRange>& roots);
  void mark_reachable();
  [[nodiscard]] AllocationsBySite sum_blocks(bool only_unreached) const;

  const AddressSpace& space_;
  MemoryPlan plan_;
  std::vector<os::AddressRange> targets_;
  os::OwnedHandle pages_;
  std::vector<std::uint64_t> words_;
  std::map<std::uint64_t, std::vector<std::uint64_t>>
      pieces_;                                                 // Of the heap, by address, so as not to read each block.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> hits_;  // Address and value.
  std::deque<Block> blocks_;                                   // By address.
  bool has_marked_ = false;
};

}  // namespace swapgate::harness
