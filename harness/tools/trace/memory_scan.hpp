// One pass over a process's writable memory: the words that point into some ranges, and the blocks of glibc's heap.
#pragma once

#include <map>

#include "targets/linux/process_memory.hpp"

namespace swapgate::harness {

// A heap block, and the address after the call that allocated it. It is empty if there is none.
struct HeapBlock {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t site = 0;
};

// The heap blocks or the mappings that one call has made.
struct Allocations {
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;

  Allocations& operator+=(const Allocations& more) {
    bytes += more.bytes;
    count += more.count;
    return *this;
  }
};
using AllocationsBySite = std::map<std::uint64_t, Allocations>;

// The ranges whose pointers are sought. They do not overlap.
class ScanTargets {
 public:
  ScanTargets() = default;
  explicit ScanTargets(std::vector<os::AddressRange> ranges);

  // From the first to the last.
  [[nodiscard]] os::AddressRange span() const;
  // Null if the address is in none.
  [[nodiscard]] const os::AddressRange* at(std::uint64_t address) const;

 private:
  std::vector<os::AddressRange> ranges_;
};

struct MemoryScan {
  // A word outside the targets that points into one.
  struct Hit {
    std::uint64_t address = 0;
    std::uint64_t value = 0;
    HeapBlock block;  // In which the word lies.
  };
  static constexpr std::size_t hits_limit = 10'000;  // For each target.

  std::vector<Hit> hits;  // By address.
  AllocationsBySite sites;
  std::vector<HeapBlock> blocks;  // By address, if they are listed.
};

// A list of the blocks takes a tenth of the heap's size, and as long to make as the rest of the scan.
enum class BlockDetail : bool { sums, list };

// The regions are in the order of their addresses. Much memory is shared out among the cores.
MemoryScan scan_memory(int process, const std::vector<const Region*>& regions, const ScanTargets& targets,
                       BlockDetail detail);

}  // namespace swapgate::harness
