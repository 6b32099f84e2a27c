// A reloader that a supervisor drives. One thread reads the control channel, and turns its messages into requests.
#include "swapgate/host.hpp"

#include <cstdio>
#include <iostream>

#include "reloader/requests.hpp"
#include "reloader/session.hpp"
#include "reloader/standby.hpp"
#include "support/os/process.hpp"

namespace swapgate {

using control::Kind;
using control::Message;

class Host::Connection {
 public:
  Connection(HostOptions options, os::OwnedHandle channel, Blackboard blackboard)
      : channel_(std::move(channel)),
        blackboard_(std::move(blackboard)),
        session_(blackboard_.page()),
        standby_(blackboard_.page().standby.is_ordered ? std::make_optional<Standby>(blackboard_) : std::nullopt),
        reloader_({.extensions = std::move(options.extensions),
                   .frame_seconds = options.frame_seconds,
                   .on_notice = [this](const Notice& notice) { tell(notice); }},
                  blackboard_, native_loader(),
                  options.load_on_frame_thread ? Reloader::Threads::load_on_frame_thread
                                               : Reloader::Threads::load_in_background) {
    os::record_crashes_in(&blackboard_.page().crash);
    listener_ = std::jthread([this] { listen(); });
    // The engine's loop is kept from running for nothing, since it may never sleep.
    std::unique_lock lock(standby_mutex_);
    standby_ended_.wait(lock, [&] { return !standby_; });
  }

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  ~Connection() {
    reloader_.cancel_swaps();
    blackboard_.page().leaving = 1;
    closing_ = true;
    os::stop_receiving(channel_.get());
    listener_.join();
    if (!reloader_.end()) os::exit_now(0);
    os::record_crashes_in(nullptr);
  }

  Reloader& reloader() { return reloader_; }

  void frame() {
    session_.begin_frame();
    const Outcome outcome = reloader_.frame();
    if (outcome.ok()) return;
    send({.kind = Kind::failing, .step = outcome.step, .code = outcome.code, .text = outcome.cause});
    os::exit_now(1);
  }

  void tell(const Notice& notice) {
    if (notice.topic == Topic::log && !has_room_for_a_log(notice.generation)) return;
    send(control::message_of(notice));
  }

 private:
  // A host whose supervisor is gone ends at once, whatever its other threads are stuck in.
  void listen() {
    std::array<char, control::packet_limit_bytes + 1> packet;
    for (;;) {
      const auto size = os::receive(channel_.get(), packet, os::Blocking::yes);
      if (closing_) return;
      if (!size || size->value_or(0) == 0) os::exit_now(1);
      const auto request = control::decode({packet.data(), size->value_or(0)});
      if (!request) os::exit_now(1);
      if (standby_) end_standby(*standby_);
      control::obey(reloader_, *request,
                    [this, ticket = request->ticket](const Outcome& outcome) { answer(ticket, outcome); });
    }
  }

  // If it ends here, the supervisor starts another.
  void end_standby(const Standby& standby) {
    if (standby.is_outdated()) os::exit_now(0);
    const std::scoped_lock lock(standby_mutex_);
    standby_.reset();
    standby_ended_.notify_one();
  }

  void answer(std::uint64_t ticket, const Outcome& outcome) {
    if (blackboard_.page().settings.keeps_journal != 0) {  // A tool compares what was printed up to here.
      std::cout.flush();
      std::fflush(stdout);
    }
    send(control::answer_to(ticket, outcome));
  }

  // A supervisor that has stopped reading must not stop the game, so logs are then dropped, and counted.
  bool has_room_for_a_log(GenerationId generation) {
    constexpr std::chrono::milliseconds patience(250);
    if (!os::wait_writable(channel_.get(), logs_dropped_ == 0 ? patience : patience.zero())) {
      ++logs_dropped_;
      return false;
    }
    if (const std::uint64_t dropped = logs_dropped_.exchange(0)) {
      send({.kind = Kind::notice, .generation = generation, .text = concat("[", dropped, " lines were dropped]")});
    }
    return true;
  }

  void send(const Message& message) {
    if (!os::send(channel_.get(), control::encode(message), os::Blocking::yes)) os::exit_now(1);
  }

  os::OwnedHandle channel_;
  Blackboard blackboard_;
  Session session_;
  os::SignalStack signal_stack_;
  std::atomic<bool> closing_ = false;
  std::atomic<std::uint64_t> logs_dropped_ = 0;
  std::optional<Standby> standby_;
  os::Mutex standby_mutex_;
  os::Condition standby_ended_;
  Reloader reloader_;
  std::jthread listener_;
};

// The supervisor passes the channel first, and then the parts of the blackboard.
Result<Host> Host::connect(HostOptions options) {
  if (!os::was_passed_a_packet_channel(0))
    return fail(Failure::invalid_request, "a host must be started by a supervisor");
  os::let_parents_children_debug();
  std::size_t position = 0;
  os::OwnedHandle channel = os::take_passed_handle(position);
  Blackboard::Memory memory;
  for (os::OwnedHandle& part : memory) part = os::take_passed_handle(++position);
  auto blackboard = Blackboard::attach(memory);
  if (!blackboard) return pass_on(blackboard);
  memory = {};
  return Host(std::make_unique<Connection>(std::move(options), std::move(channel), std::move(*blackboard)));
}

Host::Host(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Host::Host(Host&&) noexcept = default;
Host::~Host() = default;

Turn Host::boundary(std::chrono::milliseconds patience) { return connection_->reloader().boundary(patience); }
void Host::frame() { connection_->frame(); }
void Host::pace() { connection_->reloader().pace(); }

void Host::tell_editor(std::string_view command) {
  connection_->tell({.topic = Topic::command, .text = std::string(command)});
}

int run_headless_host(HostOptions options) {
  auto host = Host::connect(std::move(options));
  if (!host) {
    std::fprintf(stderr, "%s\n", host.error().message.c_str());
    return 2;
  }
  for (Turn turn = Turn::idle; turn != Turn::stop; turn = host->boundary(std::chrono::hours(1))) {
    if (turn != Turn::run) continue;
    host->frame();
    host->pace();
  }
  return 0;
}

}  // namespace swapgate
