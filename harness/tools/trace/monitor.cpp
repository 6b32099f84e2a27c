#include "tools/trace/monitor.hpp"

#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <random>

#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

constexpr std::chrono::milliseconds holdup_time(400);

// A server may have given up root's rights.
bool descends_from_monitor(int process) {
  while (process > 1 && process != os::process_id())
    process = static_cast<int>(number_after(read_proc(process, "status"), "PPid:"));
  return process == os::process_id();
}

// Rust's is a static inside the function that reads it.
void note_pinning_variable(TracedImage* image, std::uint64_t offset) {
  if (image == nullptr) return;
  const DefinedSymbol* variable = image->file->thread_variable_at(offset);
  const std::string name = variable != nullptr ? variable_name(*variable) : "with no symbol";
  image->pinning_variables.insert(name.substr(0, std::min(name.find("::__getit"), name.find("::{{"))));
}

}  // namespace

Caller caller_of(const trace_event& event) {
  return {.thread = static_cast<int>(event.thread), .registers = std::bit_cast<Registers>(event.registers)};
}

TracedImage* image_based_at(TracedProcess& process, std::uint64_t bias) {
  const auto found = std::ranges::find(process.loaded, bias, &TracedImage::bias);
  return found != process.loaded.end() ? &*found : nullptr;
}

