// Three threads: one reads the control channel, one loads and unloads, and the engine's own runs the frames.
#include "swapgate/host.hpp"

#include <cstdio>
#include <thread>

#include "swapgate/control.hpp"
#include "swapgate/os/process.hpp"
#include "swapgate/text.hpp"
#include "task_queue.hpp"

namespace swapgate {

using control::Kind;
using control::Message;
using Clock = std::chrono::steady_clock;

class Host::Connection {
 public:
  Connection(HostOptions options, os::Descriptor channel, Blackboard blackboard)
      : channel_(std::move(channel)),
        blackboard_(std::move(blackboard)),
        frame_period_(
            std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.frame_seconds))),
        runtime_({std::move(options.extensions), options.frame_seconds, [this](const Notice& notice) { tell(notice); }},
                 blackboard_),
        loader_tasks_(options.load_on_frame_thread ? frame_tasks_ : background_tasks_) {
    os::record_crashes_in(&blackboard_.page().crash);
    loader_ = std::jthread([this] { serve_background(); });
    listener_ = std::jthread([this] { listen(); });
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  ~Connection() {
    runtime_.cancel_swaps();
    blackboard_.page().leaving = 1;
    closing_ = true;
    os::stop_receiving(channel_.get());
    listener_.join();
    while (modules_in_transit_ > 0) serve_frame_tasks(std::chrono::milliseconds(10));
    background_tasks_.post([this] { background_done_ = true; });
    loader_.join();
    Handover last = runtime_.stop();
    if (!last.outcome.ok()) os::exit_now(0);
    runtime_.unload(std::move(last.leftover));
    os::record_crashes_in(nullptr);
  }

  Turn boundary(std::chrono::milliseconds patience) {
    run_frame_tasks();
    if (turn() == Turn::idle) serve_frame_tasks(patience);
    if (!has_run_ && turn() == Turn::run) runtime_.begin_engine_setup();
    return turn();
  }

  void frame() {
    if (!std::exchange(has_run_, true)) runtime_.end_engine_setup();
    if (const Outcome outcome = runtime_.frame(); !outcome.ok()) {
      send({.kind = Kind::failing, .step = outcome.step, .text = outcome.cause});
      os::exit_now(1);
    }
    if (!steps_.empty() && --steps_.front().count == 0) {
      answer(steps_.front(), {});
      steps_.pop_front();
    }
  }

  void pace() {
    if (!steps_.empty()) return;
    next_frame_ = std::max(next_frame_ + frame_period_, Clock::now());
    while (turn() == Turn::run && steps_.empty() && frame_tasks_.wait_until(next_frame_)) run_frame_tasks();
  }

  void tell_editor(std::string_view command) { tell({Topic::command, 0, std::string(command)}); }

 private:
  [[nodiscard]] Turn turn() const {
    if (stopping_) return Turn::stop;
    return started_ && (playing_ || !steps_.empty()) ? Turn::run : Turn::idle;
  }

  void serve_frame_tasks(std::chrono::milliseconds patience) {
    if (frame_tasks_.wait_until(Clock::now() + patience)) run_frame_tasks();
  }

  void run_frame_tasks() {
    if (!frame_tasks_.has_pending()) return;
    const Stopwatch held(blackboard_.page().lanes[Blackboard::frame_lane], Step::none);
    frame_tasks_.run_pending();
  }

  void serve_background() {
    os::SignalStack signal_stack;
    while (!background_done_) {
      const std::chrono::microseconds patience(background_tasks_.expects_a_task() ? 300 : 1'000'000'000);
      if (background_tasks_.wait_until(Clock::now() + patience)) background_tasks_.run_pending();
    }
  }

  // A host whose supervisor is gone ends at once, whatever its other threads are stuck in.
  void listen() {
    std::array<char, control::packet_limit_bytes + 1> packet;
    for (;;) {
      const auto size = os::receive(channel_.get(), packet, os::Blocking::yes);
      if (closing_) return;
      if (!size || size->value_or(0) == 0) os::exit_now(1);
      auto request = control::decode({packet.data(), size->value_or(0)});
      if (!request) os::exit_now(1);
      dispatch(std::move(*request));
    }
  }

  void dispatch(Message request) {
    if (request.kind == Kind::stop) {
      runtime_.cancel_swaps();
      stopping_ = true;
    }
    if (std::string_view text = request.text; request.kind == Kind::ask) {
      const std::string_view id = take_word(text);
      runtime_.prepare_to_ask(id, text);
    }
    if (request.kind == Kind::checkpoint && request.ticket == 0) {
      runtime_.prepare_to_checkpoint();
      background_tasks_.expect();
    }
    if (request.kind <= Kind::swap) {
      ++modules_in_transit_;
      loader_tasks_.post([this, request = std::move(request)] { load(request); });
    } else {
      frame_tasks_.post([this, request = std::move(request)] { obey(request); });
    }
  }

  void obey(const Message& request) {
    switch (request.kind) {
      case Kind::checkpoint:
        if (request.ticket != 0) return answer(request, runtime_.checkpoint());
        background_tasks_.leave([this, outcome = runtime_.checkpoint()] { answer({}, outcome); });
        break;
      case Kind::ask: {
        std::string_view text = request.text;
        const std::string_view id = take_word(text);
        answer(request, runtime_.ask(id, text));
        break;
      }
      case Kind::step: request.count > 0 ? steps_.push_back(request) : answer(request, {}); break;
      case Kind::pause:
        for (const Message& step : std::exchange(steps_, {}))
          answer(step, {Verdict::cancelled, Step::frame, "play was paused"});
        [[fallthrough]];
      case Kind::resume:
        playing_ = request.kind == Kind::resume;
        answer(request, {});
        break;
      default: break;
    }
  }

  void load(const Message& request) {
    auto module = runtime_.load(
        {request.text, request.generation, request.may_start_threads, request.may_create_thread_keys, request.step});
    if (!module) return conclude(request, {std::move(module.error()), nullptr});
    loader_tasks_.expect();
    frame_tasks_.post(
        [this, request = Message{request.kind, request.ticket}, candidate = std::move(*module)]() mutable {
          auto finish = [this, request, handover = activate(request, std::move(candidate))]() mutable {
            conclude(request, std::move(handover));
          };
          loader_tasks_.leave(std::move(finish));
        });
  }

  Handover activate(const Message& request, Module candidate) {
    if (request.kind == Kind::swap) {
      blackboard_.page().checkpoint_wanted = 1;
      return runtime_.swap(std::move(candidate));
    }
    Origin origin = request.kind == Kind::recover ? Origin::recovery : Origin::fresh;
    if (request.kind == Kind::rehearse) origin = Origin::rehearsal;
    const auto state = blackboard_.copy_newest();
    if (!state) return {{Verdict::refused, Step::stage, state.error().message}, std::move(candidate)};
    Handover handover = runtime_.start(std::move(candidate), origin, state->bytes);
    started_ = handover.outcome.ok() && origin != Origin::rehearsal;
    return handover;
  }

  // The answer comes after the unload, so that a crash in a static destructor is part of the outcome.
  void conclude(const Message& request, Handover handover) {
    runtime_.unload(std::move(handover.leftover));
    answer(request, handover.outcome);
    --modules_in_transit_;
  }

  void answer(const Message& request, const Outcome& outcome) {
    send({.ticket = request.ticket, .verdict = outcome.verdict, .step = outcome.step, .text = outcome.cause});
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

  void tell(const Notice& notice) {
    if (notice.topic == Topic::log && !has_room_for_a_log(notice.generation)) return;
    send({.kind = Kind::notice,
          .generation = notice.generation,
          .topic = notice.topic,
          .reason = notice.reason,
          .text = notice.text});
  }

  void send(const Message& message) {
    if (!os::send(channel_.get(), control::encode(message), os::Blocking::yes)) os::exit_now(1);
  }

  os::Descriptor channel_;
  Blackboard blackboard_;
  os::SignalStack signal_stack_;
  Clock::duration frame_period_;
  Runtime runtime_;
  TaskQueue frame_tasks_;
  TaskQueue background_tasks_;
  TaskQueue& loader_tasks_;
  std::atomic<int> modules_in_transit_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<std::uint64_t> logs_dropped_ = 0;
  bool background_done_ = false;
  // The frame thread's own.
  bool started_ = false;
  bool has_run_ = false;
  bool playing_ = false;
  std::deque<Message> steps_;
  Clock::time_point next_frame_;

  std::jthread loader_;
  std::jthread listener_;
};

Result<Host> Host::connect(HostOptions options) {
  int number = control::channel_descriptor;
  auto channel = os::inherit_packet_channel(number);
  if (!channel) return fail("a host must be started by a supervisor");
  os::let_parents_children_debug();
  Blackboard::Descriptors memory;
  for (os::Descriptor& part : memory) part = os::Descriptor(++number);
  auto blackboard = Blackboard::attach(memory);
  if (!blackboard) return pass_on(blackboard);
  memory = {};
  return Host(std::make_unique<Connection>(std::move(options), std::move(*channel), std::move(*blackboard)));
}

Host::Host(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Host::Host(Host&&) noexcept = default;
Host::~Host() = default;

Turn Host::boundary(std::chrono::milliseconds patience) { return connection_->boundary(patience); }
void Host::frame() { connection_->frame(); }
void Host::tell_editor(std::string_view command) { connection_->tell_editor(command); }
void Host::pace() { connection_->pace(); }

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
