// Living in a process that is somebody else's: copies of it, and threads in it.
#pragma once

#include <functional>

#include "support/os/process.hpp"

namespace swapgate::os {

// The child has only the calling thread, and ends with what `body` returns, running no exit handler. It takes `passed`
// with take_passed_handle. Every other handle but stdout and stderr leads nowhere in it, so that code which remembers
// one can reach no window and no file. It has no signal handlers, and the terminal's Ctrl-C does not reach it.
Result<Child> fork_child(const std::vector<Handle>& passed, const std::function<int()>& body);

// Threads that `start` makes take no signal from outside, so that the program gets those where it expects them.
void start_deaf_threads(const std::function<void()>& start);

// The file that this process was started from, even if it has been replaced since.
Path own_program();

}  // namespace swapgate::os
