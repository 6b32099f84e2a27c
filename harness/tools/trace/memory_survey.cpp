#include "tools/trace/memory_survey.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t hits_limit = 10'000;
constexpr std::uint64_t pages_at_once = 64;
constexpr std::uint64_t piece_bytes = 4 * page_bytes;
constexpr std::size_t pieces_limit = 4096;

}  // namespace

const MemoryPlace& Holder::culprit() const {
  const bool is_container_node = place.kind == MemoryPlace::Kind::block && !place.spot.is_users();
  return is_container_node && root.is_variable() ? root : place;
}

std::string Holder::describe() const {
  if (place.kind != MemoryPlace::Kind::block) return place.describe();
  if (&culprit() == &root) return concat(root.describe(), ", through ", place.describe());
  const bool is_root_known = root.kind != MemoryPlace::Kind::runtime && root.kind != MemoryPlace::Kind::unknown;
  return concat(place.describe(), ", allocated by ", place.spot.describe(),
                is_root_known ? " and reached from " + root.describe() : "");
}

MemorySurvey::MemorySurvey(const AddressSpace& space, const TracedProcess& process,
                           std::vector<os::AddressRange> targets)
    : space_(space),
      plan_(space, process),
      targets_(std::move(targets)),
      pages_(os::own(::open(concat("/proc/", space.process(), "/pagemap").c_str(), O_RDONLY | O_CLOEXEC))),
      words_(pages_at_once * page_bytes / 8) {
  for (const Region* region : plan_.regions()) scan(*region);
}

// Pages that were never touched are passed over: a sanitizer or an arena may reserve terabytes.
template <class Visit>
void MemorySurvey::for_each_word(os::AddressRange range, Visit visit) {
  std::array<std::uint64_t, pages_at_once> entries{};
  range.end = std::min(range.end, range.begin + searched_bytes);
  const auto is_present_or_swapped = [](std::uint64_t entry) { return entry >> 62U != 0; };
  for (std::uint64_t start = range.begin; start < range.end; start += pages_at_once * page_bytes) {
    const std::uint64_t size = std::min(range.end - start, pages_at_once * page_bytes);
    const auto offset = static_cast<off_t>(start / page_bytes * 8);
    const bool is_known = size == pages_at_once * page_bytes &&
                          ::pread(os::descriptor_of(pages_), entries.data(), sizeof entries, offset) == sizeof entries;
    if (is_known && std::ranges::none_of(entries, is_present_or_swapped)) continue;
    const std::size_t count =
        read_memory(space_.process(), start, std::as_writable_bytes(std::span(words_).first(size / 8))) / 8;
    for (std::size_t index = 0; index < count; ++index) visit(start + (8 * index), words_[index]);
  }
}

bool MemorySurvey::is_target(std::uint64_t address) const {
  return std::ranges::any_of(targets_, [&](os::AddressRange each) { return each.contains(address); });
}

void MemorySurvey::scan(const Region& region) {
  os::AddressRange all;
  if (!targets_.empty()) {
    all = {std::ranges::min(targets_, {}, &os::AddressRange::begin).begin,
           std::ranges::max(targets_, {}, &os::AddressRange::end).end};
  }
  // The trailers that a stack mentions are copies.
  const bool may_have_blocks = region.inode == 0 && region.path != "[stack]";
  std::uint64_t previous = 0;
  for_each_word(region.range, [&](std::uint64_t address, std::uint64_t word) {
    if (all.contains(word) && hits_.size() < hits_limit && is_target(word) && !is_target(address))
      hits_.emplace_back(address, word);
    const std::uint64_t begin = word ^ TRACE_MASK;
    const bool is_trailer = begin < address && (previous ^ TRACE_MASK) >> 47U == 0 && begin >= region.range.begin &&
                            may_have_blocks && (blocks_.empty() || begin > blocks_.back().end);
    if (is_trailer) blocks_.push_back({.begin = begin, .end = address - 8, .site = previous ^ TRACE_MASK});
    previous = word;
  });
}

MemorySurvey::Block* MemorySurvey::block_at(std::uint64_t address) {
  if (blocks_.empty() || address < blocks_.front().begin || address >= blocks_.back().end) return nullptr;
  Block& block = *std::prev(std::ranges::upper_bound(blocks_, address, {}, &Block::begin));
  return address < block.end ? &block : nullptr;
}

