#pragma once

#include <functional>

#include "support/os/process.hpp"

namespace swapgate::harness {

// An engine's processes, under a keeper that ends them all when this object or this process goes, in whatever way.
class EngineProcesses {
 public:
  // Throws if the command cannot be started. If this process is killed, the keeper calls `tidy_up`.
  EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up);
  EngineProcesses(const EngineProcesses&) = delete;
  EngineProcesses& operator=(const EngineProcesses&) = delete;
  ~EngineProcesses();

  [[nodiscard]] std::vector<int> all() const;
  // How the command's own process has ended, if it has.
  std::optional<os::Exit> exit();
  // The engine as its user thinks of it: the topmost process above the host that is no shell or launcher.
  [[nodiscard]] int engine_above(int host) const;
  void signal(int process, int signal) const;

 private:
  EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up, os::Ends channel);

  os::Child keeper_;
  os::OwnedHandle channel_;
  std::optional<os::Exit> exit_;
};

}  // namespace swapgate::harness
