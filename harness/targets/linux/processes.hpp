// The processes below this one, seen through /proc.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "support/os/posix/descriptor.hpp"
#include "support/os/process.hpp"

namespace swapgate::harness {

// Adopts orphans, and ends all descendants if this process is interrupted.
void own_descendants();

// While it exists, the first Ctrl-C or SIGTERM is only noted, so that what was found can be written.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  // Ends this process by that signal, if one has come.
  ~DeferredInterrupt();

  static bool has_come();
};

// A file or folder under /proc/PID. Empty if the process is gone.
std::string read_proc(int process, std::string_view name);
std::vector<std::string> list_proc(int process, std::string_view name);

enum class Life : bool { running, ended };  // One that has ended waits to be reaped.
std::vector<int> descendants_of(int process, Life life = Life::running);
// With the process itself. Empty for 0.
std::vector<int> family_of(int process);
// Does nothing to a process that is not a descendant. Returns once it has ended.
void kill_descendant(int process);
// For a destructor: one that survives gives false, not an exception.
bool try_to_kill_descendant(int process);
bool wait_for_end(int process, std::chrono::milliseconds timeout);
bool is_alive(int process);

unsigned usable_cores();

// "VARIABLE=what it has now:value"
std::string extended(const char* variable, const std::string& value);
// The variables that make a program start with this library.
std::vector<std::string> preloading(const os::Path& library);

struct Finished {
  os::Exit exit;
  std::string output;
};
// Throws if the command cannot be started.
Finished run_to_end(os::Command command);

}  // namespace swapgate::harness
