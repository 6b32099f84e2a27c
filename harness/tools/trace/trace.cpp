#include "tools/trace/trace.hpp"

#include <csignal>

#include "support/os/process.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/trace/observer.hpp"

namespace swapgate::harness {
namespace {

volatile std::sig_atomic_t traced_process = 0;

// The terminal sends its own signals to the command too. One that is ignored stays so, and is inherited.
void pass_on_signals() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
    if (info->si_code != SI_KERNEL && traced_process != 0) ::kill(traced_process, signal);
  };
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

os::Exit serve_until_end(Monitor& monitor, os::Child& process) {
  traced_process = process.id();
  while (!process.poll()) {
    os::WaitSet waits{process.handle()};
    monitor.watch_in(waits);
    waits.wait(std::chrono::hours(1));
    monitor.serve();
  }
  traced_process = 0;
  return process.wait();
}

}  // namespace

void conclude_trace(const Monitor& monitor, Review& review) {
  if (monitor.unloads() > 0)
    review.checked({"use-after-unload", "thread-in-image", "handler-in-image", "stale-pointer"});
  if (monitor.unloads() + monitor.reopens() > 0) {
    review.checked({"stale-reopen", "overwritten", "stays-mapped", "growth"});
    review.note("trace/summary",
                {.rule = "stale-reopen",
                 .message = concat(monitor.unloads(), " closes and ", monitor.reopens(), " reopens were seen",
                                   monitor.unloads() > 0 ? "; closed: " : "", some_of(monitor.closed_names()))});
  } else if (!review.has_gap("reloads")) {
    review.unchecked("reloads", monitor.has_seen_a_process()
                                    ? "nothing was unloaded or opened again"
                                    : "the command is linked statically or changes its user, so it cannot be traced");
  }
  if (monitor.unguarded() > 0) {
    review.warn(
        "trace/unguarded",
        {.rule = "use-after-unload",
         .message = concat(
             monitor.unguarded(),
             " images could not be guarded: another thread took the range first, or the file could not be read")});
  }
  if (const std::size_t left = monitor.count_running()) {
    review.unchecked("children", concat(left, " processes that load libraries run on; make the command wait for them"));
  }
}

Review trace(const std::vector<std::string>& command) {
  Review review(command.front(), trace_rules());
  Monitor monitor(Installation::of_this_program().programs, review);
  pass_on_signals();
  os::Child process =
      must(os::Child::spawn({.arguments = command, .environment = monitor.environment(), .inherits_everything = true}));
  const os::Exit exit = serve_until_end(monitor, process);
  conclude_trace(monitor, review);
  if (!exit.succeeded()) review.unchecked("command", "the command ended with " + exit.describe());
  return review;
}

}  // namespace swapgate::harness
