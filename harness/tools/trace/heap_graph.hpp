// Which blocks of glibc's heap the program can still reach, and from where.
#pragma once

#include <deque>
#include <unordered_map>

#include "tools/trace/memory_plan.hpp"
#include "tools/trace/memory_reader.hpp"
#include "tools/trace/memory_scan.hpp"

namespace swapgate::harness {

// It follows the pointers only as far as each question needs.
class HeapGraph {
 public:
  // What lies within the targets reaches nothing.
  HeapGraph(const AddressSpace& space, const MemoryPlan& plan, const ScanTargets& targets,
            std::vector<HeapBlock> blocks);

  // The word outside the heap from which the block at that address is reached, or 0.
  std::uint64_t root_of(std::uint64_t address);
  AllocationsBySite unreached_blocks();

 private:
  static constexpr std::size_t no_block = SIZE_MAX;

  // Blocks that lie close together, with a table that leads from an address to about the right one.
  struct Cluster {
    os::AddressRange range;
    unsigned shift = 0;                       // Each cell of the table stands for 2 to this power bytes.
    std::vector<std::uint32_t> first_blocks;  // For each cell, the first that ends after its start.
  };

  void add_cluster(std::size_t first, std::size_t last);
  [[nodiscard]] std::size_t block_at(std::uint64_t address) const;
  std::span<const std::uint64_t> words_of(const HeapBlock& block);
  void reach(std::size_t block, std::uint64_t root);
  void reach_from(const std::vector<os::AddressRange>& roots);
  // False once all is done.
  bool take_a_step();

  int process_;
  const ScanTargets& targets_;
  MemoryReader reader_;
  std::vector<HeapBlock> blocks_;
  os::AddressRange all_blocks_;
  std::vector<Cluster> clusters_;
  std::vector<std::uint64_t> roots_;                        // Of each block, or 0.
  std::deque<std::vector<os::AddressRange>> unread_roots_;  // Each group is followed to its end before the next.
  std::deque<std::size_t> unvisited_;
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> pieces_;  // Of the heap, so as not to read each block.
};

}  // namespace swapgate::harness
