#pragma once

#include "targets/linux/kept_command.hpp"

namespace swapgate::harness {

// An engine's processes, under a keeper that ends them all when this object or this process goes, in whatever way.
class EngineProcesses {
 public:
  // Throws if the command cannot be started. If this process is killed, the keeper calls `tidy_up`.
  EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up);
  EngineProcesses(const EngineProcesses&) = delete;
  EngineProcesses& operator=(const EngineProcesses&) = delete;
  ~EngineProcesses() { command_.end(); }

  [[nodiscard]] std::vector<int> all() const;
  // How the command's own process has ended, if it has.
  std::optional<os::Exit> exit() { return command_.poll(); }
  // The engine as its user thinks of it: the topmost process above the host that is no shell or launcher.
  [[nodiscard]] int engine_above(int host) const;
  void signal(int process, int signal) const;

 private:
  KeptCommand command_;
};

}  // namespace swapgate::harness
