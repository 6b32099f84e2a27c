// Files and folders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/os/handle.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate::os {

using Path = std::filesystem::path;

// A path as UTF-8, and back.
std::string text_of(const Path& path);
Path path_of(std::string_view text);

struct FileStatus {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;
  bool is_file = false;
  bool is_folder = false;

  bool operator==(const FileStatus&) const = default;
};

Result<FileStatus> status_of(const Path& path);
// Tells a missing file from one that could not be examined.
Result<bool> exists(const Path& path);
Result<std::string> read_file(const Path& path, std::size_t limit_bytes);
// `take` gets each piece in turn, with the size that the file had when it was opened. It returns whether to go on.
using TakePiece = std::function<bool(std::string_view piece, std::size_t file_size)>;
Result<> read_pieces(const Path& path, const TakePiece& take);
// Fails if the file exists. The file is read-only from the start.
Result<> write_new_file(const Path& path, std::string_view bytes);
struct Replacement {
  bool survives_power_cut = true;
  std::optional<std::int64_t> modified_ns;  // Otherwise now.
};

// All or nothing. It follows a link, and keeps the file's permissions.
Result<> replace_file(const Path& path, std::string_view bytes, const Replacement& how = {});
// Creates the file if need be.
Result<OwnedHandle> open_for_append(const Path& path);
Result<> make_folders(const Path& path);
enum class IfInUse : bool { wait_a_moment, fail };
// These two fail as `busy` where the system forbids them for a file that is in use.
Result<> rename(const Path& from, const Path& to, IfInUse if_in_use = IfInUse::wait_a_moment);
Result<> remove_tree(const Path& path);
Result<> set_modified(const Path& path, std::int64_t time_ns);
// Names in a folder, sorted.
Result<std::vector<std::string>> list_folder(const Path& path);
// Fails if it is no link.
Result<std::string> read_link(const Path& path);
// The clock that stamps files, which lags the precise one.
std::int64_t file_clock_ns();

// Ends with its process, even if a forked child lives on, and also excludes other holders within the process.
class ProcessLock {
 public:
  // Creates the file if need be, and waits.
  static Result<ProcessLock> acquire(const Path& path);
  static Result<bool> is_held(const Path& path);

  ProcessLock(ProcessLock&& other) noexcept;
  ProcessLock& operator=(ProcessLock&&) = delete;
  ~ProcessLock();

 private:
  ProcessLock(OwnedHandle file, std::string key) : file_(std::move(file)), key_(std::move(key)) {}

  OwnedHandle file_;
  std::string key_;
};

// Lasts while any process has the handle, so that it can outlive its taker. Empty if somebody else holds it.
Result<OwnedHandle> try_inheritable_lock(const Path& path);

}  // namespace swapgate::os
