#include "watcher.hpp"

#include <algorithm>

namespace swapgate {
namespace {

// The rest of a slower save supersedes the build that its start has caused.
constexpr std::chrono::milliseconds quiet_time(10);
constexpr std::chrono::milliseconds longest_delay(1000);  // Something may write a log there all the time.

}  // namespace

Result<Watcher> Watcher::start(BuildOptions build, NamedFiles files) {
  auto watch = os::FolderWatch::create();
  if (!watch) return pass_on(watch);
  Watcher watcher(std::move(build), std::move(files), std::move(*watch));
  if (Saves saves = watcher.look(); !saves.problem.empty()) return fail(Failure::system, saves.problem);
  return watcher;
}

std::optional<std::chrono::milliseconds> Watcher::patience() const {
  if (!first_event_) return std::nullopt;
  const auto left = std::min(last_event_ + quiet_time, *first_event_ + longest_delay) - Clock::now();
  return std::max(std::chrono::ceil<std::chrono::milliseconds>(left), {});
}

Watcher::Saves Watcher::poll() {
  if (watch_.drain()) {
    last_event_ = Clock::now();
    first_event_ = first_event_.value_or(last_event_);
  }
  if (patience() != std::chrono::milliseconds(0)) return {};
  first_event_.reset();
  return look();
}

// New folders are watched before the files are looked at, so that no save falls between the two.
Watcher::Saves Watcher::look() {
  Saves saves;
  Sources sources;
  for (std::vector<os::Path> watched;;) {
    sources = survey_sources(build_);
    std::vector<os::Path> folders = sources.folders;
    for (const auto& [name, file] : files_) folders.push_back(nearest_folder_of(file));
    if (std::exchange(watched, folders) == folders) break;
    for (const os::Path& folder : folders) {
      if (auto added = watch_.add(folder); !added) saves.problem = added.error().message;
    }
  }
  // A library that is still being written is looked at when its writer closes it.
  if (!sources.files.contains(build_.artifact) || !os::is_being_written(build_.artifact)) {
    saves.has_sources = sources.changed_since(sources_);
    sources_ = std::move(sources);
  }
  for (const auto& [name, file] : files_) {
    const os::FileStatus status = os::status_of(file).value_or(os::FileStatus());
    if (std::exchange(statuses_[name], status) != status) saves.names.push_back(name);
  }
  return saves;
}

}  // namespace swapgate
