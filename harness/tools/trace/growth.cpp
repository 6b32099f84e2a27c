// What grows with each reload.
#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t rises_that_count = 4;
// An engine may well keep a name or a record for each generation.
constexpr std::uint64_t bytes_that_count = std::uint64_t{16} << 10U;
constexpr std::uint64_t resident_bytes_that_count = std::uint64_t{256} << 10U;

// Something of which a process has a number.
struct Measure {
  std::string what;
  std::uint64_t amount = 0;
  std::uint64_t step = 1;
  bool is_total = false;  // Any other growth explains it.
};

// The calls in one function, over all generations of a module.
struct SiteGroup {
  Spot spot;  // The earliest.
  bool is_unloaded = true;
  bool is_mapping = false;
  std::uint64_t bytes = 0;
  std::vector<std::uint64_t> sites;
};

std::uint64_t bytes_mapped_beside_images(const AddressSpace& space, std::string_view status) {
  std::uint64_t bytes = number_after(status, "VmSize:") << 10U;
  for (const Mapped& image : space.images()) bytes -= std::min(bytes, image.range.end - image.range.begin);
  return bytes;
}

std::vector<Measure> measures_of(const AddressSpace& space, const TracedProcess& process) {
  std::vector<Measure> measures{{"images", process.loaded.size()},
                                {"threads", space.threads().size()},
                                {"descriptors", list_proc(process.id, "fd").size()},
                                {"pthread keys", key_destructors_of(process).size()}};
  const auto is_sanitized = [](const Mapped& each) { return each.facts() != nullptr && each.facts()->is_sanitized(); };
  if (std::ranges::any_of(space.images(), is_sanitized)) return measures;  // It holds freed memory back.
  const std::string status = read_proc(process.id, "status");
  const std::uint64_t resident = number_after(status, "RssAnon:") << 10U;
  measures.push_back({"bytes of resident memory", resident, resident_bytes_that_count, true});
  measures.push_back({"bytes of mapped memory", bytes_mapped_beside_images(space, status), page_bytes, true});
  return measures;
}

void add_sites(std::map<std::string, SiteGroup>& groups, const AllocationsBySite& sites, bool are_mappings,
               const AddressSpace& space, const TracedProcess& process) {
  for (const auto& [site, made] : sites) {
    const Spot spot = space.spot(site);
    if (!spot.image.file || spot.is_in_loader()) continue;  // The agent keeps the loader's handles.
    std::string key = concat(site);
    const TracedImage* image = process.image_at(site);
    if (image != nullptr) {
      const DefinedSymbol* function = image->is_own() ? spot.defined_symbol() : nullptr;
      key = concat(image->family, " ", function != nullptr ? std::string(function->name) : concat(site - image->bias));
    }
    SiteGroup& group = groups[concat(are_mappings ? "mapped " : "", key)];
    const TracedImage* earlier = process.image_at(group.spot.address);
    if (earlier == nullptr || image->loaded_at < earlier->loaded_at) group.spot = spot;
    group.is_unloaded = group.is_unloaded && image != nullptr && image->is_closing;
    group.is_mapping = are_mappings;
    group.bytes += made.bytes;
    group.sites.push_back(site);
  }
}

Allocations sum_of(const SiteGroup& group, const AllocationsBySite& sites) {
  Allocations sum;
  for (const std::uint64_t site : group.sites) {
    const auto found = sites.find(site);
    if (found != sites.end()) sum += found->second;
  }
  return sum;
}

reports::Finding leak_finding(const SiteGroup& group, const Allocations& lost, const TracedImage& leaving) {
  const bool is_exception_pool = contains(group.spot.symbol(), "eh_alloc");
  return {
      .rule = "leak",
      .message = concat("each reload of ", leaving.file_name(), " leaves memory that nothing points to: ", lost.bytes,
                        " bytes in ", lost.count, " blocks so far, allocated by ", group.spot.describe()),
      .name = group.spot.name(),
      .source = own_line_in({group.spot}),
      .cure = is_exception_pool ? "that is the pool of a static libstdc++; link libstdc++ dynamically"
                                : "free it before the unload, or keep the pointer where the next generation finds it"};
}

