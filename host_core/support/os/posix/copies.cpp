#include "support/os/copies.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "support/os/census.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

// Closing them would let their numbers be given out again.
bool blank_descriptors_but(const std::vector<Handle>& kept) {
  const auto open = open_descriptors();
  const OwnedHandle nowhere = own(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!open || !nowhere) return false;
  return std::ranges::all_of(*open, [&](int number) {
    if (number == STDOUT_FILENO || number == STDERR_FILENO || std::ranges::count(kept, static_cast<Handle>(number)) > 0)
      return true;
    // A sanitizer or a debugger may keep one past the limit, which cannot be replaced.
    return ::dup3(descriptor_of(nowhere), number, number == STDIN_FILENO ? 0 : O_CLOEXEC) >= 0 || errno == EBADF;
  });
}

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) ::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

// An exception must not unwind into the frames that it shares with its parent.
[[noreturn]] void live_as_child(const CopyPlan& plan) noexcept {
  ::setpgid(0, 0);
  name_this_process("swapgate");  // So that a signal for the engine, sent by its name, passes it by.
  reset_signals();
  note_fork(plan.passed);
  ::_exit(blank_descriptors_but(plan.passed) ? plan.body(plan.brief) : 1);
}

}  // namespace

Result<Child> start_copy(const CopyPlan& plan) {
  std::fflush(stdout);  // Or the child might write what is waiting there a second time.
  const int id = system_call("fork", ::fork);
  if (id < 0) return failure("start", "a copy of this process");
  if (id == 0) live_as_child(plan);
  return Child::adopt(id);
}

bool copies_are_forks() { return true; }

void name_this_process(const char* name) { ::prctl(PR_SET_NAME, name); }

// A fork has everything at the same address.
std::string pack_table(const FunctionTable& table) { return {reinterpret_cast<const char*>(&table), sizeof table}; }

Result<FunctionTable> unpack_table(std::string_view packed) {
  FunctionTable table;
  if (packed.size() != sizeof table) return fail(Failure::damaged, "a table of the engine's is damaged");
  std::memcpy(&table, packed.data(), sizeof table);
  return table;
}

void start_deaf_threads(const std::function<void()>& start) {
  sigset_t blocked;
  ::sigfillset(&blocked);
  for (const int own_doing : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, SIGPROF})
    ::sigdelset(&blocked, own_doing);
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto restore = [](const sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restored(&before);
  start();
}

Path own_program() { return "/proc/self/exe"; }

}  // namespace swapgate::os
