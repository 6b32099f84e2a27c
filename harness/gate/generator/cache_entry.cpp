#include "gate/generator/cache_entry.hpp"

#include <algorithm>
#include <unordered_map>

#include "gate/generator/cache.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

// It has the occasion, and then each file with its digest. A zero byte ends each of these.
constexpr const char* record_name = "made-from";

std::string digest_now(const Path& file) { return os::read_file(file, SIZE_MAX).map(digest_of).value_or("gone"); }

// Nearly all entries are made from the same hundred headers, so a run reads each of those once.
std::string digest_of_listed(const Path& folder, const std::string& file) {
  static std::unordered_map<std::string, std::string> remembered;
  if (const auto known = remembered.find(file); known != remembered.end()) return known->second;
  std::string digest = digest_now(folder / file);
  if (file.starts_with('/')) remembered[file] = digest;
  return digest;
}

os::ProcessLock lock_entry(const Path& folder) {
  must(os::make_folders(folder));
  return must(os::ProcessLock::acquire(folder / "lock"));
}

}  // namespace

CacheEntry::CacheEntry(const Path& entries, std::string_view recipe, const Make& make, const std::string& occasion)
    : folder_(entries / digest_of(recipe)), lock_(lock_entry(folder_)) {
  if (!read_record(occasion)) {
    fs::remove(folder_ / record_name);
    const Words files = make(folder_);
    const std::set<std::string> distinct(files.begin(), files.end());
    files_.assign(distinct.begin(), distinct.end());
    write_record(occasion);
  }
  note_use(folder_);
}

Words CacheEntry::inputs() const {
  Words inputs = files_;
  std::erase_if(inputs, [](const std::string& file) { return !file.starts_with('/'); });
  return inputs;
}

// Returns whether it still holds.
bool CacheEntry::read_record(const std::string& occasion) {
  const std::string record = os::read_file(folder_ / record_name, SIZE_MAX).value_or("");
  std::string_view rest = record;
  if (take_word(rest, '\0') != occasion) return false;
  while (!rest.empty()) {
    const std::string& file = files_.emplace_back(take_word(rest, '\0'));
    if (take_word(rest, '\0') != digest_of_listed(folder_, file)) return false;
  }
  return !files_.empty();
}

void CacheEntry::write_record(const std::string& occasion) const {
  write_whole(folder_ / record_name, [&](std::ostream& record) {
    record << occasion << '\0';
    for (const std::string& file : files_) {
      // If a file has changed during this run, the entry may hold a part that was made from the old one.
      const std::string digest = digest_of_listed(folder_, file);
      record << file << '\0' << (digest == digest_now(folder_ / file) ? digest : "changed") << '\0';
    }
  });
}

}  // namespace swapgate::harness
