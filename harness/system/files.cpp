#include "system/files.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>

#include "support/os/interception.hpp"
#include "support/os/process.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "swapgate-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) must<void>(os::failure("create", pattern));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() { [[maybe_unused]] const auto removed = os::remove_tree(path_); }

std::string read_bytes(const Path& path) { return must(os::read_file(path, std::size_t{4} << 30U)); }

void write_bytes(const Path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) must<void>(os::failure("write", path.native()));
}

void write_whole(const Path& path, const std::function<void(std::ostream&)>& write) {
  const Path next = concat(path.native(), ".swapgate-", os::process_id());
  must(os::write_new_file(next, ""));
  try {
    fs::permissions(next, fs::perms::owner_write, fs::perm_options::add);
    std::ofstream file(next, std::ios::binary);
    write(file);
    file.close();
    if (!file) must<void>(os::failure("write", path.native()));
    must(os::rename(next, path));
  } catch (const std::exception&) {
    [[maybe_unused]] const auto removed = os::remove_tree(next);
    throw;
  }
}

// Baselines store this spelling, as manifests store that of the host core's digest_of.
std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::vector<Path> files_under(const Path& folder) {
  std::vector<Path> files;
  for (const std::string& name : os::list_folder(folder).value_or(std::vector<std::string>())) {
    std::error_code vanished;
    const fs::file_status status = fs::symlink_status(folder / name, vanished);
    if (fs::is_directory(status)) {
      std::ranges::move(files_under(folder / name), std::back_inserter(files));
    } else if (fs::exists(status)) {
      files.push_back(folder / name);
    }
  }
  return files;
}

}  // namespace swapgate::harness
