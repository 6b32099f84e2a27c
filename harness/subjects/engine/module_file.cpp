#include "subjects/engine/module_file.hpp"

#include <sys/inotify.h>

#include <algorithm>

#include "subjects/engine/set_aside.hpp"
#include "support/os/interception.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

ModuleFile::ModuleFile(Path path, std::string_view original, fs::perms permissions)
    : path_(std::move(path)), original_(original), permissions_(permissions | fs::perms::owner_write) {
  reads_.watch(path_.parent_path(), IN_ACCESS | IN_CLOSE_NOWRITE | IN_EXCL_UNLINK);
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
  return std::ranges::count(reads_.take(), path_.filename().native(), &FileEvents::Event::name) > 0;
}

}  // namespace swapgate::harness
