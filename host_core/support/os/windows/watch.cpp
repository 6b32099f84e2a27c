#include "support/os/watch.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "win32.hpp"

namespace swapgate::os {
namespace {

// One folder, with a request for its next change under way.
class WatchedFolder {
 public:
  WatchedFolder(NativeHandle folder, HANDLE news) : folder_(std::move(folder)), news_(news) {}
  WatchedFolder(const WatchedFolder&) = delete;
  WatchedFolder& operator=(const WatchedFolder&) = delete;
  ~WatchedFolder() {
    if (is_asking_) cancel_and_wait(folder_.get(), request_);
  }

  // It resets the event. The system remembers what happens between two requests.
  bool ask() {
    constexpr DWORD kinds = FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME | FILE_NOTIFY_CHANGE_ATTRIBUTES |
                            FILE_NOTIFY_CHANGE_SIZE | FILE_NOTIFY_CHANGE_LAST_WRITE;
    request_ = {};
    request_.hEvent = news_;
    is_asking_ = ::ReadDirectoryChangesW(folder_.get(), changes_.data(), sizeof changes_, FALSE, kinds, nullptr,
                                         &request_, nullptr) != 0;
    return is_asking_;
  }

  [[nodiscard]] bool has_answer() const { return HasOverlappedIoCompleted(&request_); }
  // As it does once the folder is deleted. Too many changes to list are no failure.
  [[nodiscard]] bool has_failed() {
    DWORD size = 0;
    return !::GetOverlappedResult(folder_.get(), &request_, &size, FALSE) && ::GetLastError() != ERROR_NOTIFY_ENUM_DIR;
  }

 private:
  NativeHandle folder_;
  HANDLE news_;
  OVERLAPPED request_{};
  std::array<DWORD, 256> changes_{};
  bool is_asking_ = false;
};

// All requests set one event, since a wait can have only 64.
class WatchedFolders final : public SystemObject {
 public:
  using SystemObject::SystemObject;

  // By what it is, since a folder may be deleted and made again under its name.
  Result<> add(const Path& path) {
    const auto status = status_of(path);
    if (!status) return status.error().code == Failure::not_found ? Result<>() : tl::unexpected(status.error());
    const std::pair key(status->device, status->inode);
    if (folders_.contains(path) && keys_[path] == key) return {};
    NativeHandle folder =
        open_shared(path, FILE_LIST_DIRECTORY, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OVERLAPPED);
    if (!folder) return failure("watch", text_of(path));
    auto watched = std::make_unique<WatchedFolder>(std::move(folder), native());
    if (!watched->ask()) return failure("watch", text_of(path));
    folders_[path] = std::move(watched);
    keys_[path] = key;
    return {};
  }

  bool drain() {
    ::ResetEvent(native());
    bool has_any = false;
    std::erase_if(folders_, [&](const auto& entry) {
      WatchedFolder& folder = *entry.second;
      if (!folder.has_answer()) return false;
      has_any = true;
      return folder.has_failed() || !folder.ask();
    });
    return has_any;
  }

  // A later request may have reset the event after an answer to another.
  HANDLE prepare_wait() override {
    if (std::ranges::any_of(folders_, [](const auto& entry) { return entry.second->has_answer(); }))
      ::SetEvent(native());
    return native();
  }

 private:
  std::map<Path, std::unique_ptr<WatchedFolder>> folders_;
  std::map<Path, std::pair<std::uint64_t, std::uint64_t>> keys_;
};

}  // namespace

Result<FolderWatch> FolderWatch::create() {
  NativeHandle news = make_event();
  if (!news) return failure("watch", "files");
  FolderWatch watch;
  watch.events_ = make_object<WatchedFolders>(std::move(news));
  return watch;
}

Result<> FolderWatch::add(const Path& folder) { return object_of<WatchedFolders>(events_.get()).add(folder); }

bool FolderWatch::drain() { return object_of<WatchedFolders>(events_.get()).drain(); }

// An open that does not share writing fails while there is a writer.
bool is_being_written(const Path& file) {
  const NativeHandle opened =
      own_native(::CreateFileW(system_path(file).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                               OPEN_EXISTING, 0, nullptr));
  return !opened && ::GetLastError() == ERROR_SHARING_VIOLATION;
}

}  // namespace swapgate::os
