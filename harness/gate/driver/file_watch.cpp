#include "gate/driver/file_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

FileWatch::FileWatch(const Path& events_file) : watch_(os::own(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC))) {
  if (!watch_) must<void>(os::failure("watch", "files with inotify"));
  add(events_file, IN_MODIFY);
}

void FileWatch::watch_store(const Path& store) { add(store, IN_CREATE); }

void FileWatch::add(const Path& path, std::uint32_t events) {
  if (::inotify_add_watch(os::descriptor_of(watch_), path.c_str(), events) < 0)
    must<void>(os::failure("watch", path.native()));
}

void FileWatch::drain() {
  std::array<char, 4096> bytes;
  for (ssize_t size = 0; (size = ::read(os::descriptor_of(watch_), bytes.data(), bytes.size())) > 0;) {
    inotify_event event{};
    for (const char* next = bytes.data(); next < bytes.data() + size; next += sizeof event + event.len) {
      std::memcpy(&event, next, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) throw ToolError("too many file events at once; some were lost");
      if ((event.mask & IN_CREATE) != 0) made_in_place_.emplace_back(next + sizeof event);
    }
  }
}

std::vector<std::string> FileWatch::take_made_in_place() {
  drain();
  return std::exchange(made_in_place_, {});
}

}  // namespace swapgate::harness
