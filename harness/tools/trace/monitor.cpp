#include "tools/trace/monitor.hpp"

#include <dlfcn.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <random>

#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

std::string read_text(int process, std::uint64_t address) {
  std::string text = read_memory(process, address, 4096 - (address % 4096));  // The next page may not be there.
  if (text.find('\0') == std::string::npos) text += read_memory(process, address + text.size(), PATH_MAX);
  return text.substr(0, text.find('\0'));
}

// As that process would find it.
Path path_in(int process, const std::string& name) {
  const std::string own = concat("/proc/", process, "/");
  return name.starts_with("/proc/self/") ? own + name.substr(11) : (Path(own) / "cwd" / name).native();
}

TracedImage* image_based_at(TracedProcess& process, std::uint64_t bias) {
  const auto found = std::ranges::find(process.loaded, bias, &TracedImage::bias);
  return found != process.loaded.end() ? &*found : nullptr;
}

Registers registers_of(const trace_event& event) { return std::bit_cast<Registers>(event.registers); }

bool is_running(int process) { return !wait_for_end(process, {}); }

}  // namespace

Monitor::Monitor(const Path& programs, Review& review)
    : programs_(programs),
      socket_name_(concat("swapgate-trace-", os::process_id(), "-", std::random_device()())),
      listener_(os::own(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))),
      writes_(os::own(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK))),
      checks_(review) {
  sockaddr_un address{AF_UNIX, ""};
  socket_name_.copy(address.sun_path + 1, socket_name_.size());
  if (!writes_ || ::bind(os::descriptor_of(listener_), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(os::descriptor_of(listener_), SOMAXCONN) != 0) {
    must<void>(os::failure("start", "the monitor"));
  }
}

// A GCC ASan build would refuse to start behind another preloaded library.
std::vector<std::string> Monitor::environment() const {
  std::vector<std::string> variables = preloading(programs_ / "libswapgate-trace.so");
  variables.push_back(extended("LD_AUDIT", programs_ / "libswapgate-audit.so"));
  variables.push_back(extended("ASAN_OPTIONS", "verify_asan_link_order=0"));
  variables.push_back(TRACE_SOCKET_VARIABLE "=" + socket_name_);
  return variables;
}

void Monitor::watch_in(os::WaitSet& waits) const {
  waits.add(listener_.get());
  waits.add(writes_.get());
  for (const os::OwnedHandle& caller : callers_) waits.add(caller.get());
}

void Monitor::serve() {
  for (int next = 0;
       (next = ::accept4(os::descriptor_of(listener_), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
    callers_.push_back(os::own(next));
  note_writes();
  std::erase_if(callers_, [&](const os::OwnedHandle& caller) {
    trace_event event{};
    const ssize_t size = ::recv(os::descriptor_of(caller), &event, sizeof event, 0);
    if (size < 0) return errno != EAGAIN;
    ucred peer{};
    socklen_t peer_size = sizeof peer;
    ::getsockopt(os::descriptor_of(caller), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
    if (size != sizeof event || peer.uid != ::geteuid()) return true;
    note_writes();  // One made before this event must count as that.
    TracedProcess& process = processes_[peer.pid];
    process.id = peer.pid;
    const trace_reply reply = on_event(process, event);
    ::send(os::descriptor_of(caller), &reply, sizeof reply, MSG_NOSIGNAL);
    return true;
  });
}

trace_reply Monitor::on_event(TracedProcess& process, const trace_event& event) {
  const auto [first, second, third] = event.arguments;
  switch (static_cast<trace_kind>(event.kind)) {
    case TRACE_STARTED:
      has_seen_a_process_ = true;
      process = {process.id};
      forget_ended();
      break;
    case TRACE_FORKING: states_at_fork_[++forks_] = process; return {forks_};
    case TRACE_FORKED:
      states_at_fork_[first].id = process.id;
      process = std::move(states_at_fork_.extract(first).mapped());
      forget_ended();
      break;
    case TRACE_OPENING: on_opening(process, event); break;
    case TRACE_LOADED: on_loaded(process, event); break;
    case TRACE_CLOSING:
      if (TracedImage* image = image_based_at(process, first)) {
        image->is_closing = true;
        image->closing_thread = event.thread;
        return {image->range.begin, image->range.end};
      }
      break;
    case TRACE_RETURNING:
      for (TracedImage& image : process.loaded) {
        if (image.closing_thread != event.thread) continue;
        image.closing_thread = 0;
        return {image.range.begin, image.range.end};
      }
      break;
    case TRACE_UNLOADED: return on_unloaded(process, event);
    case TRACE_CLOSED: on_closed(process, event); break;
    case TRACE_FAULT: return {checks_.on_fault(process, first, second, registers_of(event)) ? 1U : 0U};
  }
  return {};
}

// The loader goes by name first, and then by inode.
void Monitor::on_opening(TracedProcess& process, const trace_event& event) {
  const std::string name = read_text(process.id, event.arguments[0]);
  const auto flags = static_cast<int>(event.arguments[1]);
  const bool is_path = contains(name, "/");
  const os::FileStatus status =
      is_path ? os::status_of(path_in(process.id, name)).value_or(os::FileStatus()) : os::FileStatus();
  auto image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) { return each.names.contains(name); });
  if (image == process.loaded.end()) {
    image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
      return each.status.inode == status.inode && each.status.device == status.device;
    });
  }
  process.opening.erase(event.thread);
  if (image == process.loaded.end() || image->is_closing) {
    process.opening[event.thread] = {name, flags};
    return;
  }
  if ((flags & RTLD_NOLOAD) == 0) {
    if (!is_system_library(image->file->path())) ++reopens_;
    checks_.on_reopen(process, *image, status.is_file ? path_in(process.id, name) : image->file->path(),
                      registers_of(event));
    image->was_closed = false;
  }
  image->names.insert(name);
  image->flags |= flags;
  ++image->opens;
}

void Monitor::on_loaded(TracedProcess& process, const trace_event& event) {
  const std::string name = read_text(process.id, event.arguments[1]);
  const Path source = path_in(process.id, name);
  std::error_code gone;
  const Path real = fs::canonical(source, gone);
  Path shown = real;
  if (gone) shown = fs::is_symlink(source, gone) ? fs::read_symlink(source, gone) : Path(name);
  const auto file = is_system_library(real)
                        ? std::make_shared<const ImageFile>(shown, real, ImageFile::Keeping::in_place)
                        : std::make_shared<const ImageFile>(shown, source, ImageFile::Keeping::as_copy);
  TracedImage image{{.file = file, .bias = event.arguments[0]}, {name}};
  if (image.facts() == nullptr) {
    ++unguarded_;
    return;
  }
  const os::AddressRange extent = extent_of(*image.file->library());
  image.range = {image.bias + extent.begin, image.bias + extent.end};
  image.status = os::status_of(source).value_or(os::FileStatus());
  image.watch = ::inotify_add_watch(os::descriptor_of(writes_), source.c_str(), IN_MODIFY | IN_CLOSE_WRITE);
  image.loaded_at = ++process.loads;
  if (!image.facts()->own_name.empty()) image.names.insert(image.facts()->own_name);
  if (const auto request = process.opening.extract(event.thread)) {
    image.names.insert(request.mapped().first);
    image.flags = request.mapped().second;
    image.opens = 1;
  } else {
    image.names.insert(Path(name).filename());  // As another library has asked for it.
  }
  const auto count_on = [&](const auto& images) {
    for (const TracedImage& other : images)
      image.generation = std::max(image.generation, other.is_related_to(image) ? other.generation + 1 : 1);
  };
  count_on(process.loaded);
  count_on(process.unloaded);
  image.label = concat(image.file->path().filename().native(), " (generation ", image.generation, ")");
  checks_.check_dependencies(process, image, registers_of(event));
  process.loaded.push_back(image);
  checks_.check_shared_statics(process);
  checks_.check_growth(process, image);
}

trace_reply Monitor::on_unloaded(TracedProcess& process, const trace_event& event) {
  const auto image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
    return each.is_closing && each.range.begin == event.arguments[0];
  });
  const bool is_guarded = event.arguments[1] != 0;
  const auto is_it = [&](const Region& each) { return each.range.begin == image->range.begin && each.inode != 0; };
  if (image == process.loaded.end() || (!is_guarded && std::ranges::any_of(regions_of(process.id), is_it)))
    return {};  // At exit.
  checks_.on_unload(process, *image, static_cast<int>(event.thread), registers_of(event));
  image->unloaded_at = process.loads;
  if (is_guarded) process.unloaded.push_back(*image);
  if (!is_guarded) ++unguarded_;
  if (!is_system_library(image->file->path()) || image->opens > 0) count_close(*image);
  process.loaded.erase(image);
  if (process.unloaded.size() <= TRACE_GUARDS) return {};
  const os::AddressRange oldest = process.unloaded.front().range;
  process.unloaded.pop_front();
  return {oldest.begin, oldest.end};
}

