#include "targets/linux/process_rights.hpp"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>

#include "support/os/interception.hpp"
#include "support/os/process.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/process_memory.hpp"

namespace swapgate::harness {
namespace {

using TrialOnChild = bool(int child);

// A forked child has it at the same address.
const std::uint64_t known_word = 0x5357415047415445;

// The child lives until the pipe is closed, so it cannot outlast this process.
bool try_on_a_new_child(TrialOnChild* trial) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return false;
  const int child = ::fork();
  if (child == 0) {
    ::close(ends[1]);
    char nothing = 0;
    os::exit_now(static_cast<int>(::read(ends[0], &nothing, 1)));
  }
  const bool has_worked = child > 0 && trial(child);
  ::close(ends[1]);
  if (child > 0) ::waitpid(child, nullptr, 0);
  return has_worked;
}

// In a process of its own, since a filter may kill the caller.
bool succeeds_on_a_child(TrialOnChild* trial) {
  const int tester = ::fork();
  if (tester < 0) must<void>(os::failure("start", "a process"));
  if (tester == 0) os::exit_now(try_on_a_new_child(trial) ? 0 : 1);
  int status = 0;
  return ::waitpid(tester, &status, 0) == tester && status == 0;
}

}  // namespace

bool may_ptrace_children() {
  return succeeds_on_a_child([](int child) { return ::ptrace(PTRACE_SEIZE, child, 0, 0) == 0; });
}

bool may_call_process_vm_readv() {
  return succeeds_on_a_child([](int child) {
    std::uint64_t word = 0;
    const iovec here{&word, sizeof word};
    const iovec there{const_cast<std::uint64_t*>(&known_word), sizeof word};
    return ::process_vm_readv(child, &here, 1, &there, 1, 0) > 0 && word == known_word;
  });
}

bool may_read_memory_of_children() {
  return succeeds_on_a_child([](int child) {
    return read_words(child, reinterpret_cast<std::uint64_t>(&known_word), 1) == std::vector{known_word};
  });
}

}  // namespace swapgate::harness