Monitor::Monitor(Path programs, Review& review)
    : programs_(std::move(programs)),
      review_(review),
      socket_name_(concat("swapgate-trace-", os::process_id(), "-", std::random_device()())),
      listener_(os::own(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))),
      writes_(os::own(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK))),
      timer_(os::own(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK))),
      checks_(review) {
  sockaddr_un address{AF_UNIX, ""};
  socket_name_.copy(address.sun_path + 1, socket_name_.size());
  if (!writes_ || !timer_ ||
      ::bind(os::descriptor_of(listener_), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(os::descriptor_of(listener_), SOMAXCONN) != 0) {
    must<void>(os::failure("start", "the monitor"));
  }
  must(os::make_folders(receipt()));
}

// A GCC ASan build would refuse to start behind another preloaded library.
std::vector<std::string> Monitor::environment() const {
  std::vector<std::string> variables = preloading(programs_ / "libswapgate-trace.so");
  variables.push_back(extended("LD_AUDIT", programs_ / "libswapgate-audit.so"));
  variables.push_back(extended("ASAN_OPTIONS", "verify_asan_link_order=0"));
  variables.push_back(TRACE_SOCKET_VARIABLE "=" + socket_name_);
  variables.push_back(TRACE_RECEIPT_VARIABLE "=" + receipt().native());
  return variables;
}

void Monitor::watch_in(os::WaitSet& waits) const {
  waits.add(listener_.get());
  waits.add(writes_.get());
  waits.add(timer_.get());
  for (const os::OwnedHandle& connection : connections_) waits.add(connection.get());
}

void Monitor::serve() {
  for (int next = 0;
       (next = ::accept4(os::descriptor_of(listener_), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
    connections_.push_back(os::own(next));
  note_writes();
  std::erase_if(connections_, [&](const os::OwnedHandle& connection) { return answer(connection); });
  std::uint64_t expiries = 0;
  if (is_timer_set_ && ::read(os::descriptor_of(timer_), &expiries, sizeof expiries) > 0) {
    is_timer_set_ = false;
    note_holdups(holdup_time);
  }
  const auto has_loader_call = [](const auto& each) { return !each.second.loader_calls.empty(); };
  if (wants_holdups_ && !is_timer_set_ && std::ranges::any_of(processes_, has_loader_call)) {
    const itimerspec once{.it_value = {.tv_nsec = std::chrono::nanoseconds(holdup_time).count()}};
    is_timer_set_ = ::timerfd_settime(os::descriptor_of(timer_), 0, &once, nullptr) == 0;
  }
}

bool Monitor::answer(const os::OwnedHandle& connection) {
  trace_event event{};
  const ssize_t size = ::recv(os::descriptor_of(connection), &event, sizeof event, 0);
  if (size < 0) return errno != EAGAIN;
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  ::getsockopt(os::descriptor_of(connection), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
  if (size != sizeof event || (peer.uid != ::geteuid() && !descends_from_monitor(peer.pid))) return true;
  note_writes();  // One made before this event must count as that.
  TracedProcess& process = processes_[peer.pid];
  process.id = peer.pid;
  const trace_reply reply = on_event(process, event);
  ::send(os::descriptor_of(connection), &reply, sizeof reply, MSG_NOSIGNAL);
  if (event.kind == TRACE_STARTED || event.kind == TRACE_FORKED) forget_ended();
  return true;
}

trace_reply Monitor::on_event(TracedProcess& process, const trace_event& event) {
  const auto [first, second, third] = event.arguments;
  const Caller caller = caller_of(event);
  switch (static_cast<trace_kind>(event.kind)) {
    case TRACE_STARTED:
      tally_.has_seen_a_process = true;
      process = {process.id};
      break;
    case TRACE_READY: on_ready(process, first); break;
    case TRACE_FORKING: states_at_fork_[++forks_] = process; return {forks_};
    case TRACE_FORKED: on_forked(process, first); break;
    case TRACE_OPENING: on_opening(process, event); break;
    case TRACE_LOADED: on_loaded(process, event); break;
    case TRACE_LOOKING_UP: checks_.on_lookup(process, first, read_text(process.id, second), caller); break;
    case TRACE_CLOSE_BEGINS: on_close_begins(process, event); break;
    case TRACE_CLOSING: return on_closing(process, event);
    case TRACE_UNLOADED: return on_unloaded(process, event);
    case TRACE_CLOSED: return on_closed(process, event);
    case TRACE_FAULT: return {checks_.on_fault(process, first, second, caller) ? 1U : 0U};
    case TRACE_CRASH: checks_.on_crash(process, static_cast<int>(first), second != 0, caller); break;
    case TRACE_REFUSED: checks_.on_refusal(process, read_text(process.id, first), second, caller); break;
    case TRACE_STALE_HANDLE: checks_.on_stale_handle(process, read_text(process.id, first), second, caller); break;
    case TRACE_THREAD_DESTRUCTOR: note_pinning_variable(image_based_at(process, first), second); break;
    case TRACE_KEY_DELETED: checks_.on_key_deleted(process, first, second, caller); break;
    case TRACE_UNWATCHED_CHILD:
      review_.unchecked("environment", concat("'", read_text(process.id, first), "' was not traced, since process ",
                                              process.id, " had removed the agents from its own environment"));
      break;
  }
  return {};
}

void Monitor::on_ready(TracedProcess& process, std::uint64_t ledger) {
  process.ledger = ledger;
  for (const Region& region : regions_of(process.id)) {
    if (region.is_writable() && region.path.empty()) process.early_memory.push_back(region.range);
  }
}

void Monitor::on_forked(TracedProcess& process, std::uint64_t state) {
  const int id = process.id;
  const auto parent = states_at_fork_.extract(state);
  process = parent ? std::move(parent.mapped()) : TracedProcess();
  process.id = id;
  process.closing.clear();
  process.loader_calls.clear();
  process.closed_families.clear();
}

void Monitor::note_loader_call(TracedProcess& process, std::uint64_t thread, os::AddressRange image) {
  LoaderCall& call = process.loader_calls[thread];
  call.since = std::chrono::steady_clock::now();
  call.images.push_back(image);
}

void Monitor::end_loader_call(TracedProcess& process, std::uint64_t thread) {
  process.loader_calls.erase(thread);
  checks_.forget_holdup(static_cast<int>(thread));
}

// Nothing tells that dlopen has returned, since the agent must leave its return address alone. So it takes a look.
void Monitor::note_holdups(std::chrono::milliseconds least_time) {
  forget_ended();
  for (auto& [id, process] : processes_) {
    for (const auto& [thread, call] : std::map(process.loader_calls)) {
      if (std::chrono::steady_clock::now() - call.since < least_time) continue;
      if (!checks_.look_for_holdup(process, static_cast<int>(thread), call) && is_still_running(id))
        end_loader_call(process, thread);
    }
  }
}

void Monitor::note_writes() {
  for (inotify_event event{}; ::read(os::descriptor_of(writes_), &event, sizeof event) == sizeof event;) {
    if ((event.mask & IN_Q_OVERFLOW) != 0)
      review_.unchecked("writes", "more files were written than could be followed");
    bool is_needed = false;
    for (const auto& [id, process] : processes_) {
      for (const TracedImage& image : process.loaded) {
        if (event.wd < 0 || image.watch != event.wd || image.is_closing) continue;
        if ((event.mask & IN_IGNORED) != 0 || !is_still_running(id)) continue;
        is_needed = true;
        checks_.on_write(image, (event.mask & IN_MODIFY) != 0);
      }
    }
    if (!is_needed) ::inotify_rm_watch(os::descriptor_of(writes_), event.wd);
  }
}

void Monitor::forget_ended() {
  std::erase_if(processes_, [](const auto& each) { return !is_still_running(each.first); });
}

}  // namespace swapgate::harness
