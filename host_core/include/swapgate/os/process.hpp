// Child processes and the channels to them.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "swapgate/os/file.hpp"

namespace swapgate::os {

struct Exit {
  int status = 0;
  int signal = 0;  // Not 0 if a signal ended the process.

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }
  // By a signal that people send, as opposed to a crash.
  [[nodiscard]] bool killed() const;
  // "SIGSEGV" or "exit status 3".
  [[nodiscard]] std::string describe() const;
};

struct Command {
  std::vector<std::string> arguments;    // The first is looked up in PATH.
  std::vector<std::string> environment;  // NAME=VALUE, on top of this process's own.
  Path folder;                           // Empty: this process's own.
  int output = -1;                       // Gets stdout and stderr; -1 inherits them.
  std::vector<int> descriptors;          // Become 3, 4 and so on. No other is inherited.
  bool own_group = false;                // Out of reach of the terminal's Ctrl-C.
  bool keeps_input = false;              // Otherwise stdin is empty.
};

// Destroying a child that still runs ends it and waits for that.
class Child {
 public:
  static Result<Child> spawn(const Command& command);
  // Runs the command under a keeper that ends all its descendants when this object or this process goes, and that
  // holds `lock` open until then.
  static Result<Child> spawn_tree(const Command& command, int lock);

  Child(Child&& other) noexcept;
  Child& operator=(Child&&) = delete;
  ~Child();

  [[nodiscard]] int id() const { return id_; }
  // Readable once the child has ended.
  [[nodiscard]] int descriptor() const { return watch_.get(); }
  std::optional<Exit> poll();
  Exit wait();
  void kill();
  // Makes one thread run the crash recorder, to learn where it is stuck.
  void abort_thread(int thread) const;
  [[nodiscard]] bool is_debugged() const;

 private:
  Child(int id, Descriptor lifeline) : id_(id), lifeline_(std::move(lifeline)) {}
  static Result<Child> adopt(int id, Descriptor lifeline);
  std::optional<Exit> reap(int options);

  int id_;
  Descriptor watch_;
  Descriptor lifeline_;
  std::optional<Exit> exit_;
};

struct Ends {
  Descriptor ours;
  Descriptor theirs;
};

// Keeps message boundaries.
Result<Ends> packet_channel();
// A stream that `theirs` can write to like a pipe.
Result<Ends> stream_channel();
enum class Blocking : bool { no, yes };
Result<> send(int channel, std::string_view bytes, Blocking blocking);
// The bytes read: 0 at the end of the stream, nothing if none are ready.
Result<std::optional<std::size_t>> receive(int channel, std::span<char> buffer, Blocking blocking);
// Wakes a thread that is blocked in receive.
void stop_receiving(int channel);
// Takes over one that the parent passed, and keeps it from any child. Leaves any other descriptor alone.
Result<Descriptor> inherit_packet_channel(int number);
bool wait_writable(int descriptor, std::chrono::milliseconds timeout);
// The position of the first that is readable, or nothing at the timeout. Negative ones are ignored.
std::optional<std::size_t> wait_readable(std::span<const int> descriptors, std::chrono::milliseconds timeout);

// Kills and reaps all descendants of this single-threaded subreaper.
void end_descendants() noexcept;
// Where the system lets only ancestors attach, this admits a debugger that the parent starts.
void let_parents_children_debug();
int process_id();
int thread_id();
[[noreturn]] void exit_now(int status);

}  // namespace swapgate::os
