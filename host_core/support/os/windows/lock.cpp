// A lock belongs to its handle here, so it excludes other holders within the process too.
#include "support/os/file.hpp"
#include "win32.hpp"

namespace swapgate::os {
namespace {

// Closing alone may leave the lock in place for a while.
class LockFile final : public SystemObject {
 public:
  using SystemObject::SystemObject;
  ~LockFile() override {
    OVERLAPPED start{};
    ::UnlockFileEx(native(), 0, 1, 0, &start);
  }
};

// Empty if somebody else holds it.
Result<OwnedHandle> take_lock(const Path& path, DWORD disposition, DWORD flags) {
  NativeHandle file = open_shared(path, GENERIC_READ | GENERIC_WRITE, disposition);
  if (!file) return failure("open", text_of(path));
  OVERLAPPED start{};
  if (::LockFileEx(file.get(), LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &start))
    return make_object<LockFile>(std::move(file));
  if (::GetLastError() == ERROR_LOCK_VIOLATION && flags == LOCKFILE_FAIL_IMMEDIATELY) return OwnedHandle();
  return failure("lock", text_of(path));
}

}  // namespace

Result<ProcessLock> ProcessLock::acquire(const Path& path) {
  auto file = take_lock(path, OPEN_ALWAYS, 0);
  if (!file) return pass_on(file);
  return ProcessLock(std::move(*file), {});
}

Result<bool> ProcessLock::is_held(const Path& path) {
  auto file = take_lock(path, OPEN_EXISTING, LOCKFILE_FAIL_IMMEDIATELY);
  if (!file && file.error().code == Failure::not_found) return false;
  if (!file) return pass_on(file);
  return !*file;
}

ProcessLock::ProcessLock(ProcessLock&& other) noexcept = default;
ProcessLock::~ProcessLock() = default;

// It need not outlive its taker here, since a build's job ends with that.
Result<OwnedHandle> try_inheritable_lock(const Path& path) {
  return take_lock(path, OPEN_ALWAYS, LOCKFILE_FAIL_IMMEDIATELY);
}

}  // namespace swapgate::os
