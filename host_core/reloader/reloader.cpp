#include "reloader/reloader.hpp"

#include "support/invariant.hpp"

namespace swapgate {

Reloader::Reloader(RuntimeOptions options, Blackboard& blackboard, Loader loader, Threads threads)
    : blackboard_(blackboard),
      frame_period_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.frame_seconds))),
      runtime_(std::move(options), blackboard, std::move(loader)),
      background_tasks_(threads == Threads::frame_thread_only ? frame_tasks_ : own_tasks_),
      loader_tasks_(threads == Threads::load_in_background ? own_tasks_ : frame_tasks_) {
  if (threads != Threads::frame_thread_only) background_ = std::jthread([this] { serve_background(); });
}

Reloader::~Reloader() { invariant(modules_in_transit_ == 0, "a reloader has ended before it is destroyed"); }

bool Reloader::end() {
  stopping_ = true;
  runtime_.cancel_swaps();
  while (modules_in_transit_ > 0) serve_frame_tasks(std::chrono::milliseconds(10));
  if (background_.joinable()) {
    own_tasks_.post([this] { background_done_ = true; });
    background_.join();
  }
  Handover last = runtime_.stop();
  runtime_.unload(std::move(last.leftover));
  return last.outcome.ok();
}

void Reloader::activate(ModuleFile file, Origin origin, Done done) {
  ++modules_in_transit_;
  loader_tasks_.post([this, file = std::move(file), origin, done = std::move(done)]() mutable {
    load(file, origin, std::move(done));
  });
}

void Reloader::restart(ModuleFile file, Done done) {
  file.is_restart = true;
  activate(std::move(file), Origin::fresh, std::move(done));
}

// By way of the loader, so that it comes after a module that is being loaded.
void Reloader::end_play(Done done) {
  runtime_.cancel_swaps();
  ++modules_in_transit_;
  loader_tasks_.post([this, done = std::move(done)]() mutable {
    loader_tasks_.expect();
    frame_tasks_.post([this, done = std::move(done)]() mutable {
      blackboard_.publish(0, 0, 0);
      stop_instance(std::move(done));
      if (!stopping_) runtime_.allow_swaps();
    });
  });
}

void Reloader::abandon_play(Done done) {
  ++modules_in_transit_;
  loader_tasks_.expect();
  stop_instance(std::move(done));
}

void Reloader::stop_instance(Done done) {
  started_ = false;
  leave_to_conclude(runtime_.stop(), std::move(done));
}

void Reloader::load(const ModuleFile& file, Origin origin, Done done) {
  auto module = runtime_.load(file);
  if (!module) {
    conclude({.outcome = std::move(module.error())}, done);
    return;
  }
  loader_tasks_.expect();
  frame_tasks_.post(
      [this, origin, restarts = file.is_restart, candidate = std::move(*module), done = std::move(done)]() mutable {
        Handover handover = restarts ? runtime_.restart(std::move(candidate)) : hand_over(std::move(candidate), origin);
        started_ |= restarts && handover.outcome.ok();
        leave_to_conclude(std::move(handover), std::move(done));
        if (origin == Origin::rehearsal) loader_tasks_.wake();  // It has no frame to spare, and the reload waits.
      });
}

void Reloader::leave_to_conclude(Handover handover, Done done) {
  loader_tasks_.leave([this, handover = std::move(handover), done = std::move(done)]() mutable {
    conclude(std::move(handover), done);
  });
}

Handover Reloader::hand_over(Module candidate, Origin origin) {
  if (origin == Origin::swap) {
    blackboard_.page().checkpoint_wanted = 1;
    return runtime_.swap(std::move(candidate));
  }
  const auto state = blackboard_.checked_newest();
  if (!state) return {.outcome = refusal(Step::stage, state.error()), .leftover = std::move(candidate)};
  if (origin == Origin::rehearsal) os::touch(blackboard_.spare_slot().first(state->size()), os::Access::write);
  Handover handover = runtime_.start(std::move(candidate), origin, *state);
  started_ = handover.outcome.ok() && origin != Origin::rehearsal;
  return handover;
}

