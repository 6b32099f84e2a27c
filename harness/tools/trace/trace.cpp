#include "tools/trace/trace.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "support/os/interception.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/kept_command.hpp"
#include "tools/trace/monitor.hpp"
#include "tools/trace/rules.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::seconds time_to_obey(5);

// Takes the signals that ask a program to end, for the rest of this process's life. One that is ignored stays so.
os::OwnedHandle take_interrupts() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaddset(&signals, signal);
  }
  os::OwnedHandle interrupts = os::own(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!interrupts) must<void>(os::failure("watch", "signals"));
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return interrupts;
}

struct CommandEnding {
  os::Exit exit;
  bool was_interrupted = false;
};

// The terminal sends its own signals to the command too. A program may take those, and SIGHUP, as it likes.
CommandEnding serve_until_end(Monitor& monitor, KeptCommand& command) {
  using Steady = std::chrono::steady_clock;
  const os::OwnedHandle interrupts = take_interrupts();
  std::optional<Steady::time_point> deadline;
  bool was_interrupted = false;
  for (;;) {
    os::WaitSet waits{command.handle(), interrupts.get()};
    monitor.watch_in(waits);
    waits.wait(std::chrono::seconds(1));
    monitor.serve();
    for (signalfd_siginfo info{}; ::read(os::descriptor_of(interrupts), &info, sizeof info) == sizeof info;) {
      was_interrupted = true;
      monitor.note_holdups();
      if (info.ssi_code == SI_KERNEL) continue;
      command.send_signal(static_cast<int>(info.ssi_signo));
      if (info.ssi_signo != SIGHUP && !deadline) deadline = Steady::now() + time_to_obey;
    }
    if (const std::optional<os::Exit> exit = command.poll()) return {*exit, was_interrupted};
    if (deadline && Steady::now() > *deadline) command.send_signal(SIGKILL);
  }
}

}  // namespace

Review trace(const std::vector<std::string>& words) {
  Review review(words.front(), trace_rules());
  Monitor monitor(Installation::of_this_program().programs, review);
  monitor.look_for_holdups();
  KeptCommand command({.arguments = words, .environment = monitor.environment(), .inherits_everything = true},
                      {.tidy_up = [&] { monitor.remove_files(); }});
  const CommandEnding ending = serve_until_end(monitor, command);
  if (!ending.exit.succeeded())
    review.unchecked("command", concat("the command ended with ", ending.exit.describe(), monitor.mishaps()));
  monitor.conclude();
  if (!ending.was_interrupted) command.release();
  return review;
}

}  // namespace swapgate::harness
