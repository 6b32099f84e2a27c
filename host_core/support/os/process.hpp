// Child processes and the channels to them.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/os/file.hpp"

namespace swapgate::os {

// How a process ended.
struct Exit {
  enum class Cause : std::uint8_t {
    exited,
    crashed,
    killed,  // From outside, as people and their tools do it.
  };

  Cause cause = Cause::exited;
  int code = 0;  // Its status if it exited, and otherwise the system's own number for what ended it.

  [[nodiscard]] bool succeeded() const { return cause == Cause::exited && code == 0; }
  // "SIGSEGV", "an access violation" or "exit status 3".
  [[nodiscard]] std::string describe() const;
};

// All text is UTF-8. Windows starts only builds, and refuses `environment`, `passed` and `inherits_everything`.
struct Command {
  std::vector<std::string> arguments;    // The first is looked up in PATH.
  std::vector<std::string> environment;  // NAME=VALUE, on top of this process's own.
  Path folder;                           // Empty: this process's own.
  Handle output = Handle::none;          // Gets stdout and stderr. With none they are this process's own.
  std::vector<Handle> passed;            // The child takes them with take_passed_handle. It inherits no other.
  bool own_group = false;                // Out of reach of the terminal's Ctrl-C.
  bool keeps_input = false;              // Otherwise stdin is `input`, or empty.
  bool inherits_everything = false;      // As if it ran in this process's place: its handles and ignored signals.
  Handle input = Handle::none;
  Handle errors = Handle::none;  // Gets stderr, in place of `output`.
};

// Destroying a child that still runs ends it and waits for that.
class Child {
 public:
  static Result<Child> spawn(const Command& command);
  // Runs the command under a keeper that ends all its descendants when this object or this process goes, and that
  // holds `lock` open until then.
  static Result<Child> spawn_tree(const Command& command, Handle lock);
  // Takes over a child that this process has started in another way. On Windows, `lifeline` is the process.
  static Result<Child> adopt(int id, OwnedHandle lifeline = {});
  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  ~Child();

  [[nodiscard]] int id() const { return id_; }
  // For a WaitSet.
  [[nodiscard]] Handle handle() const { return watch_.get(); }
  std::optional<Exit> poll();
  Exit wait();
  void kill();
  // Makes one thread run the crash recorder, to learn where it is stuck.
  void abort_thread(int thread) const;
  [[nodiscard]] bool is_debugged() const;

 private:
  Child(int id, OwnedHandle lifeline) : id_(id), lifeline_(std::move(lifeline)) {}
  std::optional<Exit> reap(bool waits);

  int id_;
  OwnedHandle watch_;
  OwnedHandle lifeline_;  // To its keeper, if it is one.
  std::optional<Exit> exit_;
};

// The two ends of a channel.
struct Ends {
  OwnedHandle ours;
  OwnedHandle theirs;
};

// Keeps message boundaries.
Result<Ends> packet_channel();
// A stream that `theirs` can write to like a pipe.
Result<Ends> stream_channel();

enum class Blocking : bool { no, yes };

Result<> send(Handle channel, std::string_view bytes, Blocking blocking);
// The bytes read: 0 at the end of the stream, nothing if none are ready.
Result<std::optional<std::size_t>> receive(Handle channel, std::span<char> buffer, Blocking blocking);
// Wakes a thread that is blocked in receive.
void stop_receiving(Handle channel);
bool wait_writable(Handle channel, std::chrono::milliseconds timeout);

// One of Command::passed, by its position there. No child of this process inherits it.
OwnedHandle take_passed_handle(std::size_t position);
// Whether that position has a packet channel. If not, it may be something else of this process's, and must be left.
bool was_passed_a_packet_channel(std::size_t position);

// Kills and reaps all descendants of this single-threaded subreaper.
void end_descendants() noexcept;
// Where the system lets only ancestors attach, this admits a debugger that the parent starts.
void let_parents_children_debug();

int process_id();
int thread_id();
[[noreturn]] void exit_now(int status);

}  // namespace swapgate::os
