#include "support/os/file.hpp"

#include <algorithm>
#include <array>

#include "support/os/clock.hpp"
#include "support/os/large_file.hpp"
#include "win32.hpp"

namespace swapgate::os {
namespace {

// Windows counts ticks of 100 ns from 1601.
constexpr std::int64_t ns_per_tick = 100;
constexpr std::int64_t ticks_until_1970 = 116'444'736'000'000'000;

std::uint64_t joined(DWORD high, DWORD low) { return (std::uint64_t{high} << 32U) | low; }

// A file system that keeps no such time gives 0.
std::int64_t ns_of_ticks(std::int64_t ticks) {
  return std::max<std::int64_t>(ticks - ticks_until_1970, 0) * ns_per_tick;
}

std::int64_t read_clock(decltype(&::GetSystemTimeAsFileTime) read) {
  FILETIME now{};
  read(&now);
  return ns_of_ticks(static_cast<std::int64_t>(joined(now.dwHighDateTime, now.dwLowDateTime)));
}

bool is_missing(DWORD error) { return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND; }

bool is_in_use(DWORD error) {
  return error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED || error == ERROR_DIR_NOT_EMPTY;
}

// A virus scanner opens each new file for a moment.
template <class Call>
Result<> change_entry(std::string_view action, const Path& path, DWORD patience_ms, Call call) {
  for (DWORD pause_ms = 1; call() == 0; pause_ms *= 2) {
    if (!is_in_use(::GetLastError())) return failure(action, text_of(path));
    if (pause_ms > patience_ms) return fail(Failure::busy, failure(action, text_of(path)).value().message);
    ::Sleep(pause_ms);
  }
  return {};
}

Result<> write_all(HANDLE file, const Path& path, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1U << 24U));
    if (!::WriteFile(file, bytes.data(), size, &count, nullptr)) return failure("write", text_of(path));
  }
  return {};
}

Result<> write_replacement(const Path& path, std::string_view bytes, const Replacement& how) {
  const NativeHandle file = open_shared(path, GENERIC_WRITE, CREATE_ALWAYS);
  if (!file) return failure("create", text_of(path));
  if (auto written = write_all(file.get(), path, bytes); !written) return written;
  if (how.survives_power_cut && !::FlushFileBuffers(file.get())) return failure("write", text_of(path));
  return {};
}

}  // namespace

std::string text_of(const Path& path) { return narrow(path.native()); }
Path path_of(std::string_view text) { return wide(text); }

Result<FileStatus> status_of(const Path& path) {
  const NativeHandle file = open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  if (!file || !::GetFileInformationByHandle(file.get(), &facts) ||
      !::GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times)) {
    return failure("examine", text_of(path));
  }
  const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{.device = facts.dwVolumeSerialNumber,
                    .inode = joined(facts.nFileIndexHigh, facts.nFileIndexLow),
                    .size = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
                    .modified_ns = ns_of_ticks(times.LastWriteTime.QuadPart),
                    .changed_ns = ns_of_ticks(times.ChangeTime.QuadPart),
                    .is_file = !is_folder && ::GetFileType(file.get()) == FILE_TYPE_DISK,
                    .is_folder = is_folder};
}

Result<bool> exists(const Path& path) {
  if (::GetFileAttributesW(system_path(path).c_str()) != INVALID_FILE_ATTRIBUTES) return true;
  if (is_missing(::GetLastError())) return false;
  return failure("examine", text_of(path));
}

Result<> read_pieces(const Path& path, const TakePiece& take) {
  const NativeHandle file = open_shared(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN);
  if (!file) return failure("open", text_of(path));
  LARGE_INTEGER size{};
  ::GetFileSizeEx(file.get(), &size);
  std::array<char, 65536> chunk;
  for (;;) {
    DWORD count = 0;
    if (!::ReadFile(file.get(), chunk.data(), static_cast<DWORD>(chunk.size()), &count, nullptr))
      return failure("read", text_of(path));
    if (count == 0 || !take({chunk.data(), count}, static_cast<std::size_t>(size.QuadPart))) return {};
  }
}

// A mapping would keep the file's folder from being renamed.
Result<FileView> FileView::open(const Path& path) {
  return read_file(path, SIZE_MAX).map([](std::string bytes) {
    const auto owner = std::make_shared<const std::string>(std::move(bytes));
    FileView view;
    view.bytes_ = *owner;
    view.owner_ = owner;
    return view;
  });
}

Result<NewFile> NewFile::create(const Path& path, std::uint64_t /*expected_size*/) {
  NativeHandle file = open_shared(path, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_READONLY);
  if (!file) return failure("create", text_of(path));
  return NewFile(path, make_object(std::move(file)));
}

Result<> NewFile::append(std::string_view bytes) const {
  return write_all(object_of(file_.get()).native(), path_, bytes);
}

