// Why a process could not be looked into, with the cure. None of it is a fault of that program.
#pragma once

#include <string>

namespace swapgate::harness {

// Whether it runs, and yet the kernel lets none of its memory be read.
bool is_memory_closed(int process);
std::string why_memory_is_closed(int process);
// Of one that could not be stopped for a look at its stack.
std::string why_thread_runs_on(int thread);

}  // namespace swapgate::harness
