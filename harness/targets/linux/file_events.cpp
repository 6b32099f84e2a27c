#include "targets/linux/file_events.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

FileEvents::FileEvents() : queue_(os::own(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC))) {
  if (!queue_ && errno == EMFILE)
    throw ToolError("cannot watch files: this user has no inotify instance left; raise fs.inotify.max_user_instances");
  if (!queue_) must<void>(os::failure("watch", "files with inotify"));
}

void FileEvents::watch(const Path& path, std::uint32_t mask) {
  if (::inotify_add_watch(os::descriptor_of(queue_), path.c_str(), mask) < 0)
    must<void>(os::failure("watch", path.native()));
}

// A read that leaves half of the buffer free has emptied the queue.
std::vector<FileEvents::Event> FileEvents::take() {
  std::vector<Event> events;
  std::array<char, 16 * (sizeof(inotify_event) + NAME_MAX + 1)> buffer;
  for (auto size = std::ssize(buffer); size > std::ssize(buffer) / 2;) {
    size = ::read(os::descriptor_of(queue_), buffer.data(), buffer.size());
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, buffer.data() + at, sizeof event);
      events.push_back({.mask = event.mask, .name = event.len > 0 ? buffer.data() + at + sizeof event : ""});
    }
  }
  return events;
}

}  // namespace swapgate::harness
