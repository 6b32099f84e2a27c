#include "support/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "system_call.hpp"

namespace swapgate::os {
namespace {

std::vector<Handle> passed_by_fork;
thread_local int known_thread_id = 0;

// Everything that starting a command needs, made beforehand because a forked keeper may not allocate.
class Launch {
 public:
  explicit Launch(const Command& command) {
    for (const std::string& argument : command.arguments) arguments_.push_back(const_cast<char*>(argument.c_str()));
    arguments_.push_back(nullptr);
    merge_environment(command.environment);
    ::posix_spawn_file_actions_init(&actions_);
    if (!command.inherits_everything) plan_descriptors(command);
    if (!command.folder.empty()) note(::posix_spawn_file_actions_addchdir_np(&actions_, command.folder.c_str()));
    ::posix_spawnattr_init(&attributes_);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    const int resets = command.inherits_everything ? 0 : POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    ::posix_spawnattr_setflags(&attributes_,
                               static_cast<short>(resets | (command.own_group ? POSIX_SPAWN_SETPGROUP : 0)));
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    ::posix_spawn_file_actions_destroy(&actions_);
    ::posix_spawnattr_destroy(&attributes_);
  }

  // The child's id, or -1 with errno set.
  [[nodiscard]] int start() const {
    pid_t id = -1;
    errno = error_ != 0
                ? error_
                : ::posix_spawnp(&id, arguments_[0], &actions_, &attributes_, arguments_.data(), environment_.data());
    return errno == 0 ? id : -1;
  }

 private:
  void merge_environment(const std::vector<std::string>& added) {
    for (const std::string& setting : added) environment_.push_back(const_cast<char*>(setting.c_str()));
    for (char** own = environ; *own != nullptr; ++own) {
      const std::string_view name(*own, std::strcspn(*own, "=") + 1);
      const auto replaces = [&](const std::string& setting) { return setting.starts_with(name); };
      if (std::ranges::none_of(added, replaces)) environment_.push_back(*own);
    }
    environment_.push_back(nullptr);
  }

  void plan_descriptors(const Command& command) {
    redirect(STDIN_FILENO, command.input);
    redirect(STDOUT_FILENO, command.output);
    redirect(STDERR_FILENO, command.errors != Handle::none ? command.errors : command.output);
    // By way of spare numbers, since a source may be another's destination.
    const int count = static_cast<int>(command.passed.size());
    int spare = first_passed_descriptor + count;
    for (const Handle source : command.passed) spare = std::max(spare, descriptor_of(source) + 1);
    for (int next = spare; const Handle source : command.passed) redirect(next++, source);
    for (int index = 0; index < count; ++index) {
      note(::posix_spawn_file_actions_adddup2(&actions_, spare + index, first_passed_descriptor + index));
    }
    note(::posix_spawn_file_actions_addclosefrom_np(&actions_, first_passed_descriptor + count));
    if (!command.keeps_input && command.input == Handle::none)
      note(::posix_spawn_file_actions_addopen(&actions_, 0, "/dev/null", O_RDONLY, 0));
  }

  void redirect(int destination, Handle source) {
    if (source != Handle::none) note(::posix_spawn_file_actions_adddup2(&actions_, descriptor_of(source), destination));
  }

