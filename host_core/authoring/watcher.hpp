#pragma once

#include "supervisor/cmake_tree.hpp"
#include "support/os/watch.hpp"
#include "swapgate/project.hpp"

namespace swapgate {

// Says which of a project's files were saved. An event only makes it look, once things are quiet; so it does not matter
// how an editor saves, or whether events were lost.
class Watcher {
 public:
  struct Saves {
    bool has_sources = false;
    std::vector<std::string> images;
    std::string problem;
  };

  static Result<Watcher> start(const Project& project);

  Saves poll();
  // A build starts for another reason, and will take in all that was saved so far.
  void note_build() { sources_ = survey_sources(project_.build).files; }
  [[nodiscard]] os::Handle handle() const { return watch_.handle(); }
  // Until the next look. Nothing if none is due.
  [[nodiscard]] std::optional<std::chrono::milliseconds> patience() const;

 private:
  using Clock = std::chrono::steady_clock;

  Watcher(const Project& project, os::FolderWatch watch) : project_(project), watch_(std::move(watch)) {}
  Saves look();

  const Project& project_;
  os::FolderWatch watch_;
  std::map<os::Path, os::FileStatus> sources_;
  std::map<std::string, os::FileStatus> images_;
  std::optional<Clock::time_point> first_event_;
  Clock::time_point last_event_;
};

}  // namespace swapgate
