#include "tools/trace/heap_graph.hpp"

#include <algorithm>

namespace swapgate::harness {
namespace {

constexpr std::uint64_t heap_piece_bytes = 4 * page_bytes;
constexpr std::size_t pieces_limit = 4096;
constexpr std::uint64_t gap_between_clusters = std::uint64_t{1} << 20U;

}  // namespace

// The user's own variables come first, since they say most.
HeapGraph::HeapGraph(const AddressSpace& space, const MemoryPlan& plan, const ScanTargets& targets,
                     std::vector<HeapBlock> blocks)
    : process_(space.process()),
      targets_(targets),
      reader_(process_),
      blocks_(std::move(blocks)),
      roots_(blocks_.size()) {
  if (blocks_.empty()) return;
  all_blocks_ = {blocks_.front().begin, blocks_.back().end};
  for (std::size_t first = 0, last = 0; last < blocks_.size(); ++last) {
    if (last + 1 < blocks_.size() && blocks_[last + 1].end - blocks_[last].end < gap_between_clusters) continue;
    add_cluster(std::exchange(first, last + 1), last);
  }
  std::vector<os::AddressRange> own = plan.thread_storage();
  std::vector<os::AddressRange> others;
  for (const Region* region : plan.regions()) {
    if (plan.is_heap(*region)) continue;
    const Spot spot = space.spot(region->range.begin);
    const bool is_own = spot.image.file && !spot.is_in_runtime() && !spot.image.file->is_of_the_system();
    (is_own ? own : others).push_back(region->range);
  }
  unread_roots_ = {std::move(own), std::move(others)};
}

// The table has about as many cells as there are blocks.
void HeapGraph::add_cluster(std::size_t first, std::size_t last) {
  Cluster& cluster = clusters_.emplace_back(Cluster{.range = {blocks_[first].begin, blocks_[last].end}});
  const std::uint64_t bytes = cluster.range.end - cluster.range.begin;
  cluster.shift = static_cast<unsigned>(std::bit_width(bytes / (last - first + 1) / 2));
  cluster.first_blocks.reserve((bytes >> cluster.shift) + 1);
  for (std::size_t block = first; block <= last; ++block) {
    while (cluster.range.begin + (cluster.first_blocks.size() << cluster.shift) < blocks_[block].end)
      cluster.first_blocks.push_back(static_cast<std::uint32_t>(block));
  }
}

std::size_t HeapGraph::block_at(std::uint64_t address) const {
  const auto end_of = [](const Cluster& each) { return each.range.end; };
  const auto cluster = std::ranges::upper_bound(clusters_, address, {}, end_of);
  if (cluster == clusters_.end() || address < cluster->range.begin) return no_block;
  std::size_t block = cluster->first_blocks[(address - cluster->range.begin) >> cluster->shift];
  while (blocks_[block].end <= address) ++block;
  return blocks_[block].begin <= address ? block : no_block;
}

// Empty if the block does not lie within one piece.
std::span<const std::uint64_t> HeapGraph::words_of(const HeapBlock& block) {
  const std::uint64_t start = block.begin / heap_piece_bytes * heap_piece_bytes;
  if (block.end > start + heap_piece_bytes) return {};
  if (pieces_.size() == pieces_limit) pieces_.clear();
  const auto [piece, is_new] = pieces_.try_emplace(start);
  if (is_new) piece->second = read_words(process_, start, heap_piece_bytes / 8);
  if (block.end > start + (8 * piece->second.size())) return {};
  return std::span(piece->second).subspan((block.begin - start) / 8, (block.end - block.begin) / 8);
}

void HeapGraph::reach(std::size_t block, std::uint64_t root) {
  if (block == no_block || roots_[block] != 0) return;
  roots_[block] = root;
  unvisited_.push_back(block);
}

void HeapGraph::reach_from(const std::vector<os::AddressRange>& roots) {
  for (const os::AddressRange range : roots) {
    reader_.find(range, {all_blocks_}, [&](std::uint64_t address, std::uint64_t word, std::uint64_t) {
      const std::size_t block = block_at(word);
      if (block != no_block && block_at(address) == no_block && targets_.at(address) == nullptr) reach(block, address);
    });
  }
}

// Breadth first, so that each block gets the nearest of the roots.
bool HeapGraph::take_a_step() {
  if (unvisited_.empty()) {
    if (unread_roots_.empty()) return false;
    reach_from(unread_roots_.front());
    unread_roots_.pop_front();
    return true;
  }
  const HeapBlock& block = blocks_[unvisited_.front()];
  const std::uint64_t root = roots_[unvisited_.front()];
  unvisited_.pop_front();
  const std::span<const std::uint64_t> words = words_of(block);
  for (const std::uint64_t word : words) {
    if (all_blocks_.contains(word)) reach(block_at(word), root);
  }
  if (!words.empty()) return true;
  reader_.find({block.begin, block.end}, {all_blocks_},
               [&](std::uint64_t, std::uint64_t word, std::uint64_t) { reach(block_at(word), root); });
  return true;
}

std::uint64_t HeapGraph::root_of(std::uint64_t address) {
  const std::size_t block = block_at(address);
  if (block == no_block) return 0;
  while (roots_[block] == 0 && take_a_step()) continue;
  return roots_[block];
}

AllocationsBySite HeapGraph::unreached_blocks() {
  while (take_a_step()) continue;
  AllocationsBySite sites;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const HeapBlock& block = blocks_[index];
    if (roots_[index] == 0) sites[block.site - 1] += {.bytes = block.end - block.begin, .count = 1};
  }
  return sites;
}

}  // namespace swapgate::harness
