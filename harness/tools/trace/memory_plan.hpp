// What each part of a process's writable memory is for.
#pragma once

#include "tools/trace/address_space.hpp"
#include "tools/trace/ledger.hpp"

namespace swapgate::harness {

// A word of memory, as its user knows it.
struct MemoryPlace {
  enum class Kind : std::uint8_t {
    global,
    thread_variable,
    block,    // Of the heap.
    arena,    // Memory that the program has mapped for itself.
    unknown,  // Such as the heap of another allocator than glibc's.
    stack,
    runtime,  // The C library's or the loader's own, or free.
  };

  Kind kind = Kind::runtime;
  Spot spot;  // The global, or the call that made the block or the arena, if that is known.
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  const DefinedSymbol* variable = nullptr;  // Of a thread, in the image of `spot`.

  [[nodiscard]] bool is_variable() const { return kind == Kind::global || kind == Kind::thread_variable; }
  // The same in each run, and after a rebuild.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] reports::SourceLine source() const;
  [[nodiscard]] std::string describe() const;
};

// Tells variables, stacks, glibc's heap and arenas apart. It knows no blocks.
class MemoryPlan {
 public:
  MemoryPlan(const AddressSpace& space, const TracedProcess& process);

  // Those that may hold the program's pointers, by address.
  [[nodiscard]] const std::vector<const Region*>& regions() const { return regions_; }
  [[nodiscard]] const std::vector<Ledger::Entry>& mappings() const { return mappings_; }
  // False if the kernel would not tell where the threads have them.
  [[nodiscard]] bool knows_thread_variables() const { return knows_thread_variables_; }
  // The thread-local variables of each thread.
  [[nodiscard]] std::vector<os::AddressRange> thread_storage() const;
  // Whether it is one of glibc's heaps, outside whose blocks nothing is in use.
  [[nodiscard]] bool is_heap(const Region& region) const;
  // Where the heap is glibc's, memory that nothing else explains is an arena.
  [[nodiscard]] MemoryPlace place_of(std::uint64_t address, bool has_glibc_heap) const;
  // Whether the program mapped that for itself, and not a system library or an allocator.
  [[nodiscard]] bool is_programs(const Ledger::Entry& mapping) const;
  [[nodiscard]] std::optional<MemoryPlace> thread_variable_at(std::uint64_t address) const;

 private:
  // The variables of one image in one thread.
  struct ThreadBlock {
    os::AddressRange range;
    std::uint64_t image = 0;  // An address in it.
  };

  void add_thread_block(std::uint64_t thread_pointer, const trace_tls_block& block);
  [[nodiscard]] const Ledger::Entry* mapping_at(std::uint64_t address) const;
  [[nodiscard]] bool is_stack(const Region& region) const;

  const AddressSpace& space_;
  const TracedProcess& process_;
  std::vector<Ledger::Entry> mappings_;
  std::vector<ThreadBlock> thread_blocks_;
  std::vector<const Region*> regions_;
  bool knows_thread_variables_ = true;
};

}  // namespace swapgate::harness
