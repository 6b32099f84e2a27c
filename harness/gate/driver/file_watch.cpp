#include "gate/driver/file_watch.hpp"

#include <sys/inotify.h>

#include <utility>

#include "system/tool_error.hpp"

namespace swapgate::harness {

FileWatch::FileWatch(const Path& events_file) { events_.watch(events_file, IN_MODIFY); }

void FileWatch::watch_store(const Path& store) { events_.watch(store, IN_CREATE); }

void FileWatch::drain() {
  for (FileEvents::Event& event : events_.take()) {
    if ((event.mask & IN_Q_OVERFLOW) != 0) throw ToolError("too many file events at once; some were lost");
    if ((event.mask & IN_CREATE) != 0) made_in_place_.push_back(std::move(event.name));
  }
}

std::vector<std::string> FileWatch::take_made_in_place() {
  drain();
  return std::exchange(made_in_place_, {});
}

}  // namespace swapgate::harness