  void note(int error) {
    if (error != 0) error_ = error;
  }

  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  int error_ = 0;
};

int open_pidfd(int id) { return static_cast<int>(::syscall(SYS_pidfd_open, id, 0)); }

// Ninja gives each compiler a process group of its own, so only an ancestor that adopts orphans can end them all.
[[noreturn]] void keep(const Launch& launch, int output, int lifeline, int lock) {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const int id = launch.start();
  if (id < 0) {
    const std::string_view cause = ::strerrordesc_np(errno);
    [[maybe_unused]] const ssize_t written = ::write(output, cause.data(), cause.size());
    ::_exit(127);
  }
  ::dup2(lifeline, 0);
  ::dup2(lock, 1);
  ::closefrom(2);
  std::array<pollfd, 2> watched{{{0, POLLIN, 0}, {open_pidfd(id), POLLIN, 0}}};
  int status = 0;
  const bool ended = watched[1].fd >= 0 && ::poll(watched.data(), watched.size(), -1) > 0 && watched[0].revents == 0 &&
                     ::waitpid(id, &status, 0) == id && WIFEXITED(status);
  // A successful build may leave a compiler cache's server behind on purpose.
  if (!ended || WEXITSTATUS(status) != 0) end_descendants();
  ::_exit(ended ? WEXITSTATUS(status) : 128 + (WIFSIGNALED(status) ? WTERMSIG(status) : SIGKILL));
}

Exit exit_from(int status) {
  if (!WIFSIGNALED(status)) return {.cause = Exit::Cause::exited, .code = WEXITSTATUS(status)};
  const int signal = WTERMSIG(status);
  const bool was_killed = signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
  return {.cause = was_killed ? Exit::Cause::killed : Exit::Cause::crashed, .code = signal};
}

}  // namespace

std::string Exit::describe() const {
  if (cause == Cause::exited) return concat("exit status ", code);
  const char* name = ::sigabbrev_np(code);
  return name != nullptr ? concat("SIG", name) : concat("signal ", code);
}

Result<Child> Child::spawn(const Command& command) {
  const Launch launch(command);
  const int id = system_call("spawn", [&] { return launch.start(); });
  if (id < 0) return failure("start", command.arguments.front());
  return adopt(id);
}

Result<Child> Child::spawn_tree(const Command& command, Handle lock) {
  auto lifeline = stream_channel();
  if (!lifeline) return pass_on(lifeline);
  const Launch launch(command);
  const int id = system_call("fork", ::fork);
  if (id < 0) return failure("start", command.arguments.front());
  if (id == 0) keep(launch, descriptor_of(command.output), descriptor_of(lifeline->theirs), descriptor_of(lock));
  return adopt(id, std::move(lifeline->ours));
}

Result<Child> Child::adopt(int id, OwnedHandle lifeline) {
  Child child(id, std::move(lifeline));
  child.watch_ = own(system_call("pidfd_open", [&] { return open_pidfd(id); }));
  if (!child.watch_) return failure("watch", "a child process");
  return child;
}

Child::Child(Child&& other) noexcept
    : id_(other.id_),
      watch_(std::move(other.watch_)),
      lifeline_(std::move(other.lifeline_)),
      exit_(std::exchange(other.exit_, Exit{})) {}

Child::~Child() {
  kill();
  wait();
}

std::optional<Exit> Child::reap(bool waits) {
  while (!exit_) {
    int status = 0;
    const pid_t ended = ::waitpid(id_, &status, waits ? 0 : WNOHANG);
    if (ended == 0) break;
    if (ended > 0) exit_ = exit_from(status);
    if (ended < 0 && errno != EINTR) exit_ = Exit{.code = -1};  // The program reaps its children elsewhere.
  }
  return exit_;
}

std::optional<Exit> Child::poll() { return reap(false); }

Exit Child::wait() { return *reap(true); }

// If the program has reaped it elsewhere, its id may by now be another's. So it goes by its handle, once it has one.
void Child::kill() {
  if (exit_) return;
  if (lifeline_) {
    ::shutdown(descriptor_of(lifeline_), SHUT_RDWR);
  } else if (watch_) {
    ::syscall(SYS_pidfd_send_signal, descriptor_of(watch_), SIGKILL, nullptr, 0);
  } else {
    ::kill(id_, SIGKILL);
  }
}

void Child::abort_thread(int thread) const {
  if (!exit_) ::tgkill(id_, thread, SIGABRT);
}

bool Child::is_debugged() const {
  const auto status = read_file(concat("/proc/", id_, "/status"), 1U << 16U);
  return status && status->find("TracerPid:\t0\n") == std::string::npos;
}

// Only this process's own unreaped children are signalled, so no id can have been reused. Allocates nothing.
void end_descendants() noexcept {
  do {
    const OwnedHandle list = own(::open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC));
    std::array<char, 4096> text;
    const ssize_t size = ::read(descriptor_of(list), text.data(), text.size());
    if (size < 0) return;
    const char* const end = text.data() + size;
    for (const char* next = text.data(); next < end;) {
      int id = 0;
      next = std::from_chars(next, end, id).ptr;
      if (next++ < end && id > 0) ::kill(id, SIGKILL);  // An id that the buffer cut short has no space after it.
    }
  } while (::waitpid(-1, nullptr, 0) > 0 || errno == EINTR);
}

void let_parents_children_debug() { ::prctl(PR_SET_PTRACER, ::getppid()); }

int process_id() { return ::getpid(); }

int thread_id() {
  if (known_thread_id == 0) known_thread_id = ::gettid();
  return known_thread_id;
}

int passed_descriptor(std::size_t position) {
  if (position < passed_by_fork.size()) return descriptor_of(passed_by_fork[position]);
  return first_passed_descriptor + static_cast<int>(position);
}

void note_fork(const std::vector<Handle>& passed) {
  passed_by_fork = passed;
  known_thread_id = 0;
}

void exit_now(int status) { ::_exit(status); }

}  // namespace swapgate::os
