#include "subjects/engine/copies.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace swapgate::harness {

CopyFinder::CopyFinder(Path module, GenerationStamp of_run) : module_(std::move(module)), of_run_(of_run) {
  for (const Path& folder : {module_.parent_path(), fs::current_path(), fs::temp_directory_path(), Path("/dev/shm")})
    note_loaded(folder / "any");
}

void CopyFinder::remove_all() {
  for (auto& [folder, contents] : folders_) contents.clear();  // A name may have got another file.
  std::error_code not_ours_to_remove;
  for (const Path& copy : find()) fs::remove(copy, not_ours_to_remove);
}

void CopyFinder::note_loaded(const Path& file) {
  if (file.native().starts_with("/proc/") || file.native().starts_with("/dev/fd/")) return;
  std::error_code gone;
  const Path folder = fs::canonical(file.parent_path(), gone);
  if (!gone) folders_.try_emplace(folder);
}

CopyFinder::Content CopyFinder::content_of(const Path& file) const {
  std::error_code gone;
  if (file == module_ || !fs::is_regular_file(fs::symlink_status(file, gone))) return Content::other;
  const os::OwnedHandle opened = os::own(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened) return Content::other;
  std::array<char, 32> start{};
  if (::read(os::descriptor_of(opened), start.data(), start.size()) < std::ssize(start)) return Content::too_short;
  return are_of_one_run(stamp_in({start.data(), start.size()}), of_run_) ? Content::copy : Content::other;
}

std::set<Path> CopyFinder::find() {
  std::set<Path> copies;
  for (auto entry = folders_.begin(); entry != folders_.end();) {
    auto& [folder, earlier] = *entry;
    const auto names = os::list_folder(folder);
    std::map<std::string, Content> contents;
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const bool is_known = earlier.contains(name) && earlier.at(name) != Content::too_short;
      contents[name] = is_known ? earlier.at(name) : content_of(folder / name);
      if (contents[name] == Content::copy) copies.insert(folder / name);
    }
    earlier = std::move(contents);
    entry = names ? std::next(entry) : folders_.erase(entry);
  }
  return copies;
}

}  // namespace swapgate::harness
