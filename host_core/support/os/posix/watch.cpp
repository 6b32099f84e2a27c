#include "support/os/watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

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

}  // namespace swapgate::os
