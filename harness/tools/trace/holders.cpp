#include "tools/trace/holders.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace swapgate::harness {
namespace {

constexpr std::size_t hits_limit = 10'000;
constexpr std::uint64_t arena_alignment = std::uint64_t{64} << 20U;  // Of glibc's heaps for other threads.

// A heap block, and the address of the call that allocated it.
struct Block {
  std::uint64_t begin, end, site;
  bool is_reached = false;
};

// One pass over a process's writable memory, for pointers into the targets.
class Search {
 public:
  Search(const AddressSpace& space, const std::vector<os::AddressRange>& targets)
      : space_(space),
        targets_(targets),
        pages_(os::own(::open(concat("/proc/", space.process(), "/pagemap").c_str(), O_RDONLY | O_CLOEXEC))) {
    for (const Region& region : space.regions()) {
      const bool is_private = region.permissions.ends_with('p');
      if (region.is_writable() && is_private) regions_.push_back(&region);
    }
  }

  std::vector<Holder> holders() {
    for (const Region* region : regions_) scan(*region);
    std::erase_if(hits_, [&](const auto& hit) {
      const Block* block = block_at(hit.first);
      return space_.spot(block != nullptr ? block->site : hit.first).is_in_runtime();
    });
    if (std::ranges::any_of(hits_, [&](const auto& hit) { return block_at(hit.first) != nullptr; })) mark_reachable();
    std::vector<Holder> found;
    for (const auto& [address, value] : hits_) {
      if (const Block* block = block_at(address)) {
        if (block->is_reached)
          found.push_back({value, space_.spot(block->site - 1), block->end - block->begin, address - block->begin});
      } else if (!is_heap(address) && !is_stack(address)) {
        found.push_back({value, space_.spot(address)});
      }
    }
    return found;
  }

 private:
  // Pages that were never touched are passed over: a sanitizer or an arena may reserve terabytes.
  template <class Visit>
  void for_each_word(os::AddressRange range, Visit visit) {
    constexpr std::uint64_t pages_at_once = 64;
    std::array<std::uint64_t, pages_at_once> entries{};
    for (std::uint64_t start = range.begin; start < range.end; start += pages_at_once * page_bytes) {
      const std::uint64_t size = std::min(range.end - start, pages_at_once * page_bytes);
      const bool is_unknown =
          size < pages_at_once * page_bytes || ::pread(os::descriptor_of(pages_), entries.data(), sizeof entries,
                                                       static_cast<off_t>(start / page_bytes * 8)) != sizeof entries;
      if (!is_unknown && std::ranges::none_of(entries, [](std::uint64_t entry) { return entry >> 62U != 0; }))
        continue;  // Present or swapped.
      const std::size_t count =
          read_memory(space_.process(), start, std::as_writable_bytes(std::span(words_).first(size / 8))) / 8;
      for (std::size_t index = 0; index < count; ++index) visit(start + (8 * index), words_[index]);
    }
  }

  void scan(const Region& region) {
    if (region.range.end - region.range.begin > (std::uint64_t{64} << 30U)) return;  // A sanitizer's shadow.
    const os::AddressRange all{std::ranges::min(targets_, {}, &os::AddressRange::begin).begin,
                               std::ranges::max(targets_, {}, &os::AddressRange::end).end};
    std::uint64_t previous = 0;
    for_each_word(region.range, [&](std::uint64_t address, std::uint64_t word) {
      if (all.contains(word) && hits_.size() < hits_limit &&
          std::ranges::any_of(targets_, [&](const auto& each) { return each.contains(word); })) {
        hits_.emplace_back(address, word);
      }
      const std::uint64_t begin = word ^ TRACE_MASK;
      const bool is_trailer = begin < address && (previous ^ TRACE_MASK) >> 47U == 0 && begin >= region.range.begin &&
                              (blocks_.empty() || begin > blocks_.back().end);
      if (is_trailer) blocks_.push_back({begin, address - 8, previous ^ TRACE_MASK});
      previous = word;
    });
  }

  Block* block_at(std::uint64_t address) {
    if (blocks_.empty() || address < blocks_.front().begin || address >= blocks_.back().end) return nullptr;
    Block& block = *std::prev(std::ranges::upper_bound(blocks_, address, {}, &Block::begin));
    return address < block.end ? &block : nullptr;
  }

  [[nodiscard]] const Region& region_at(std::uint64_t address) const {
    return **std::ranges::find_if(regions_, [&](const Region* region) { return region->range.contains(address); });
  }
  [[nodiscard]] bool is_heap(std::uint64_t address) const {
    const Region& region = region_at(address);
    return region.path == "[heap]" || (region.inode == 0 && region.range.begin % arena_alignment == 0);
  }
  // That of another thread has a guard page below it.
  [[nodiscard]] bool is_stack(std::uint64_t address) const {
    const Region& region = region_at(address);
    const Region* below = &region == space_.regions().data() ? nullptr : &region - 1;
    return region.path == "[stack]" ||
           (region.inode == 0 && below != nullptr && below->range.end == region.range.begin &&
            below->permissions == "---p" && below->range.end - below->range.begin == page_bytes);
  }

  void mark_reachable() {
    std::vector<Block*> unvisited;
    const auto reach = [&](std::uint64_t word) {
      if (Block* block = block_at(word); block != nullptr && !std::exchange(block->is_reached, true))
        unvisited.push_back(block);
    };
    for (const Region* region : regions_) {
      if (is_heap(region->range.begin) || region->range.end - region->range.begin > (std::uint64_t{64} << 30U))
        continue;
      for_each_word(region->range, [&](std::uint64_t address, std::uint64_t word) {
        if (block_at(word) != nullptr && block_at(address) == nullptr) reach(word);
      });
    }
    while (!unvisited.empty()) {
      const Block block = *unvisited.back();
      unvisited.pop_back();
      for_each_word({block.begin, block.end}, [&](std::uint64_t, std::uint64_t word) { reach(word); });
    }
  }

  const AddressSpace& space_;
  const std::vector<os::AddressRange>& targets_;
  os::OwnedHandle pages_;
  std::vector<const Region*> regions_;
  std::vector<std::uint64_t> words_ = std::vector<std::uint64_t>(64 * page_bytes / 8);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> hits_;  // Address and value.
  std::deque<Block> blocks_;                                   // By address.
};

}  // namespace

std::string Holder::describe() const {
  if (block_size != 0)
    return fmt::format("a heap block of about {} bytes, at offset {}, allocated by {}", block_size, offset,
                       place.describe());
  return is_named() ? "the global " + place.describe() : "anonymous memory at " + place.describe();
}

std::vector<Holder> find_holders(const AddressSpace& space, const std::vector<os::AddressRange>& targets) {
  return targets.empty() ? std::vector<Holder>() : Search(space, targets).holders();
}

}  // namespace swapgate::harness
