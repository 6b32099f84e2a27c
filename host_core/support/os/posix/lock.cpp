#include <fcntl.h>
#include <sys/file.h>

#include <condition_variable>
#include <mutex>
#include <set>

#include "support/os/file.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

// A POSIX record lock ends when its process closes any descriptor of the file. So a file that this process has
// locked is never opened again; this list answers for it.
struct OwnLocks {
  std::mutex mutex;
  std::condition_variable released;
  std::set<std::string> keys;
};

OwnLocks& own_locks() {
  static OwnLocks locks;
  return locks;
}

void forget(const std::string& key) {
  const std::scoped_lock guard(own_locks().mutex);
  own_locks().keys.erase(key);
  own_locks().released.notify_all();
}

// The same for every spelling of the path, and known before the file exists.
Result<std::string> key_of(const Path& path) {
  return status_of(path.parent_path()).map([&](const FileStatus& folder) {
    return concat(folder.device, ":", folder.inode, "/", path.filename().native());
  });
}

OwnedHandle open_lock_file(const Path& path, int flags) {
  return own(system_call("open", [&] { return ::open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0666); }));
}

struct flock whole_file() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

}  // namespace

Result<ProcessLock> ProcessLock::acquire(const Path& path) {
  auto key = key_of(path);
  if (!key) return pass_on(key);
  {
    std::unique_lock guard(own_locks().mutex);
    own_locks().released.wait(guard, [&] { return own_locks().keys.insert(*key).second; });
  }
  OwnedHandle file = open_lock_file(path, O_CREAT);
  struct flock lock = whole_file();
  if (file && system_call("lock", [&] { return ::fcntl(descriptor_of(file), F_SETLKW, &lock); }) == 0) {
    return ProcessLock(std::move(file), std::move(*key));
  }
  const int error = errno;
  file = {};
  forget(*key);
  errno = error;
  return failure("lock", path.native());
}

Result<bool> ProcessLock::is_held(const Path& path) {
  auto key = key_of(path);
  if (!key) return pass_on(key);
  const std::scoped_lock guard(own_locks().mutex);
  if (own_locks().keys.contains(*key)) return true;
  const OwnedHandle file = open_lock_file(path, 0);
  if (!file && errno == ENOENT) return false;
  struct flock lock = whole_file();
  if (!file || system_call("lock", [&] { return ::fcntl(descriptor_of(file), F_GETLK, &lock); }) != 0) {
    return failure("examine the lock", path.native());
  }
  return lock.l_type != F_UNLCK;
}

// Inlined, it draws a false -Wfree-nonheap-object from GCC 12.
ProcessLock::ProcessLock(ProcessLock&& other) noexcept = default;

ProcessLock::~ProcessLock() {
  if (!file_) return;
  file_ = {};
  forget(key_);
}

Result<OwnedHandle> try_inheritable_lock(const Path& path) {
  OwnedHandle file = open_lock_file(path, O_CREAT);
  if (!file) return failure("open", path.native());
  if (system_call("lock", [&] { return ::flock(descriptor_of(file), LOCK_EX | LOCK_NB); }) == 0) return file;
  if (errno == EWOULDBLOCK) return OwnedHandle();
  return failure("lock", path.native());
}

}  // namespace swapgate::os