Result<OwnedHandle> open_for_append(const Path& path) {
  NativeHandle file = open_shared(path, FILE_APPEND_DATA | SYNCHRONIZE, OPEN_ALWAYS);
  if (!file) return failure("write", text_of(path));
  return make_object(std::move(file));
}

Result<> replace_file(const Path& path, std::string_view bytes, const Replacement& how) {
  const Path next = path_of(concat(text_of(path), ".swapgate-", ::GetCurrentProcessId()));
  auto replaced = write_replacement(next, bytes, how);
  if (replaced && how.modified_ns) replaced = set_modified(next, *how.modified_ns);
  if (replaced) replaced = os::rename(next, path);
  if (!replaced) ::DeleteFileW(system_path(next).c_str());
  return replaced;
}

Result<> make_folders(const Path& path) {
  const auto make = [&] { return ::CreateDirectoryW(system_path(path).c_str(), nullptr) != 0; };
  const auto is_there = [&] { return status_of(path).value_or(FileStatus()).is_folder; };
  if (is_there()) return {};
  if (path.has_relative_path() && path.has_parent_path()) {
    if (auto made = make_folders(path.parent_path()); !made) return made;
  }
  if (make() || (::GetLastError() == ERROR_ALREADY_EXISTS && is_there())) return {};
  return failure("create", text_of(path));
}

Result<> rename(const Path& from, const Path& to, IfInUse if_in_use) {
  const DWORD patience_ms = if_in_use == IfInUse::fail ? 0 : 500;
  return change_entry("rename", from, patience_ms, [&] {
    return ::MoveFileExW(system_path(from).c_str(), system_path(to).c_str(), MOVEFILE_REPLACE_EXISTING);
  });
}

// It does not follow a link or a junction.
Result<> remove_tree(const Path& path) {
  const std::wstring name = system_path(path);
  const DWORD attributes = ::GetFileAttributesW(name.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES)
    return is_missing(::GetLastError()) ? Result<>() : failure("remove", text_of(path));
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) ::SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0)
    return change_entry("remove", path, 0, [&] { return ::DeleteFileW(name.c_str()); });
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    auto names = list_folder(path);
    if (!names) return pass_on(names);
    for (const std::string& each : *names) {
      if (auto removed = remove_tree(path / path_of(each)); !removed) return removed;
    }
  }
  return change_entry("remove", path, 0, [&] { return ::RemoveDirectoryW(name.c_str()); });
}

Result<> set_modified(const Path& path, std::int64_t time_ns) {
  const NativeHandle file = open_shared(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
  FILE_BASIC_INFO times{};  // What is 0 stays as it is.
  times.LastWriteTime.QuadPart = (time_ns / ns_per_tick) + ticks_until_1970;
  if (file && ::SetFileInformationByHandle(file.get(), FileBasicInfo, &times, sizeof times)) return {};
  return failure("set the time of", text_of(path));
}

Result<std::vector<std::string>> list_folder(const Path& path) {
  WIN32_FIND_DATAW entry{};
  HANDLE first = ::FindFirstFileW((Path(system_path(path)) / L"*").c_str(), &entry);
  if (first == INVALID_HANDLE_VALUE) return failure("list", text_of(path));
  const auto close = [](HANDLE listing) { ::FindClose(listing); };
  const std::unique_ptr<void, decltype(close)> listing(first);
  std::vector<std::string> names;
  do {
    std::string name = narrow(entry.cFileName);
    if (name != "." && name != "..") names.push_back(std::move(name));
  } while (::FindNextFileW(first, &entry));
  if (::GetLastError() != ERROR_NO_MORE_FILES) return failure("list", text_of(path));
  std::ranges::sort(names);
  return names;
}

// Other reparse points, such as a folder in the cloud, lead to themselves.
Result<std::string> read_link(const Path& path) {
  WIN32_FIND_DATAW entry{};
  HANDLE listing = ::FindFirstFileW(system_path(path).c_str(), &entry);
  if (listing == INVALID_HANDLE_VALUE) return failure("read the link", text_of(path));
  ::FindClose(listing);
  if ((entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0 || !IsReparseTagNameSurrogate(entry.dwReserved0))
    return fail(Failure::system, text_of(path), " is no link");
  const NativeHandle target = open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!target) return failure("read the link", text_of(path));
  return path_of_file(target.get());
}

Result<std::string> path_of_file(HANDLE file) {
  std::wstring path(::GetFinalPathNameByHandleW(file, nullptr, 0, 0) + 1, L'\0');
  const DWORD size = ::GetFinalPathNameByHandleW(file, path.data(), static_cast<DWORD>(path.size()), 0);
  if (size == 0 || size >= path.size()) return failure("name", "an open file");
  return narrow({path.data(), size});
}

std::int64_t file_clock_ns() { return read_clock(::GetSystemTimeAsFileTime); }
std::int64_t precise_clock_ns() { return read_clock(::GetSystemTimePreciseAsFileTime); }

}  // namespace swapgate::os
