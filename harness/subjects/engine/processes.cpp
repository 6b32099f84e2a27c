#include "subjects/engine/processes.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// A session of its own keeps the engine from whatever is sent to the harness's process group.
void set_apart() {
  ::setsid();
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  rlimit core_files{};
  ::getrlimit(RLIMIT_CORE, &core_files);
  core_files.rlim_cur = 0;  // Many scenarios are meant to crash it.
  ::setrlimit(RLIMIT_CORE, &core_files);
}

int parent_of(int process) { return static_cast<int>(number_after(read_proc(process, "status"), "PPid:")); }

bool is_launcher(int process) {
  const os::Path program = os::read_link(concat("/proc/", process, "/exe")).value_or("");
  constexpr std::array launchers{"sh", "dash", "bash", "timeout", "time", "make", "gmake"};
  return std::ranges::count(launchers, program.filename().native()) > 0;
}

}  // namespace

EngineProcesses::EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up)
    : command_(command, {.prepare = set_apart, .tidy_up = tidy_up}) {}

std::vector<int> EngineProcesses::all() const { return descendants_of(command_.keeper()); }

int EngineProcesses::engine_above(int host) const {
  if (host == 0) return all().empty() ? command_.keeper() : all().front();
  int engine = host;
  for (int process = parent_of(host); process > 1 && process != command_.keeper(); process = parent_of(process)) {
    if (!is_launcher(process)) engine = process;
  }
  return engine;
}

void EngineProcesses::signal(int process, int signal) const {
  if (std::ranges::count(all(), process) > 0) ::kill(process, signal);
}

}  // namespace swapgate::harness