// Empty if the block does not lie within one piece.
std::span<const std::uint64_t> MemorySurvey::words_of(const Block& block) {
  const std::uint64_t start = block.begin / piece_bytes * piece_bytes;
  if (block.end > start + piece_bytes) return {};
  if (pieces_.size() == pieces_limit) pieces_.clear();
  const auto [piece, is_new] = pieces_.try_emplace(start);
  if (is_new) piece->second = read_words(space_.process(), start, piece_bytes / 8);
  if (block.end > start + (8 * piece->second.size())) return {};
  return std::span(piece->second).subspan((block.begin - start) / 8, (block.end - block.begin) / 8);
}

// Breadth first, so that each block gets the nearest of the roots.
void MemorySurvey::reach_from(const std::vector<os::AddressRange>& roots) {
  std::deque<const Block*> unvisited;
  const auto reach = [&](Block* block, std::uint64_t root) {
    if (block == nullptr || block->root != 0) return;
    block->root = root;
    unvisited.push_back(block);
  };
  for (const os::AddressRange range : roots) {
    for_each_word(range, [&](std::uint64_t address, std::uint64_t word) {
      Block* block = block_at(word);
      if (block != nullptr && block_at(address) == nullptr && !is_target(address)) reach(block, address);
    });
  }
  for (; !unvisited.empty(); unvisited.pop_front()) {
    const Block& block = *unvisited.front();
    const std::span<const std::uint64_t> words = words_of(block);
    for (const std::uint64_t word : words) reach(block_at(word), block.root);
    if (!words.empty()) continue;
    for_each_word({block.begin, block.end},
                  [&](std::uint64_t, std::uint64_t word) { reach(block_at(word), block.root); });
  }
}

// The user's own variables come first, since they say most.
void MemorySurvey::mark_reachable() {
  if (std::exchange(has_marked_, true)) return;
  std::vector<os::AddressRange> own = plan_.thread_storage();
  std::vector<os::AddressRange> others;
  for (const Region* region : plan_.regions()) {
    if (plan_.is_heap(*region)) continue;
    const Spot spot = space_.spot(region->range.begin);
    const bool is_own = spot.image.file && !spot.is_in_runtime() && !spot.image.file->is_of_the_system();
    (is_own ? own : others).push_back(region->range);
  }
  reach_from(own);
  reach_from(others);
}

std::vector<Holder> MemorySurvey::holders() {
  std::vector<Holder> found;
  for (const auto& [address, value] : hits_) {
    const Block* block = block_at(address);
    if (block == nullptr || plan_.thread_variable_at(address)) {
      const MemoryPlace place = plan_.place_of(address, has_glibc_heap());
      if (place.kind != MemoryPlace::Kind::runtime && place.kind != MemoryPlace::Kind::stack)
        found.push_back({value, place});
      continue;
    }
    const Spot site = space_.spot(block->site - 1);
    if (site.is_in_runtime()) continue;
    mark_reachable();
    if (block->root == 0) continue;
    MemoryPlace root = plan_.place_of(block->root, true);
    if (const DefinedSymbol* variable = root.kind == MemoryPlace::Kind::global ? root.spot.defined_symbol() : nullptr)
      root.spot.address = root.spot.image.bias + variable->address;  // Which word of a container it is says nothing.
    found.push_back({.value = value,
                     .place = {.kind = MemoryPlace::Kind::block,
                               .spot = site,
                               .size = block->end - block->begin,
                               .offset = address - block->begin},
                     .root = root});
  }
  return found;
}

// Neighbours mostly come from one site.
AllocationsBySite MemorySurvey::sum_blocks(bool only_unreached) const {
  AllocationsBySite sites;
  auto made = sites.end();
  for (const Block& block : blocks_) {
    if (only_unreached && block.root != 0) continue;
    if (made == sites.end() || made->first != block.site - 1) made = sites.try_emplace(block.site - 1).first;
    made->second.bytes += block.end - block.begin;
    ++made->second.count;
  }
  return sites;
}

AllocationsBySite MemorySurvey::blocks() const { return sum_blocks(false); }

AllocationsBySite MemorySurvey::unreached_blocks() {
  mark_reachable();
  return sum_blocks(true);
}

AllocationsBySite MemorySurvey::mappings() const {
  AllocationsBySite sites;
  for (const Ledger::Entry& mapping : plan_.mappings()) {
    if (!plan_.is_programs(mapping)) continue;
    Allocations& made = sites[mapping.site - 1];
    made.bytes += mapping.range.end - mapping.range.begin;
    ++made.count;
  }
  return sites;
}

}  // namespace swapgate::harness
