#pragma once

#include <cerrno>

#include "support/os/interception.hpp"
#include "support/os/posix/descriptor.hpp"

namespace swapgate::os {

// Makes a call that returns -1 on failure, through the seam, and again if a signal interrupts it.
template <class Call>
auto system_call(const char* name, Call call) -> decltype(call()) {
  if (intercepted(name)) return -1;
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

// Where this process has what its parent has passed to it.
int passed_descriptor(std::size_t position);
// In a forked child, where the passed handles have kept their numbers and the thread has a new id.
void note_fork(const std::vector<Handle>& passed);

}  // namespace swapgate::os