void Reloader::conclude(Handover handover, const Done& done) {
  runtime_.unload(std::move(handover.leftover));
  done(handover.outcome);
  --modules_in_transit_;
}

void Reloader::checkpoint(Done done) {
  frame_tasks_.post([this, done = std::move(done)] { done(runtime_.checkpoint()); });
}

void Reloader::checkpoint_before_swap(Done done) {
  runtime_.prepare_to_checkpoint();
  background_tasks_.expect();
  frame_tasks_.post([this, done = std::move(done)]() mutable {
    background_tasks_.leave([outcome = runtime_.checkpoint(), done = std::move(done)] { done(outcome); });
  });
}

void Reloader::ask(std::string extension, std::string request, Done done) {
  runtime_.prepare_to_ask(extension, request);
  frame_tasks_.post([this, extension = std::move(extension), request = std::move(request), done = std::move(done)] {
    done(runtime_.ask(extension, request));
  });
}

void Reloader::step(std::uint64_t frames, Done done) {
  frame_tasks_.post([this, frames, done = std::move(done)]() mutable {
    if (frames == 0) {
      done({});
    } else {
      steps_.push_back({.frames_left = frames, .done = std::move(done)});
    }
  });
}

void Reloader::set_playing(bool plays, Done done) {
  frame_tasks_.post([this, plays, done = std::move(done)] {
    if (!plays) {
      for (const Steps& steps : std::exchange(steps_, {})) steps.done(cancellation(Step::frame, "play was paused"));
    }
    playing_ = plays;
    done({});
  });
}

void Reloader::stop() {
  runtime_.cancel_swaps();
  stopping_ = true;
  frame_tasks_.wake();
}

Turn Reloader::boundary(std::chrono::milliseconds patience) {
  run_frame_tasks();
  if (turn() == Turn::idle) serve_frame_tasks(patience);
  if (!has_run_ && turn() == Turn::run) runtime_.begin_engine_setup();
  return turn();
}

Outcome Reloader::frame() {
  if (!std::exchange(has_run_, true)) runtime_.end_engine_setup();
  Heartbeat& heartbeat = blackboard_.page().heartbeats[Blackboard::frame_heartbeat];
  heartbeat.skips_spans = !std::exchange(has_served_, false) && heartbeat.is_timed && heartbeat.is_half_full();
  Outcome outcome = runtime_.frame();
  heartbeat.skips_spans = false;
  if (outcome.ok() && !steps_.empty() && --steps_.front().frames_left == 0) {
    steps_.front().done({});
    steps_.pop_front();
  }
  return outcome;
}

void Reloader::pace() {
  if (!steps_.empty()) return;
  next_frame_ = std::max(next_frame_ + frame_period_, Clock::now());
  while (turn() == Turn::run && steps_.empty() && frame_tasks_.wait_until(next_frame_)) run_frame_tasks();
}

Turn Reloader::turn() const {
  if (stopping_) return Turn::stop;
  return started_ && (playing_ || !steps_.empty()) ? Turn::run : Turn::idle;
}

void Reloader::serve_frame_tasks(std::chrono::milliseconds patience) {
  if (frame_tasks_.wait_until(Clock::now() + patience)) run_frame_tasks();
}

void Reloader::run_frame_tasks() {
  if (!frame_tasks_.has_pending()) return;
  const Stopwatch held(blackboard_.page().heartbeats[Blackboard::frame_heartbeat], Step::none);
  has_served_ = true;
  frame_tasks_.run_pending();
}

void Reloader::serve_background() {
  const os::SignalStack signal_stack;
  while (!background_done_) {
    const std::chrono::microseconds patience(own_tasks_.expects_a_task() ? 300 : 1'000'000'000);
    if (own_tasks_.wait_until(Clock::now() + patience)) own_tasks_.run_pending();
  }
}

}  // namespace swapgate
