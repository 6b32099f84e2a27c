#include "tools/trace/memory_scan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <unordered_map>

#include "targets/linux/processes.hpp"
#include "tools/trace/agent/protocol.h"
#include "tools/trace/memory_reader.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t slice_bytes = std::uint64_t{16} << 20U;
constexpr unsigned scanners_limit = 8;  // More would only wait for the memory.

// A part of a region that one thread scans, and what it has found there.
struct Slice {
  const Region* region = nullptr;
  os::AddressRange range;
  std::vector<MemoryScan::Hit> hits;
  HeapBlock first_block;  // It may begin in an earlier slice.
  std::vector<HeapBlock> blocks;
};

std::vector<Slice> slices_of(const std::vector<const Region*>& regions) {
  std::vector<Slice> slices;
  for (const Region* region : regions) {
    const std::uint64_t end = std::min(region->range.end, region->range.begin + searched_bytes);
    for (std::uint64_t start = region->range.begin; start < end; start += slice_bytes)
      slices.push_back({.region = region, .range = {start, std::min(end, start + slice_bytes)}});
  }
  return slices;
}

// A block is known only at its end, and so after the words in it.
void place_hits_in(const HeapBlock& block, std::vector<MemoryScan::Hit>& hits) {
  for (auto hit = hits.rbegin(); hit != hits.rend() && hit->address >= block.begin; ++hit) {
    if (hit->address < block.end) hit->block = block;
  }
}

// The work of one thread.
class Scanner {
 public:
  Scanner(int process, const ScanTargets& targets, BlockDetail detail)
      : process_(process), reader_(process), targets_(targets), detail_(detail) {}

  void scan(Slice& slice) {
    const Region& region = *slice.region;
    // The trailers that a stack mentions are copies.
    const bool may_have_blocks = region.inode == 0 && region.path != "[stack]";
    const os::AddressRange masked_starts =
        may_have_blocks ? os::AddressRange{region.range.begin ^ TRACE_MASK, region.range.end ^ TRACE_MASK}
                        : os::AddressRange();
    std::uint64_t last_end = 0;
    const auto visit = [&](std::uint64_t address, std::uint64_t word, std::uint64_t previous) {
      if (!masked_starts.contains(word)) return note_pointer(slice, address, word);
      if (address == slice.range.begin) previous = word_before(address);
      const HeapBlock block{.begin = word ^ TRACE_MASK, .end = address - 8, .site = previous ^ TRACE_MASK};
      if (block.begin >= address || block.begin <= last_end || block.site >> 47U != 0) return;
      if (last_end == 0) slice.first_block = block;
      last_end = block.end;
      note_block(slice, block);
    };
    reader_.find(slice.range, {targets_.span(), masked_starts}, visit);
  }

  void add_sums_to(AllocationsBySite& sites) const {
    for (const auto& [site, made] : sums_) sites[site - 1] += made;
  }

 private:
  // It spares most blocks a look into the map.
  struct RecentSite {
    std::uint64_t site = 0;
    Allocations* sum = nullptr;
  };

  [[nodiscard]] std::uint64_t word_before(std::uint64_t address) const {
    const std::vector<std::uint64_t> words = read_words(process_, address - 8, 1);
    return words.empty() ? 0 : words.front();
  }

  void note_pointer(Slice& slice, std::uint64_t address, std::uint64_t word) {
    const os::AddressRange* target = targets_.at(word);
    if (target == nullptr || targets_.at(address) != nullptr || ++hit_counts_[target] > MemoryScan::hits_limit) return;
    slice.hits.push_back({.address = address, .value = word});
  }

  void note_block(Slice& slice, const HeapBlock& block) {
    RecentSite& recent = recent_sites_[block.site % recent_sites_.size()];
    if (recent.sum == nullptr || recent.site != block.site) recent = {block.site, &sums_[block.site]};
    *recent.sum += {.bytes = block.end - block.begin, .count = 1};
    place_hits_in(block, slice.hits);
    if (detail_ == BlockDetail::list) slice.blocks.push_back(block);
  }

  int process_;
  MemoryReader reader_;
  const ScanTargets& targets_;
  BlockDetail detail_;
  std::map<const os::AddressRange*, std::size_t> hit_counts_;
  std::unordered_map<std::uint64_t, Allocations> sums_;
  std::array<RecentSite, 1024> recent_sites_;
};

// Only whole slices count, since a small heap is done before a thread would have started.
std::size_t scanners_for(const std::vector<Slice>& slices) {
  const auto is_whole = [](const Slice& each) { return each.range.end - each.range.begin == slice_bytes; };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(slices, is_whole));
  return count < 2 ? 1 : std::min<std::size_t>({count, usable_cores(), scanners_limit});
}

}  // namespace

ScanTargets::ScanTargets(std::vector<os::AddressRange> ranges) : ranges_(std::move(ranges)) {
  std::ranges::sort(ranges_, {}, &os::AddressRange::begin);
}

os::AddressRange ScanTargets::span() const {
  return ranges_.empty() ? os::AddressRange() : os::AddressRange{ranges_.front().begin, ranges_.back().end};
}

const os::AddressRange* ScanTargets::at(std::uint64_t address) const {
  const auto found = std::ranges::upper_bound(ranges_, address, {}, &os::AddressRange::end);
  return found != ranges_.end() && found->contains(address) ? &*found : nullptr;
}

MemoryScan scan_memory(int process, const std::vector<const Region*>& regions, const ScanTargets& targets,
                       BlockDetail detail) {
  std::vector<Slice> slices = slices_of(regions);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Scanner scanner(process, targets, detail);
    for (std::size_t index = next++; index < slices.size(); index = next++) scanner.scan(slices[index]);
    return scanner;
  };
  std::vector<std::future<Scanner>> helpers(scanners_for(slices) - 1);
  for (std::future<Scanner>& helper : helpers) helper = std::async(work);  // It is deferred if no thread can be had.

  MemoryScan scan;
  work().add_sums_to(scan.sites);
  for (std::future<Scanner>& helper : helpers) helper.get().add_sums_to(scan.sites);
  for (const Slice& slice : slices) {
    if (slice.first_block.end != 0) place_hits_in(slice.first_block, scan.hits);
    scan.hits.insert(scan.hits.end(), slice.hits.begin(), slice.hits.end());
    scan.blocks.insert(scan.blocks.end(), slice.blocks.begin(), slice.blocks.end());
  }
  return scan;
}

}  // namespace swapgate::harness
