#pragma once

#include <functional>

#include "support/os/process.hpp"

namespace swapgate::harness {

// A command under a keeper, a process that adopts its orphans. If this process dies, or this object goes before
// `release` or `end`, the keeper ends the command with all its descendants, and tidies up.
class KeptCommand {
 public:
  // These run in the keeper.
  struct Duties {
    std::function<void()> prepare = [] {};  // Before the command starts.
    std::function<void()> tidy_up;
  };

  // Throws if it cannot be started.
  KeptCommand(const os::Command& command, const Duties& duties);
  KeptCommand(const KeptCommand&) = delete;
  KeptCommand& operator=(const KeptCommand&) = delete;
  ~KeptCommand();

  // Readable when the command has ended.
  [[nodiscard]] os::Handle handle() const { return channel_.get(); }
  [[nodiscard]] int keeper() const { return keeper_; }
  std::optional<os::Exit> poll();
  // To the command itself, not to its children.
  void send_signal(int signal);
  // Lets the descendants of a command that has ended live on.
  void release();
  // Ends the command and its descendants, and leaves the tidying to the caller.
  void end();

 private:
  os::OwnedHandle channel_;
  int keeper_ = 0;
  std::optional<os::Exit> exit_;
};

}  // namespace swapgate::harness
