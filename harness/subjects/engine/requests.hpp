#pragma once

#include "subjects/engine/options.hpp"
#include "subjects/engine/processes.hpp"
#include "subjects/engine/streams.hpp"

namespace swapgate::harness {

// Asks an engine to reload, or to call its module, in the ways that the user has given.
class EngineRequests {
 public:
  // All of these must outlive it.
  EngineRequests(const EngineOptions& options, const os::Path& module, EngineProcesses& processes,
                 EngineStreams& streams)
      : options_(options), module_(module), processes_(processes), streams_(streams) {}

  void ask_for_reload(int host);
  // Whether the last --reload-command has not ended yet.
  bool is_asking() { return reloading_ && !reloading_->poll(); }
  // Runs the --reload-command again, if the last one ended a while ago.
  void keep_asking(int host);
  // To be called all the while. One exercise follows another once the module has been called, or has not been for a
  // time.
  void keep_exercising(int host, std::chrono::steady_clock::time_point last_call);

 private:
  [[nodiscard]] os::Child start(const std::string& command, int host) const;

  const EngineOptions& options_;
  const os::Path& module_;
  EngineProcesses& processes_;
  EngineStreams& streams_;
  std::optional<os::Child> reloading_;
  std::optional<os::Child> exercising_;
  std::chrono::steady_clock::time_point last_asked_;
  std::chrono::steady_clock::time_point last_exercise_;
};

}  // namespace swapgate::harness
