// Who holds a pointer into a range, and who allocated what. The time is linear in the process's memory.
#pragma once

#include "tools/trace/heap_graph.hpp"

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

// One pass over a process's writable memory. It follows the pointers between blocks only if it is asked what is
// reached.
class MemorySurvey {
 public:
  // What lies within the targets holds nothing and reaches nothing.
  MemorySurvey(const AddressSpace& space, const TracedProcess& process, std::vector<os::AddressRange> targets);

  // Only the blocks of that are known.
  [[nodiscard]] bool has_glibc_heap() const { return !scan_.sites.empty(); }
  // Whether the thread-local variables could be found.
  [[nodiscard]] bool knows_thread_variables() const { return plan_.knows_thread_variables(); }
  // Of pointers into one target: variables, reachable heap blocks and other memory; not stacks, and not the loader's or
  // the C library's own.
  std::vector<Holder> holders_of(os::AddressRange target);
  // Whether the program has any pointer into the target, on a stack too. Below that address its stack is dead.
  bool is_remembered(os::AddressRange target, std::uint64_t stack_pointer);
  [[nodiscard]] const AllocationsBySite& blocks() const { return scan_.sites; }
  AllocationsBySite unreached_blocks() { return graph().unreached_blocks(); }
  [[nodiscard]] AllocationsBySite mappings() const;

 private:
  HeapGraph& graph();
  // Nothing if the word is the runtime's own, or in a block that nothing reaches.
  std::optional<Holder> holder_at(const MemoryScan::Hit& hit);

  const AddressSpace& space_;
  MemoryPlan plan_;
  ScanTargets targets_;
  MemoryScan scan_;
  std::optional<HeapGraph> graph_;
};

}  // namespace swapgate::harness
