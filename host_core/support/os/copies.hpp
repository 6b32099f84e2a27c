// Living in a process that is somebody else's: copies of it, and threads in it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/os/process.hpp"

namespace swapgate::os {

// A process with this program's code, which runs `body` in place of `main`. On POSIX it is a fork. On Windows the
// program starts anew and is taken over before its static constructors, so the body knows only what `brief` tells it.
struct CopyPlan {
  int (*body)(std::string_view brief) = nullptr;
  std::string brief;
  std::vector<Handle> passed;  // It takes them with take_passed_handle.
  bool may_outlive = false;    // Otherwise the system ends it with this process, where it can.
};

// The copy has only one thread of the program's, and ends with what its body returns, running no exit handler. Every
// other handle but stdout and stderr leads nowhere in it, so that code which remembers one can reach no window and no
// file. It has no signal handlers, and the terminal's Ctrl-C does not reach it.
Result<Child> start_copy(const CopyPlan& plan);
// Whether an idle copy costs no memory of its own, and does not depend on the program's file.
bool copies_are_forks();
// The name that lists of processes show, where the system has one besides the file's.
void name_this_process(const char* name);

// Pointers to functions of the program, and the data that those work on.
struct FunctionTable {
  const void* functions = nullptr;
  std::size_t size = 0;
  void* context = nullptr;
};

// The table, as a part of a brief.
std::string pack_table(const FunctionTable& table);
// In a copy, or a copy of that. The table lasts as long as the process. Its context is null unless the copy has the
// memory of the original.
Result<FunctionTable> unpack_table(std::string_view packed);

// Threads that `start` makes take no signal from outside, so that the program gets those where it expects them.
void start_deaf_threads(const std::function<void()>& start);

// The file that this process was started from. On POSIX it is that even if it has been replaced since.
Path own_program();

}  // namespace swapgate::os
