#include "subjects/engine/processes.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

// The keeper sends this or else an error, and later how the command ended.
constexpr std::string_view started_mark = "started";

// A packet from the harness ends the engine. So does the end of the channel.
std::optional<std::string> take_packet(os::Handle channel, os::Blocking blocking) {
  std::array<char, 4096> buffer;
  const auto size = os::receive(channel, buffer, blocking).value_or(0);
  return size ? std::optional(std::string(buffer.data(), *size)) : std::nullopt;
}

void tell(os::Handle channel, std::string_view packet) {
  [[maybe_unused]] const auto sent = os::send(channel, packet, os::Blocking::yes);
}

// An engine that daemonises leaves orphans, which would otherwise stay as zombies.
void reap_orphans(int command) {
  for (siginfo_t ended{}; ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0; ended = {}) {
    if (ended.si_pid == 0 || ended.si_pid == command) return;
    ::waitpid(ended.si_pid, nullptr, 0);
  }
}

// Returns whether the harness is still there.
bool serve(os::Child& command, os::Handle channel) {
  for (bool has_ended = false;; reap_orphans(has_ended ? 0 : command.id())) {
    os::WaitSet{channel, has_ended ? os::Handle::none : command.handle()}.wait(100ms);
    if (const auto packet = take_packet(channel, os::Blocking::no)) return !packet->empty();
    const auto exit = command.poll();
    if (exit && !std::exchange(has_ended, true)) tell(channel, {reinterpret_cast<const char*>(&*exit), sizeof *exit});
  }
}

// A session of its own keeps it from whatever is sent to the harness's process group.
[[noreturn]] void keep(const os::Command& command, const std::function<void()>& tidy_up, os::Handle channel) {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  rlimit core_files{};
  ::getrlimit(RLIMIT_CORE, &core_files);
  core_files.rlim_cur = 0;  // Many scenarios are meant to crash it.
  ::setrlimit(RLIMIT_CORE, &core_files);

  auto child = os::Child::spawn(command);
  tell(channel, child ? started_mark : child.error().message);
  const bool is_harness_alive = !child || serve(*child, channel);
  os::end_descendants();
  if (!is_harness_alive) tidy_up();
  ::_exit(0);
}

os::Child start_keeper(const os::Command& command, const std::function<void()>& tidy_up, os::Ends& channel) {
  const int keeper = ::fork();
  if (keeper < 0) must<void>(os::failure("start", "the engine's keeper"));
  if (keeper == 0) {
    channel.ours = {};
    keep(command, tidy_up, channel.theirs.get());
  }
  channel.theirs = {};
  return must(os::Child::adopt(keeper));
}

int parent_of(int process) { return static_cast<int>(number_after(read_proc(process, "status"), "PPid:")); }

bool is_launcher(int process) {
  const os::Path program = os::read_link(concat("/proc/", process, "/exe")).value_or("");
  constexpr std::array launchers{"sh", "dash", "bash", "timeout", "time", "make", "gmake"};
  return std::ranges::count(launchers, program.filename().native()) > 0;
}

}  // namespace

EngineProcesses::EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up)
    : EngineProcesses(command, tidy_up, must(os::packet_channel())) {}

EngineProcesses::EngineProcesses(const os::Command& command, const std::function<void()>& tidy_up, os::Ends channel)
    : keeper_(start_keeper(command, tidy_up, channel)), channel_(std::move(channel.ours)) {
  const std::string answer = take_packet(channel_.get(), os::Blocking::yes).value_or("");
  if (answer != started_mark) throw ToolError("{}", answer.empty() ? "the engine's keeper has died" : answer);
}

EngineProcesses::~EngineProcesses() {
  tell(channel_.get(), "end");
  keeper_.wait();
}

std::vector<int> EngineProcesses::all() const { return descendants_of(keeper_.id()); }

std::optional<os::Exit> EngineProcesses::exit() {
  if (exit_) return exit_;
  const auto packet = take_packet(channel_.get(), os::Blocking::no);
  if (!packet) return std::nullopt;
  if (packet->size() != sizeof(os::Exit)) throw ToolError("the engine's keeper has died");
  packet->copy(reinterpret_cast<char*>(&exit_.emplace()), packet->size());
  return exit_;
}

int EngineProcesses::engine_above(int host) const {
  if (host == 0) return all().empty() ? keeper_.id() : all().front();
  int engine = host;
  for (int process = parent_of(host); process > 1 && process != keeper_.id(); process = parent_of(process)) {
    if (!is_launcher(process)) engine = process;
  }
  return engine;
}

void EngineProcesses::signal(int process, int signal) const {
  if (std::ranges::count(all(), process) > 0) ::kill(process, signal);
}

}  // namespace swapgate::harness
