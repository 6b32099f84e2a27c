#include "subjects/engine/module_file.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "subjects/engine/set_aside.hpp"
#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

ModuleFile::ModuleFile(Path path, std::string_view original, fs::perms permissions)
    : path_(std::move(path)),
      original_(original),
      permissions_(permissions | fs::perms::owner_write),
      reads_(os::own(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK))) {
  constexpr std::uint32_t events = IN_ACCESS | IN_CLOSE_NOWRITE | IN_EXCL_UNLINK;
  if (!reads_ || ::inotify_add_watch(os::descriptor_of(reads_), path_.parent_path().c_str(), events) < 0)
    must<void>(os::failure("watch", path_.parent_path().native()));
}

// An engine may touch the file or take it away, so a changed status is only a reason to look.
void ModuleFile::require_own() const {
  const auto status = os::status_of(path_);
  if (status && *status != status_ && is_written_by_a_build(path_, original_))
    throw ToolError("a build has replaced {}", path_.native());
}

void ModuleFile::put(std::string_view bytes, const Manner& manner) {
  const std::int64_t time_ns = manner.has_same_time
                                   ? status_.modified_ns
                                   : std::max(status_.modified_ns + time_between_builds_ns, os::file_clock_ns());
  const bool is_in_place = manner.way == Delivery::overwrite;
  const Path written = is_in_place ? path_ : staging_name_for(path_);
  require_own();
  was_read();
  if (manner.deletes) {
    fs::remove(path_);
    return;
  }

  write_bytes(written, cut_short(bytes, manner.truncate));
  std::error_code taken_away;
  fs::permissions(written, permissions_, taken_away);
  if (!os::set_modified(written, time_ns) && !is_in_place) must<void>(os::failure("write", written.native()));
  if (!is_in_place) {
    require_own();
    was_read();
    must(os::rename(written, path_));
  }
  status_ = os::status_of(path_).value_or(os::FileStatus());
  if (status_.modified_ns != time_ns) status_ = {.modified_ns = time_ns};
}

bool ModuleFile::was_read() {
  bool is_named = false;
  std::array<char, 16 * (sizeof(inotify_event) + NAME_MAX + 1)> buffer;
  const std::string name = path_.filename();
  for (auto size = std::ssize(buffer); size > std::ssize(buffer) / 2;) {
    size = ::read(os::descriptor_of(reads_), buffer.data(), buffer.size());
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      inotify_event event{};
      std::memcpy(&event, next, sizeof event);
      is_named |= event.len > 0 && name == next + sizeof event;
      next += sizeof event + event.len;
    }
  }
  return is_named;
}

}  // namespace swapgate::harness