// The linker that an engine runs closes its plugin, which is no reload.
void Monitor::count_close(const TracedImage& image) {
  const std::string name = image.file->path().filename();
  if (name.starts_with("liblto_plugin.so") || name == "LLVMgold.so") return;
  ++unloads_;
  closed_.insert(name);
}

void Monitor::on_closed(TracedProcess& process, const trace_event& event) {
  const auto [bias, handlers, keys] = event.arguments;
  // Each of glibc's keys is a count, which is odd while it is in use, and a destructor.
  const std::vector<std::uint64_t> table = read_words(process.id, keys, std::size_t{2} * TRACE_KEYS);
  std::vector<std::uint64_t> destructors;
  for (std::size_t word = 0; word + 1 < table.size(); word += 2) {
    if (table[word] % 2 == 1) destructors.push_back(table[word + 1]);
  }
  checks_.check_handlers(process, read_words(process.id, handlers, TRACE_SIGNALS), destructors);
  TracedImage* image = image_based_at(process, bias);
  if (image == nullptr || image->opens == 0) return;
  if (--image->opens > 0) return;
  image->was_closed = true;
  if (!is_system_library(image->file->path())) count_close(*image);
  checks_.check_shared_statics(process);
  checks_.check_bindings(process, *image);
}

void Monitor::note_writes() {
  for (inotify_event event{}; ::read(os::descriptor_of(writes_), &event, sizeof event) == sizeof event;) {
    bool is_needed = false;
    for (const auto& [id, process] : processes_) {
      for (const TracedImage& image : process.loaded) {
        if (image.watch != event.wd || image.is_closing || (event.mask & IN_IGNORED) != 0 || !is_running(id)) continue;
        is_needed = true;
        checks_.on_write(image, (event.mask & IN_MODIFY) != 0);
      }
    }
    if (!is_needed) ::inotify_rm_watch(os::descriptor_of(writes_), event.wd);
  }
}

void Monitor::forget_ended() {
  std::erase_if(processes_, [](const auto& each) { return !is_running(each.first); });
}

std::size_t Monitor::count_running() const {
  return static_cast<std::size_t>(std::ranges::count_if(processes_, [](const auto& each) {
    const auto is_own = [](const TracedImage& image) { return !is_system_library(image.file->path()); };
    return (!each.second.unloaded.empty() || std::ranges::any_of(each.second.loaded, is_own)) && is_running(each.first);
  }));
}

}  // namespace swapgate::harness
