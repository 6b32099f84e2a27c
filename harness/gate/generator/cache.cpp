#include "gate/generator/cache.hpp"

#include <algorithm>
#include <cstdlib>

#include "system/tool_error.hpp"

namespace swapgate::harness {

Path default_cache() {
  const char* xdg = std::getenv("XDG_CACHE_HOME");
  if (xdg != nullptr && Path(xdg).is_absolute()) return Path(xdg) / "swapgate";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') throw ToolError("HOME is not set; give a folder with --cache");
  return Path(home) / ".cache/swapgate";
}

void note_use(const Path& entry) { must(os::set_modified(entry / "lock", os::file_clock_ns())); }

void trim_cache(const Path& entries, std::uint64_t limit_bytes) {
  constexpr std::int64_t in_use_ns = std::int64_t{600} * 1'000'000'000;
  std::vector<std::tuple<std::int64_t, Path, std::uint64_t>> by_use;
  std::uint64_t total = 0;
  for (const std::string& name : os::list_folder(entries).value_or(std::vector<std::string>())) {
    const auto lock = os::status_of(entries / name / "lock");
    if (!lock || name.size() != 32 || name.find_first_not_of("0123456789abcdef") != std::string::npos) continue;
    std::uint64_t size = 0;
    for (const Path& file : files_under(entries / name)) size += os::status_of(file).value_or(os::FileStatus()).size;
    by_use.emplace_back(lock->modified_ns, entries / name, size);
    total += size;
  }
  std::ranges::sort(by_use);
  for (const auto& [used_ns, entry, size] : by_use) {
    if (total <= limit_bytes || os::file_clock_ns() - used_ns < in_use_ns) break;
    if (!os::ProcessLock::is_held(entry / "lock").value_or(true) && os::remove_tree(entry)) total -= size;
  }
}

}  // namespace swapgate::harness
