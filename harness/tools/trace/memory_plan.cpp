#include "tools/trace/memory_plan.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "system/text.hpp"
#include "tools/trace/memory_reader.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t heap_alignment = std::uint64_t{64} << 20U;  // Of glibc's heaps for other threads.

}  // namespace

std::string MemoryPlace::name() const {
  if (variable != nullptr) return variable_name(*variable);
  return kind == Kind::arena && !spot.image.file ? "mapped memory" : spot.name();
}

reports::SourceLine MemoryPlace::source() const try {
  return variable != nullptr ? spot.image.file->debug().declaration_of(*variable).declared_at() : spot.source();
} catch (const Unreadable&) {
  return {};
}

std::string MemoryPlace::describe() const {
  switch (kind) {
    case Kind::global: return "the global " + spot.describe();
    case Kind::thread_variable:
      return concat(variable != nullptr ? "the thread-local " + name() : "a thread-local", " in ", spot.image.label);
    case Kind::block: return fmt::format("a heap block of about {} bytes, at offset {}", size, offset);
    case Kind::arena:
      return fmt::format("a mapping of {} bytes, at offset {}{}", size, offset,
                         spot.image.file ? ", made by " + spot.describe() : "");
    case Kind::stack: return "a local variable";
    case Kind::unknown:
    case Kind::runtime: break;
  }
  return "anonymous memory at " + spot.describe();
}

MemoryPlan::MemoryPlan(const AddressSpace& space, const TracedProcess& process) : space_(space), process_(process) {
  Ledger ledger(process);
  std::erase_if(ledger.entries, [](const Ledger::Entry& each) { return each.kind != TRACE_ENTRY_MAPPING; });
  mappings_ = std::move(ledger.entries);
  for (const int thread : space.threads()) {
    std::uint64_t list = 0;
    std::size_t size = 0;
    if (::syscall(SYS_get_robust_list, thread, &list, &size) != 0 && errno != ESRCH) knows_thread_variables_ = false;
    if (ledger.robust_list_offset == 0 || list == 0) continue;
    for (const trace_tls_block& block : ledger.tls_blocks) add_thread_block(list - ledger.robust_list_offset, block);
  }
  for (const Region& region : space.regions()) {
    if (!region.is_writable()) continue;
    const bool is_plain = region.permissions.ends_with('p') && region.range.end - region.range.begin <= searched_bytes;
    const Ledger::Entry* mapping = is_plain ? nullptr : mapping_at(region.range.begin);
    if (is_plain || (mapping != nullptr && is_programs(*mapping))) regions_.push_back(&region);
  }
}

// The word after the thread pointer leads to glibc's table. Each entry has two words, and the one before the first has
// the table's length.
void MemoryPlan::add_thread_block(std::uint64_t thread_pointer, const trace_tls_block& block) {
  std::uint64_t begin = thread_pointer - block.below_thread_pointer;
  if (block.number != 0) {
    const TracedImage* image = process_.image_at(block.image);
    const std::uint64_t table = space_.word_at(thread_pointer + 8);
    if (image == nullptr || image->is_closing || image->generation != 1 || block.number > space_.word_at(table - 16))
      return;
    begin = space_.word_at(table + (16 * block.number));
    if (begin == 0 || begin == UINT64_MAX) return;  // The thread has not touched them.
  }
  thread_blocks_.push_back({.range = {begin, begin + block.size}, .image = block.image});
}

const Ledger::Entry* MemoryPlan::mapping_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(mappings_, [&](const auto& each) { return each.range.contains(address); });
  return found != mappings_.end() ? &*found : nullptr;
}

bool MemoryPlan::is_programs(const Ledger::Entry& mapping) const {
  const Mapped* image = space_.image_at(mapping.site);
  if (image == nullptr) return true;
  if (image->file->is_of_the_system()) return false;
  return image->facts() == nullptr || !image->facts()->exports.contains("malloc");
}

// Such a heap starts with its arena, the heap before it, its size, and how much of it is writable.
bool MemoryPlan::is_heap(const Region& region) const {
  if (region.path == "[heap]") return true;
  if (region.inode != 0 || region.range.begin % heap_alignment != 0 || mapping_at(region.range.begin) != nullptr)
    return false;
  const std::vector<std::uint64_t> header = read_words(space_.process(), region.range.begin, 4);
  return header.size() == 4 && header[0] != 0 && header[2] != 0 && header[2] <= header[3] &&
         header[3] <= heap_alignment && header[3] % page_bytes == 0;
}

// That of another thread has a guard page below it, also while it waits to be used again.
bool MemoryPlan::is_stack(const Region& region) const {
  const Region* below = &region == space_.regions().data() ? nullptr : &region - 1;
  const bool is_guarded = below != nullptr && below->range.end == region.range.begin && below->permissions == "---p" &&
                          below->range.end - below->range.begin == page_bytes;
  return region.path == "[stack]" || (region.inode == 0 && is_guarded);
}

std::vector<os::AddressRange> MemoryPlan::thread_storage() const {
  std::vector<os::AddressRange> ranges;
  for (const ThreadBlock& block : thread_blocks_) {
    if (!space_.spot(block.image).is_in_runtime())
      ranges.push_back({block.range.begin / 8 * 8, block.range.end / 8 * 8});
  }
  return ranges;
}

std::optional<MemoryPlace> MemoryPlan::thread_variable_at(std::uint64_t address) const {
  for (const ThreadBlock& block : thread_blocks_) {
    if (!block.range.contains(address)) continue;
    MemoryPlace place{.kind = MemoryPlace::Kind::thread_variable, .spot = space_.spot(block.image)};
    if (place.spot.is_in_runtime() || place.spot.image.facts() == nullptr) return MemoryPlace();
    place.variable = place.spot.image.file->thread_variable_at(address - block.range.begin);
    return place;
  }
  return std::nullopt;
}

MemoryPlace MemoryPlan::place_of(std::uint64_t address, bool has_glibc_heap) const {
  const Spot spot = space_.spot(address);
  if (spot.image.file)
    return {.kind = spot.is_in_runtime() ? MemoryPlace::Kind::runtime : MemoryPlace::Kind::global, .spot = spot};
  if (const std::optional<MemoryPlace> variable = thread_variable_at(address)) return *variable;

  const Region& region =
      **std::ranges::find_if(regions_, [&](const Region* each) { return each->range.contains(address); });
  if (is_stack(region)) return {.kind = MemoryPlace::Kind::stack};
  const auto arena = [&](os::AddressRange range, const Spot& site) {
    return MemoryPlace{.kind = MemoryPlace::Kind::arena,
                       .spot = site,
                       .size = range.end - range.begin,
                       .offset = address - range.begin};
  };
  if (const Ledger::Entry* mapping = mapping_at(address)) {
    if (!is_programs(*mapping)) return {.kind = MemoryPlace::Kind::unknown, .spot = spot};
    return arena(mapping->range, space_.spot(mapping->site - 1));
  }
  const auto holds = [&](os::AddressRange range) { return range.contains(address); };
  if (std::ranges::any_of(process_.early_memory, holds) || (has_glibc_heap && is_heap(region))) return {};
  if (has_glibc_heap) return arena(region.range, {});
  return {.kind = MemoryPlace::Kind::unknown, .spot = spot};
}

}  // namespace swapgate::harness
