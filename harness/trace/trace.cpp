#include "trace/trace.hpp"

#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "swapgate/os/process.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "trace/monitor.hpp"
#include "trace/rules.hpp"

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

// With this process's descriptors, terminal and process group.
int start(std::vector<std::string> command, const std::vector<std::string>& variables) {
  for (const std::string_view variable : variables) {
    ::setenv(std::string(variable.substr(0, variable.find('='))).c_str(), variable.data() + variable.find('=') + 1, 1);
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  int process = 0;
  if (const int error = ::posix_spawnp(&process, arguments.front(), nullptr, nullptr, arguments.data(), environ)) {
    throw ToolError("cannot start {}: {}", command.front(), std::strerror(error));
  }
  return process;
}

os::Exit serve_until_end(Monitor& monitor, int process) {
  const os::Descriptor end(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)));
  int status = 0;
  while (::waitpid(process, &status, WNOHANG) == 0) {
    std::vector descriptors{end.get()};
    monitor.watch_in(descriptors);
    os::wait_readable(descriptors, std::chrono::hours(1));
    monitor.serve();
  }
  traced_process = 0;
  return WIFSIGNALED(status) ? os::Exit{0, WTERMSIG(status)} : os::Exit{WEXITSTATUS(status), 0};
}

}  // namespace

Review trace(const std::vector<std::string>& command) {
  Review review(command.front(), trace_rules());
  Monitor monitor(Installation::of_this_program().programs, review);
  pass_on_signals();
  const pid_t process = start(command, monitor.environment());
  traced_process = process;
  const os::Exit exit = serve_until_end(monitor, process);
  if (monitor.unloads() > 0)
    review.checked({"use-after-unload", "thread-in-image", "handler-in-image", "stale-pointer"});
  if (monitor.unloads() + monitor.reopens() > 0) {
    review.checked({"stale-reopen", "overwritten", "stays-mapped", "growth"});
    review.note("trace/summary",
                {.rule = "stale-reopen",
                 .message = concat(monitor.unloads(), " closes and ", monitor.reopens(), " reopens were seen",
                                   monitor.unloads() > 0 ? "; closed: " : "", some_of(monitor.closed_names()))});
  } else {
    review.unchecked("reloads", monitor.has_seen_a_process()
                                    ? "nothing was unloaded or opened again"
                                    : "the command is linked statically or changes its user, so it cannot be traced");
  }
  if (!exit.succeeded()) review.unchecked("command", "the command ended with " + exit.describe());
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
  return review;
}

}  // namespace swapgate::harness
