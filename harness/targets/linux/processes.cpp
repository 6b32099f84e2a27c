#include "targets/linux/processes.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

std::atomic<int> deferring_process = 0;  // A forked worker does not defer.
std::atomic<int> deferred_signal = 0;
std::atomic<std::chrono::steady_clock::time_point> deferred_time;

// `timeout` sends its signal twice, to its child and to the group, and that is one request.
bool is_first_request(int signal) {
  const auto now = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point first;
  if (!deferred_time.compare_exchange_strong(first, now)) return now - first < std::chrono::milliseconds(200);
  deferred_signal = signal;
  return true;
}

void on_interrupt(int signal) {
  if (deferring_process == ::getpid() && signal != SIGPIPE && is_first_request(signal)) return;
  os::end_descendants();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Unlike an id, it can never come to mean another process.
os::OwnedHandle handle_of(int process) { return os::own(static_cast<int>(::syscall(SYS_pidfd_open, process, 0))); }

bool has_ended(const os::OwnedHandle& handle, std::chrono::milliseconds timeout) {
  return !handle || os::WaitSet{handle.get()}.wait(timeout).has_value();
}

}  // namespace

void own_descendants() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  ::sigfillset(&action.sa_mask);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);  // Respects nohup.
  }
}

DeferredInterrupt::DeferredInterrupt() { deferring_process = ::getpid(); }

DeferredInterrupt::~DeferredInterrupt() {
  deferring_process = 0;
  if (deferred_signal == 0) return;
  std::fflush(nullptr);
  std::raise(deferred_signal);
}

bool DeferredInterrupt::has_come() { return deferred_signal != 0; }

// A run reads some hundred thousand of these, so it does without a path object and without asking for the size.
std::string read_proc(int process, std::string_view name) {
  const os::OwnedHandle file = os::own(::open(concat("/proc/", process, "/", name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> chunk;
  while (file) {
    const ssize_t size = ::read(os::descriptor_of(file), chunk.data(), chunk.size());
    if (size == 0) return text;
    if (size < 0 && errno != EINTR) break;
    if (size > 0) text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return "";
}

std::vector<std::string> list_proc(int process, std::string_view name) {
  return os::list_folder(concat("/proc/", process, "/", name)).value_or(std::vector<std::string>());
}

std::vector<int> family_of(int process) {
  std::vector<int> family = descendants_of(process);
  if (process != 0) family.push_back(process);
  return family;
}

std::vector<int> descendants_of(int process, Life life) {
  std::vector<int> found;
  for (const std::string& task : list_proc(process, "task")) {
    for (const std::string& word : split(read_proc(process, concat("task/", task, "/children")))) {
      const int child = std::stoi(word);
      if (wait_for_end(child, {}) == (life == Life::ended)) found.push_back(child);
      std::ranges::copy(descendants_of(child, life), std::back_inserter(found));
    }
  }
  return found;
}

bool try_to_kill_descendant(int process) {
  const os::OwnedHandle handle = handle_of(process);
  if (std::ranges::count(descendants_of(::getpid()), process) == 0) return true;
  ::syscall(SYS_pidfd_send_signal, os::descriptor_of(handle), SIGKILL, nullptr, 0);
  return has_ended(handle, std::chrono::seconds(60));
}

void kill_descendant(int process) {
  if (!try_to_kill_descendant(process)) throw ToolError("process {} survived SIGKILL", process);
}

bool wait_for_end(int process, std::chrono::milliseconds timeout) { return has_ended(handle_of(process), timeout); }

bool is_alive(int process) { return process != 0 && !wait_for_end(process, {}); }

unsigned usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

std::string extended(const char* variable, const std::string& value) {
  const char* earlier = std::getenv(variable);
  return concat(variable, "=", earlier != nullptr && *earlier != '\0' ? concat(earlier, ":") : "", value);
}

// LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can.
std::vector<std::string> preloading(const os::Path& library) {
  if (!contains(library.native(), " ")) return {extended("LD_PRELOAD", library)};
  return {extended("LD_PRELOAD", library.filename()), extended("LD_LIBRARY_PATH", library.parent_path())};
}

Finished run_to_end(os::Command command) {
  os::Ends output = must(os::stream_channel());
  command.output = output.theirs.get();
  os::Child child = must(os::Child::spawn(command));
  output.theirs = {};
  std::string text;
  std::array<char, 4096> chunk{};
  while (const std::size_t size = must(os::receive(output.ours.get(), chunk, os::Blocking::yes)).value_or(0)) {
    text.append(chunk.data(), size);
  }
  return {child.wait(), text};
}

}  // namespace swapgate::harness
