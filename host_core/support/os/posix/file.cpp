#include "support/os/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <ctime>
#include <memory>

#include "support/os/clock.hpp"
#include "support/os/large_file.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

std::int64_t to_ns(timespec time) { return (time.tv_sec * ns_per_second) + time.tv_nsec; }

}  // namespace

std::string text_of(const Path& path) { return path.native(); }
Path path_of(std::string_view text) { return text; }

Result<FileStatus> status_of(const Path& path) {
  struct stat status{};
  if (system_call("stat", [&] { return ::stat(path.c_str(), &status); }) != 0) return failure("examine", path.native());
  return FileStatus{.device = status.st_dev,
                    .inode = status.st_ino,
                    .size = static_cast<std::uint64_t>(status.st_size),
                    .modified_ns = to_ns(status.st_mtim),
                    .changed_ns = to_ns(status.st_ctim),
                    .is_file = S_ISREG(status.st_mode),
                    .is_folder = S_ISDIR(status.st_mode)};
}

Result<bool> exists(const Path& path) {
  if (system_call("access", [&] { return ::access(path.c_str(), F_OK); }) == 0) return true;
  if (errno == ENOENT) return false;
  return failure("examine", path.native());
}

Result<> read_pieces(const Path& path, const TakePiece& take) {
  // Without O_NONBLOCK, a FIFO in the file's place would block for ever.
  const OwnedHandle file =
      own(system_call("open", [&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }));
  if (!file) return failure("open", path.native());
  struct stat status{};
  ::fstat(descriptor_of(file), &status);
  // Large pieces are written faster, as long as they stay in the processor's cache.
  const auto file_size = static_cast<std::size_t>(status.st_size);
  const std::size_t room = std::clamp<std::size_t>(file_size, std::size_t{16} << 10U, std::size_t{256} << 10U);
  const auto piece = std::make_unique_for_overwrite<char[]>(room);
  for (;;) {
    const ssize_t count = system_call("read", [&] { return ::read(descriptor_of(file), piece.get(), room); });
    if (count < 0) return failure("read", path.native());
    if (count == 0 || !take({piece.get(), static_cast<std::size_t>(count)}, file_size)) return {};
  }
}

Result<FileView> FileView::open(const Path& path) {
  const OwnedHandle file =
      own(system_call("open", [&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }));
  struct stat status{};
  if (!file || ::fstat(descriptor_of(file), &status) != 0) return failure("open", path.native());
  FileView view;
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return view;
  void* start =
      intercepted("mmap") ? MAP_FAILED : ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_of(file), 0);
  if (start == MAP_FAILED) return failure("read", path.native());
  view.owner_ = std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); });
  view.bytes_ = {static_cast<const char*>(start), size};
  return view;
}

Result<NewFile> NewFile::create(const Path& path, std::uint64_t expected_size) {
  OwnedHandle file =
      own(system_call("create", [&] { return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444); }));
  if (!file) return failure("create", path.native());
  // Only advice: with its blocks in hand, ext4 takes a large file a third faster.
  constexpr std::uint64_t large_bytes = std::uint64_t{1} << 20U;
  if (expected_size >= large_bytes)
    ::fallocate(descriptor_of(file), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(expected_size));
  return NewFile(path, std::move(file));
}

Result<> NewFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        system_call("write", [&] { return ::write(descriptor_of(file_), bytes.data(), bytes.size()); });
    if (count < 0) return failure("write", path_.native());
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<OwnedHandle> open_for_append(const Path& path) {
  OwnedHandle file =
      own(system_call("open", [&] { return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666); }));
  if (!file) return failure("write", path.native());
  return file;
}

Result<> replace_file(const Path& path, std::string_view bytes, const Replacement& how) {
  std::error_code unresolved;
  const Path resolved = std::filesystem::canonical(path, unresolved);
  const Path& target = unresolved ? path : resolved;
  const Path next = concat(target.native(), ".swapgate-", ::getpid());
  struct stat earlier{};
  const mode_t mode = ::stat(target.c_str(), &earlier) == 0 ? earlier.st_mode : 0644;
  auto replaced = write_new_file(next, bytes).and_then([&]() -> Result<> {
    const OwnedHandle file = own(system_call("open", [&] { return ::open(next.c_str(), O_RDONLY | O_CLOEXEC); }));
    if (!file || ::fchmod(descriptor_of(file), mode) != 0) return failure("write", path.native());
    if (auto dated = how.modified_ns ? set_modified(next, *how.modified_ns) : Result<>(); !dated) return dated;
    if (how.survives_power_cut && system_call("fsync", [&] { return ::fsync(descriptor_of(file)); }) != 0)
      return failure("write", path.native());
    return os::rename(next, target);
  });
  if (!replaced) ::unlink(next.c_str());
  return replaced;
}

Result<> make_folders(const Path& path) {
  if (intercepted("mkdir")) return failure("create", path.native());
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  if (error) return failure("create", path.native());
  return {};
}

Result<> rename(const Path& from, const Path& to, IfInUse /*if_in_use*/) {
  if (system_call("rename", [&] { return std::rename(from.c_str(), to.c_str()); }) == 0) return {};
  return failure("rename", from.native());
}

// libstdc++ 12's remove_all ends the process if it runs out of memory.
Result<> remove_tree(const Path& path) {
  if (system_call("unlink", [&] { return ::unlink(path.c_str()); }) == 0 || errno == ENOENT) return {};
  if (errno != EISDIR) return failure("remove", path.native());
  auto names = list_folder(path);
  if (!names) return pass_on(names);
  for (const std::string& name : *names) {
    if (auto removed = remove_tree(path / name); !removed) return removed;
  }
  if (system_call("rmdir", [&] { return ::rmdir(path.c_str()); }) != 0) return failure("remove", path.native());
  return {};
}

Result<> set_modified(const Path& path, std::int64_t time_ns) {
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {time_ns / ns_per_second, time_ns % ns_per_second}}};
  if (system_call("utimensat", [&] { return ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0); }) == 0) return {};
  return failure("set the time of", path.native());
}

Result<std::vector<std::string>> list_folder(const Path& path) {
  const auto close = [](DIR* folder) { ::closedir(folder); };
  const std::unique_ptr<DIR, decltype(close)> folder(intercepted("opendir") ? nullptr : ::opendir(path.c_str()));
  if (!folder) return failure("list", path.native());
  std::vector<std::string> names;
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(folder.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return failure("list", path.native());
  std::ranges::sort(names);
  return names;
}

Result<std::string> read_link(const Path& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = system_call("readlink", [&] { return ::readlink(path.c_str(), target.data(), target.size()); });
  if (size < 0) return failure("read the link", path.native());
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::int64_t precise_clock_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::int64_t file_clock_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return to_ns(now);
}

}  // namespace swapgate::os
