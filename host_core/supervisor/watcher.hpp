#pragma once

#include "supervisor/sources.hpp"
#include "support/os/watch.hpp"

namespace swapgate {

// Says which of a project's files were saved. An event only makes it look, once things are quiet; so it does not matter
// how an editor saves, or whether events were lost.
class Watcher {
 public:
  struct Saves {
    bool has_sources = false;
    std::vector<std::string> names;
    std::string problem;
  };

  // Files that no build reads, by the names that Saves gives them.
  using NamedFiles = std::map<std::string, os::Path>;

  static Result<Watcher> start(BuildOptions build, NamedFiles files);

  Saves poll();
  // A build starts for another reason, and will take in all that was saved so far.
  void note_build() { sources_ = survey_sources(build_); }
  [[nodiscard]] os::Handle handle() const { return watch_.handle(); }
  // Until the next look. Nothing if none is due.
  [[nodiscard]] std::optional<std::chrono::milliseconds> patience() const;

 private:
  using Clock = std::chrono::steady_clock;

  Watcher(BuildOptions build, NamedFiles files, os::FolderWatch watch)
      : build_(std::move(build)), files_(std::move(files)), watch_(std::move(watch)) {}
  Saves look();

  BuildOptions build_;
  NamedFiles files_;
  os::FolderWatch watch_;
  Sources sources_;
  std::map<std::string, os::FileStatus> statuses_;
  std::optional<Clock::time_point> first_event_;
  Clock::time_point last_event_;
};

}  // namespace swapgate
