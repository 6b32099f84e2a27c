#pragma once

#include "support/os/process.hpp"

namespace swapgate::harness {

// A command that runs in this process's place, under a keeper. If this process dies, or this object goes before
// `release`, the keeper ends the command with all its descendants, and removes a folder.
class KeptCommand {
 public:
  // Throws if it cannot be started.
  KeptCommand(const os::Command& command, const os::Path& folder);
  KeptCommand(const KeptCommand&) = delete;
  KeptCommand& operator=(const KeptCommand&) = delete;
  ~KeptCommand();

  // Readable when the command has ended.
  [[nodiscard]] os::Handle handle() const { return channel_.get(); }
  std::optional<os::Exit> poll();
  // To the command itself, not to its children.
  void send_signal(int signal);
  // Lets the descendants of a command that has ended live on.
  void release();

 private:
  os::OwnedHandle channel_;
  int keeper_ = 0;
  std::optional<os::Exit> exit_;
};

}  // namespace swapgate::harness
