#include "targets/linux/kept_command.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

// The keeper says "started" or why it has not, and then "CAUSE CODE". It is told a signal's number, "release" or "end".
constexpr std::string_view started_word = "started";
constexpr std::string_view release_word = "release";
constexpr std::string_view end_word = "end";

// Empty once the other side has gone, and nothing if no message is there yet.
std::optional<std::string> next_packet(os::Handle channel, os::Blocking blocking) {
  std::array<char, 4096> buffer{};
  const auto size = os::receive(channel, buffer, blocking).value_or(0);
  if (!size) return std::nullopt;
  return std::string(buffer.data(), *size);
}

void send_packet(os::Handle channel, std::string_view text) {
  [[maybe_unused]] const auto sent = os::send(channel, text, os::Blocking::yes);
}

// A script that waits for a daemon to end would take its zombie for a living process.
void reap_orphans(int command) {
  for (;;) {
    siginfo_t ended{};
    const bool has_one = ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
    if (!has_one || ended.si_pid == command) return;
    ::waitpid(ended.si_pid, nullptr, 0);
  }
}

// Returns the last order, which is empty if the other side has gone.
std::string serve_as_keeper(os::Child& child, os::Handle channel) {
  for (bool has_ended = false;;) {
    os::WaitSet{channel, has_ended ? os::Handle::none : child.handle()}.wait(std::chrono::milliseconds(100));
    if (const std::optional<os::Exit> exit = has_ended ? std::nullopt : child.poll()) {
      has_ended = true;
      send_packet(channel, concat(static_cast<int>(exit->cause), " ", exit->code));
    }
    reap_orphans(has_ended ? 0 : child.id());
    const std::optional<std::string> order = next_packet(channel, os::Blocking::no);
    if (!order) continue;
    const std::optional<int> signal = parse_number<int>(*order);
    if (!signal) return *order;
    if (!has_ended) ::kill(child.id(), *signal);
  }
}

[[noreturn]] void run_keeper(const os::Command& command, const KeptCommand::Duties& duties, os::Handle channel) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  duties.prepare();
  auto child = os::Child::spawn(command);
  // The command has inherited the mask and the group. Signals to the group are not for the keeper.
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::setpgid(0, 0);
  send_packet(channel, child ? started_word : child.error().message);
  const std::string order = child ? serve_as_keeper(*child, channel) : std::string(release_word);
  if (order != release_word) os::end_descendants();
  if (order.empty()) duties.tidy_up();
  os::exit_now(0);
}

}  // namespace

KeptCommand::KeptCommand(const os::Command& command, const Duties& duties) {
  os::Ends ends = must(os::packet_channel());
  keeper_ = ::fork();
  if (keeper_ < 0) must<void>(os::failure("start", command.arguments.front()));
  if (keeper_ == 0) {
    ends.ours = {};
    run_keeper(command, duties, ends.theirs.get());
  }
  ends.theirs = {};
  channel_ = std::move(ends.ours);
  const std::string answer = next_packet(channel_.get(), os::Blocking::yes).value_or("");
  if (answer == started_word) return;
  ::waitpid(keeper_, nullptr, 0);
  throw ToolError("{}", answer.empty() ? "the command's keeper has died" : answer);
}

KeptCommand::~KeptCommand() {
  channel_ = {};
  while (::waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<os::Exit> KeptCommand::poll() {
  const std::optional<std::string> news = exit_ ? std::nullopt : next_packet(channel_.get(), os::Blocking::no);
  if (!news) return exit_;
  if (news->empty()) throw ToolError("the command's keeper has died");
  std::string_view words = *news;
  const auto cause = static_cast<os::Exit::Cause>(parse_number<int>(take_word(words)).value_or(0));
  exit_ = os::Exit{.cause = cause, .code = parse_number<int>(words).value_or(-1)};
  return exit_;
}

void KeptCommand::send_signal(int signal) { send_packet(channel_.get(), concat(signal)); }

void KeptCommand::release() { send_packet(channel_.get(), release_word); }

void KeptCommand::end() { send_packet(channel_.get(), end_word); }

}  // namespace swapgate::harness