reports::Finding growth_finding(const SiteGroup& group, const Growth& growth, const TracedImage& leaving) {
  return {.rule = "growth",
          .message = concat("the memory that ", group.spot.describe(), group.is_mapping ? " maps" : " allocates",
                            " grew with each of ", growth.rises, " reloads of ", leaving.file_name(), ", from ",
                            growth.first, " to ", growth.last, " bytes"),
          .name = group.spot.name(),
          .source = own_line_in({group.spot}),
          .cure = group.is_mapping ? "unmap it before the unload" : "free what a generation no longer needs"};
}

// Following every pointer is slow, so that is done only for a site that has grown, and ever less often.
struct SiteJudge {
  MemorySurvey& survey;
  const TracedImage& leaving;
  bool sees_each_block = false;
  std::optional<AllocationsBySite> unreached;

  std::optional<reports::Finding> finding_for(const SiteGroup& group, const Growth& growth) {
    if (growth.rises < (group.is_unloaded ? 1 : rises_that_count) || !std::has_single_bit(growth.rises))
      return std::nullopt;
    if (sees_each_block && !group.is_mapping) {
      if (!unreached) unreached = survey.unreached_blocks();
      const Allocations lost = sum_of(group, *unreached);
      // A dead word on a stack may still reach the latest.
      if (lost.count >= std::max<std::uint64_t>(growth.rises, 2)) return leak_finding(group, lost, leaving);
    }
    const std::uint64_t step = group.is_mapping ? page_bytes : bytes_that_count;
    if (growth.rises < rises_that_count || growth.last - growth.first < growth.rises * step) return std::nullopt;
    return growth_finding(group, growth, leaving);
  }
};

}  // namespace

void EventChecks::check_counts(TracedProcess& process, const TracedImage& arriving) {
  if (!arriving.is_own() || !arriving.was_opened) return;
  FamilyGrowth& family = process.growth[arriving.family];
  if (++family.loads > rises_that_count) review_.checked({"growth"});
  const AddressSpace space(process, files_, AddressSpace::Listing::if_needed);
  for (const Measure& measure : measures_of(space, process)) {
    Growth& growth = family.counts[measure.what];
    growth.add(measure.amount, measure.step);
    // A total waits for one more reload, at which the heap has been looked at as often.
    if (measure.is_total ? growth.rises <= rises_that_count || process.has_grown : growth.rises < rises_that_count)
      continue;
    process.has_grown = true;
    if (!is_new("growth", measure.what)) continue;
    review_.warn("trace/" + measure.what,
                 {.rule = "growth",
                  .message = concat(measure.what, " grew with each of ", growth.rises, " reloads of ",
                                    arriving.file_name(), ", from ", growth.first, " to ", growth.last),
                  .name = measure.what});
  }
}

void EventChecks::check_allocations(TracedProcess& process, const AddressSpace& space, MemorySurvey& survey,
                                    const TracedImage& leaving) {
  if (!leaving.is_own() || !leaving.was_opened) return;
  FamilyGrowth& family = process.growth[leaving.family];
  // With RTLD_DEEPBIND a module calls the C library's malloc and free past the agent.
  const bool sees_each_block = survey.has_glibc_heap() && (leaving.flags & RTLD_DEEPBIND) == 0;
  if (++family.unloads > 1 && sees_each_block) review_.checked({"leak"});
  std::map<std::string, SiteGroup> groups;
  add_sites(groups, survey.blocks(), false, space, process);
  add_sites(groups, survey.mappings(), true, space, process);
  std::erase_if(family.bytes_by_site, [&](const auto& each) { return !groups.contains(each.first); });

  SiteJudge judge{.survey = survey, .leaving = leaving, .sees_each_block = sees_each_block};
  std::vector<std::pair<std::string, reports::Finding>> of_containers;
  for (const auto& [key, group] : groups) {
    Growth& growth = family.bytes_by_site[key];
    growth.add(group.bytes);
    const std::optional<reports::Finding> finding = judge.finding_for(group, growth);
    if (!finding) continue;
    process.has_grown = true;
    const std::string name = group.spot.is_users() ? group.spot.name() : "memory of " + group.spot.image.file_name();
    family.has_named_a_site |= group.spot.is_users();
    if (!group.spot.is_users() && contains(group.spot.symbol(), "std::")) {
      of_containers.emplace_back(name, *finding);
    } else if (is_new("growth", name)) {
      review_.warn("trace/" + name, *finding);
    }
  }
  // What a lost object's strings and containers have allocated is the same mistake.
  if (of_containers.empty() || std::exchange(family.has_named_a_site, true)) return;
  review_.warn("trace/" + of_containers.front().first, of_containers.front().second);
}

}  // namespace swapgate::harness
