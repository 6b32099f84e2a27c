#include "tools/trace/memory_survey.hpp"

#include <algorithm>

#include "system/text.hpp"

namespace swapgate::harness {

namespace {

// The blocks of a small heap are listed at once, which spares a second pass if pointers have to be followed.
BlockDetail detail_for(const MemoryPlan& plan) {
  constexpr std::uint64_t small_heap_bytes = std::uint64_t{32} << 20U;
  std::uint64_t bytes = 0;
  for (const Region* region : plan.regions()) {
    if (plan.is_heap(*region)) bytes += region->range.end - region->range.begin;
  }
  return bytes <= small_heap_bytes ? BlockDetail::list : BlockDetail::sums;
}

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
      scan_(scan_memory(space.process(), plan_.regions(), targets_, detail_for(plan_))) {}

HeapGraph& MemorySurvey::graph() {
  if (graph_) return *graph_;
  if (scan_.blocks.empty()) scan_.blocks = scan_memory(space_.process(), plan_.regions(), {}, BlockDetail::list).blocks;
  return graph_.emplace(space_, plan_, targets_, std::move(scan_.blocks));
}

std::optional<Holder> MemorySurvey::holder_at(const MemoryScan::Hit& hit) {
  const HeapBlock& block = hit.block;
  if (block.end == 0 || plan_.thread_variable_at(hit.address)) {
    const MemoryPlace place = plan_.place_of(hit.address, has_glibc_heap());
    if (place.kind == MemoryPlace::Kind::runtime) return std::nullopt;
    return Holder{.value = hit.value, .place = place};
  }
  const Spot site = space_.spot(block.site - 1);
  const std::uint64_t root_address = site.is_in_runtime() ? 0 : graph().root_of(hit.address);
  if (root_address == 0) return std::nullopt;
  MemoryPlace root = plan_.place_of(root_address, true);
  if (const DefinedSymbol* variable = root.kind == MemoryPlace::Kind::global ? root.spot.defined_symbol() : nullptr)
    root.spot.address = root.spot.image.bias + variable->address;  // Which word of a container it is says nothing.
  return Holder{.value = hit.value,
                .place = {.kind = MemoryPlace::Kind::block,
                          .spot = site,
                          .size = block.end - block.begin,
                          .offset = hit.address - block.begin},
                .root = root};
}

std::vector<Holder> MemorySurvey::holders_of(os::AddressRange target) {
  std::vector<Holder> found;
  for (const MemoryScan::Hit& hit : scan_.hits) {
    const std::optional<Holder> holder = target.contains(hit.value) ? holder_at(hit) : std::nullopt;
    if (holder && holder->place.kind != MemoryPlace::Kind::stack) found.push_back(*holder);
  }
  return found;
}

bool MemorySurvey::is_remembered(os::AddressRange target, std::uint64_t stack_pointer) {
  const auto is_main_stack = [&](const Region* each) {
    return each->path == "[stack]" && each->range.contains(stack_pointer);
  };
  const auto stack = std::ranges::find_if(plan_.regions(), is_main_stack);
  const os::AddressRange dead{stack != plan_.regions().end() ? (*stack)->range.begin : stack_pointer, stack_pointer};
  std::size_t count = 0;
  return std::ranges::any_of(scan_.hits, [&](const MemoryScan::Hit& hit) {
    if (!target.contains(hit.value)) return false;
    if (++count == MemoryScan::hits_limit) return true;
    const std::optional<Holder> holder = dead.contains(hit.address) ? std::nullopt : holder_at(hit);
    // Beside glibc's heap, memory with no name is a system library's own, and mostly dead.
    return holder && (holder->is_named() || !has_glibc_heap());
  });
}

AllocationsBySite MemorySurvey::mappings() const {
  AllocationsBySite sites;
  for (const Ledger::Entry& mapping : plan_.mappings()) {
    if (!plan_.is_programs(mapping)) continue;
    sites[mapping.site - 1] += {.bytes = mapping.range.end - mapping.range.begin, .count = 1};
  }
  return sites;
}

}  // namespace swapgate::harness
