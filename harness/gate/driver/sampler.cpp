#include "gate/driver/sampler.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <ranges>

#include "targets/linux/activity.hpp"
#include "targets/linux/process_memory.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

const Region* region_at(const std::vector<Region>& regions, std::uint64_t base, std::uint64_t inode) {
  const auto found =
      std::ranges::lower_bound(regions, base, {}, [](const Region& region) { return region.range.begin; });
  return found != regions.end() && found->range.begin == base && found->inode == inode && inode != 0 ? &*found
                                                                                                     : nullptr;
}

// What each is open on, without the number that tells one pipe or socket from another.
Inventory descriptors_of(int process) {
  Inventory descriptors;
  const os::OwnedHandle folder = os::own(::open(concat("/proc/", process, "/fd").c_str(), O_PATH | O_CLOEXEC));
  std::array<char, PATH_MAX> bytes;
  for (const std::string& number : list_proc(process, "fd")) {
    const ssize_t size = ::readlinkat(os::descriptor_of(folder), number.c_str(), bytes.data(), bytes.size());
    const std::string target = size >= 0 ? std::string(bytes.data(), static_cast<std::size_t>(size)) : "unknown";
    ++descriptors[target.starts_with('/') ? target : target.substr(0, target.find(":["))];
  }
  return descriptors;
}

}  // namespace

const std::vector<Region>& MemoryMaps::of(int process) {
  const auto [known, is_new] = regions_.try_emplace(process);
  if (is_new) known->second = regions_of(process);
  return known->second;
}

void ImageTracker::note_load(const Witnessed& seen, const event::Loaded& load) {
  const MappedImage image{
      .process = seen.process, .generation = seen.generation, .image = seen.image, .path = load.path};
  loads_[seen.process].push_back({.image = image, .base = load.base, .inode = load.inode});
}

bool ImageTracker::has_mapped(const Path& file) const {
  const auto status = os::status_of(file);
  const auto is_it = [&](const Load& load) { return status && load.inode == status->inode && load.image.path == file; };
  return std::ranges::any_of(loads_, [&](const auto& process) { return std::ranges::any_of(process.second, is_it); });
}

// A patcher keeps hundreds of images, so an older one is read again only if its file shows a change.
void ImageTracker::update_digest(Load& load, const Region& region, bool is_newest) {
  const os::FileStatus status =
      region.is_deleted ? os::FileStatus() : os::status_of(region.path).value_or(os::FileStatus());
  if (std::exchange(load.status, status) == status && !is_newest) return;
  load.image.digest = region.is_deleted ? "" : os::read_file(region.path, SIZE_MAX).map(digest_of).value_or("");
}

std::vector<MappedImage> ImageTracker::sample(MemoryMaps& maps) {
  std::vector<MappedImage> mapped;
  for (auto& [process, loads] : loads_) {
    const std::vector<Region>& regions = maps.of(process);
    std::set<std::uint64_t> inodes;
    std::vector<Load> remaining;
    // A later image may lie at an earlier one's address, so each file goes to its newest load.
    for (Load& load : loads | std::views::reverse) {
      const Region* region = region_at(regions, load.base, load.inode);
      if (region == nullptr || !inodes.insert(load.inode).second) continue;
      update_digest(load, *region, inodes.size() == 1);
      // While the subject is busy, the image may have gone since the maps were read.
      if (load.image.digest.empty() && !load.is_deleted &&
          region_at(regions_of(process), load.base, load.inode) == nullptr)
        continue;
      load.image.file = region->path;
      load.is_deleted = region->is_deleted;
      mapped.push_back(load.image);
      remaining.push_back(load);
    }
    loads.assign(remaining.rbegin(), remaining.rend());
  }
  std::erase_if(loads_, [](const auto& entry) { return entry.second.empty(); });
  return mapped;
}

Usage usage_of(int process, MemoryMaps& maps) {
  Usage usage{.descriptors = descriptors_of(process)};
  for (const Region& region : maps.of(process)) {
    if (region.permissions.starts_with("---") && region.inode == 0) continue;
    ++usage.mappings[region.path.empty() ? "anonymous memory" : region.path];
    usage.mapped_kib += (region.range.end - region.range.begin) >> 10U;
  }
  const std::string status = read_proc(process, "status");
  if (!contains(status, "RssAnon:")) return {};
  usage.threads = number_after(status, "\nThreads:");
  usage.resident_kib = number_after(status, "RssAnon:") + number_after(status, "RssShmem:");
  // Some runtimes handle SIGSEGV only to report a stack overflow.
  usage.catches_crashes = has_handler(status, SIGSEGV) && (has_handler(status, SIGILL) || has_handler(status, SIGABRT));
  return usage;
}

std::map<std::string, std::string> sample_store(const Path& store) {
  std::map<std::string, std::string> published;
  for (const std::string& entry : must(os::list_folder(store))) {
    std::string digests;
    for (const Path& file :
         fs::is_regular_file(store / entry) ? std::vector{store / entry} : files_under(store / entry)) {
      digests += file.native() + os::read_file(file, SIZE_MAX).map(digest_of).value_or("");
    }
    if (fs::exists(store / entry)) published[entry] = digest_of(digests);  // Unless it was collected meanwhile.
  }
  return published;
}

}  // namespace swapgate::harness
