#include "driver/sampler.hpp"

#include <ranges>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view deleted_mark = " (deleted)";

std::string read_proc(int process, std::string_view name) {
  return os::read_file(concat("/proc/", process, "/", name), SIZE_MAX).value_or("");
}

struct FileMapping {
  std::string_view inode;
  std::string_view path;
};

// A line reads: begin-end permissions offset device inode path
std::optional<FileMapping> mapping_at(std::string_view maps, std::uint64_t base) {
  while (!maps.empty()) {
    std::string_view line = take_word(maps, '\n');
    if (parse_number<std::uint64_t>(take_word(line, '-'), 16) != base) continue;
    for (int skipped = 0; skipped < 4; ++skipped) take_word(line);
    const std::string_view inode = take_word(line);
    if (const std::size_t path = line.find('/'); path != std::string_view::npos)
      return FileMapping{inode, line.substr(path)};
  }
  return std::nullopt;
}

}  // namespace

void ImageTracker::note_load(const Witnessed& seen) {
  std::string_view path = seen.details;
  const std::uint64_t base = parse_number<std::uint64_t>(take_word(path)).value_or(0);
  const std::string inode(take_word(path));
  loads_[seen.process].push_back({{seen.process, seen.generation, seen.image, std::string(path)}, base, inode});
}

std::vector<MappedImage> ImageTracker::sample() {
  std::vector<MappedImage> mapped;
  for (auto& [process, loads] : loads_) {
    const std::string maps = read_proc(process, "maps");
    std::set<std::string_view> inodes;
    std::vector<Load> remaining;
    // A later image may lie at an earlier one's address, so each file goes to its newest load.
    for (Load& load : loads | std::views::reverse) {
      const auto mapping = mapping_at(maps, load.base);
      if (!mapping || mapping->inode != load.inode || !inodes.insert(mapping->inode).second) continue;
      const bool is_deleted = mapping->path.ends_with(deleted_mark);
      load.image.digest = is_deleted ? "" : os::read_file(mapping->path, SIZE_MAX).map(digest_of).value_or("");
      // While the subject is busy, the image may have gone since the maps were read.
      if (load.image.digest.empty() && !mapping_at(read_proc(process, "maps"), load.base)) continue;
      mapped.push_back(load.image);
      remaining.insert(remaining.begin(), load);
    }
    loads = std::move(remaining);
  }
  std::erase_if(loads_, [](const auto& entry) { return entry.second.empty(); });
  return mapped;
}

Usage usage_of(int process) {
  const auto count = [&](std::string_view folder) {
    return os::list_folder(concat("/proc/", process, "/", folder)).value_or(std::vector<std::string>()).size();
  };
  Usage usage{count("task"), count("fd"),
              static_cast<std::size_t>(std::ranges::count(read_proc(process, "maps"), '\n'))};
  const std::vector<std::string> status = split(read_proc(process, "status"), " \t\n");
  const auto key = std::ranges::find(status, "RssAnon:");
  if (status.end() - key < 2) return {};
  usage.resident_kib = parse_number<std::size_t>(key[1]).value_or(0);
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
