// Starting a process that inherits only what it is given.
#pragma once

#include <vector>

#include "support/os/process.hpp"
#include "win32.hpp"

namespace swapgate::os {

// How a process that was ended from here, or that called abort, says so.
inline constexpr DWORD killed_code = 0xC000'013A;   // STATUS_CONTROL_C_EXIT
inline constexpr DWORD aborted_code = 0x4000'0015;  // STATUS_FATAL_APP_EXIT

class Launch {
 public:
  // What becomes of the process and its descendants.
  enum class Job : std::uint8_t {
    none,
    ends_with_child,      // They end with the Child, or with this process.
    lasts_after_success,  // The same, unless the process exits with 0.
  };

  // The child gets a handle of its own to the same thing, and this is its number there.
  Result<std::uintptr_t> pass(HANDLE handle);
  Result<Child> start();

  std::string name;  // For messages.
  Path program;      // Empty: the command line's first word is looked up.
  std::wstring command_line;
  Path folder;
  HANDLE input = nullptr;  // Each of these three leads nowhere if it is null.
  HANDLE output = nullptr;
  HANDLE errors = nullptr;
  Job job = Job::none;
  DWORD flags = 0;
  NativeHandle abort_requests;  // Child::abort_thread writes the thread's id to it.

 private:
  Result<HANDLE> pass_stream(HANDLE handle);
  Result<PROCESS_INFORMATION> create_suspended();

  std::vector<NativeHandle> inherited_;
};

// Without one, a console program that this process starts would open a window.
inline bool has_console() { return ::GetConsoleCP() != 0; }

}  // namespace swapgate::os
