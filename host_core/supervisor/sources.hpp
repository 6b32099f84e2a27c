// What a build reads, whichever tool runs it.
#pragma once

#include <map>

#include "support/os/file.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

// The files of one project, at one moment.
struct Sources {
  using Files = std::map<os::Path, os::FileStatus>;

  std::vector<os::Path> folders;
  Files files;     // Those that look like sources, outside hidden folders and build trees.
  Files reported;  // The others that a compiler says it has read, outside the system's folders and the build's own.
  std::int64_t time_ns = 0;          // No file that is written later has an earlier time,
  std::int64_t precise_time_ns = 0;  // and none that was written before has a later one than this.

  // A file that a build reports for the first time has not changed by that.
  [[nodiscard]] bool changed_since(const Sources& earlier) const;
};

Sources survey_sources(const BuildOptions& options);

// Where a change to the file shows, also if its own folder has yet to be made.
os::Path nearest_folder_of(const os::Path& file);

// An object that was compiled while its source was edited is newer than the edit, and would never be compiled again.
void backdate_objects(const BuildOptions& options, std::int64_t build_start_ns);

// What the rules of a compiler's dependency file need.
std::vector<std::string> prerequisites_in(std::string_view rules);

}  // namespace swapgate
