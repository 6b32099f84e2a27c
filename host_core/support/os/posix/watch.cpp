#include "support/os/watch.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "system_call.hpp"

namespace swapgate::os {

Result<FolderWatch> FolderWatch::create() {
  FolderWatch watch;
  watch.events_ = own(system_call("inotify_init", [] { return ::inotify_init1(IN_CLOEXEC | IN_NONBLOCK); }));
  if (!watch.events_) return failure("watch", "files");
  return watch;
}

Result<> FolderWatch::add(const Path& folder) {
  constexpr std::uint32_t kinds = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE | IN_CREATE | IN_DELETE;
  const int added = system_call("inotify_add_watch",
                                [&] { return ::inotify_add_watch(descriptor_of(events_), folder.c_str(), kinds); });
  if (added < 0 && errno != ENOENT) return failure("watch", folder.native());
  return {};
}

bool FolderWatch::drain() {
  std::array<char, 16384> events;
  bool has_any = false;
  while (::read(descriptor_of(events_), events.data(), events.size()) > 0) has_any = true;
  return has_any;
}

// The kernel grants a read lease only while there is no writer. One who comes before the close causes a signal, so that
// is made one which is ignored by default.
bool is_being_written(const Path& file) {
  const OwnedHandle opened = own(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened || ::fcntl(descriptor_of(opened), F_SETSIG, SIGURG) != 0) return false;
  return ::fcntl(descriptor_of(opened), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

}  // namespace swapgate::os
