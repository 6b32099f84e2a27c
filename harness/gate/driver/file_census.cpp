#include "gate/driver/file_census.hpp"

namespace swapgate::harness {

void FileCensus::note_delivery(const Path& file, const Path& symbols) {
  delivered_.insert(symbols);
  for (Path own = file; own != workspace_ && own.has_relative_path(); own = own.parent_path()) delivered_.insert(own);
}

void FileCensus::add_folder(const Path& folder, const std::string& shown, Inventory& files) const {
  std::error_code vanished;
  for (fs::directory_iterator entry(folder, vanished); entry != fs::directory_iterator(); entry.increment(vanished)) {
    const Path& path = entry->path();
    if (path == workspace_ / "project" || path == workspace_ / "build-tree") continue;
    const bool is_folder = !entry->is_symlink(vanished) && entry->is_directory(vanished);
    const std::string name = shown + path.filename().native() + (is_folder ? "/" : "");
    if (!delivered_.contains(path)) files[name] = 1;
    if (is_folder) add_folder(path, name, files);
  }
}

Inventory FileCensus::own_files() const {
  Inventory files;
  add_folder(workspace_, "", files);
  if (!temporary_.empty()) add_folder(temporary_, "$TMPDIR/", files);
  // A line reads: key, id, permissions, size, creator, ...
  for (const std::string& line : split(os::read_file("/proc/sysvipc/shm", SIZE_MAX).value_or(""), "\n")) {
    const std::vector<std::string> words = split(line);
    if (words.size() > 4 && makers_.contains(parse_number<int>(words[4]).value_or(0)))
      files["System V shared memory " + words[1]] = 1;
  }
  return files;
}

std::set<std::string> FileCensus::new_shared_files() {
  std::set<std::string> present;
  for (const char* folder : {"/tmp/", "/dev/shm/"}) {
    for (const std::string& name : os::list_folder(folder).value_or(std::vector<std::string>()))
      present.insert(folder + name);
  }
  std::set<std::string> added;
  if (shared_) std::ranges::set_difference(present, *shared_, std::inserter(added, added.end()));
  shared_ = std::move(present);
  appeared_.insert(added.begin(), added.end());
  return added;
}

std::set<std::string> FileCensus::lasting_shared_files() const {
  std::set<std::string> lasting = appeared_;
  std::erase_if(lasting, [](const std::string& file) { return !os::exists(file).value_or(false); });
  return lasting;
}

}  // namespace swapgate::harness
