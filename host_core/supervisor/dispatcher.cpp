#include "dispatcher.hpp"

namespace swapgate {

Ticket RequestDispatcher::reload(const os::Path& artifact, bool is_restart, Step last_step) {
  const Ticket ticket = ++last_ticket_;
  if (reload_ || built_ || !stops_.empty()) {
    answer(ticket, {Verdict::busy, Step::verify, stops_.empty() ? "another reload is under way" : "play is stopping",
                    Failure::busy});
  } else if (auto generation = publish(ticket, artifact, is_restart)) {
    reload_.emplace(live_, ticket, std::move(generation), is_restart, last_step);
  }
  return ticket;
}

Ticket RequestDispatcher::build(bool then_restarts) {
  const Ticket ticket = ++last_ticket_;
  if (!options_.build) return answer(ticket, refusal(Step::build, Failure::invalid_request, "no project is set"));
  if (!stops_.empty()) return answer(ticket, {Verdict::busy, Step::build, "play is stopping", Failure::busy});
  drop_builds({Verdict::superseded, Step::build, "a newer build was requested", Failure::called_off});
  build_.emplace(*options_.build, ticket);
  build_restarts_ = then_restarts;
  return ticket;
}

void RequestDispatcher::drop_builds(const Outcome& outcome) {
  if (built_) answer(built_->ticket, outcome);
  if (build_) answer(build_->ticket(), outcome);
  built_.reset();
  if (!build_) return;
  build_.reset();
  note_artifact();
}

Ticket RequestDispatcher::request(control::Kind kind, std::uint64_t count) {
  live_.request({.kind = kind, .ticket = ++last_ticket_, .count = count});
  return last_ticket_;
}

Ticket RequestDispatcher::ask(std::string text) {
  if (text.size() > control::text_limit_bytes) {
    return answer(++last_ticket_,
                  refusal(Step::edit, Failure::over_limit, "a request may have ", control::text_limit_bytes, " bytes"));
  }
  live_.request({.kind = control::Kind::ask, .ticket = ++last_ticket_, .text = std::move(text)});
  return last_ticket_;
}

Ticket RequestDispatcher::stop() {
  drop_builds(cancellation(Step::build, "play was stopped"));
  if (reload_ && reload_->can_be_dropped()) end_reload(cancellation(Step::rehearse, "play was stopped"));
  live_.request_stop();
  return stops_.emplace_back(++last_ticket_);
}

Ticket RequestDispatcher::collect() {
  const auto collected = store_.collect();
  return answer(++last_ticket_, collected ? Outcome{} : refusal(Step::unload, collected.error()));
}

std::vector<Event> RequestDispatcher::wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (bool last_turn = false;;) {
    advance();
    if (last_turn || !events_.empty()) return std::exchange(events_, {});
    os::WaitSet waits;
    for (const Waitable waitable : also) waits.add(static_cast<os::Handle>(waitable));
    live_.watch_in(waits);
    if (reload_) reload_->watch_in(waits);
    if (build_) build_->watch_in(waits);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const std::size_t first_readable = waits.wait(std::clamp(left, {}, Watchdog::tick)).value_or(also.size());
    last_turn = first_readable < also.size() || left <= left.zero();
  }
}

os::Path RequestDispatcher::active_module() const {
  const RecoveryPoints::Point* point = live_.recovery_points().newest();
  return point != nullptr ? point->generation->path : os::Path();
}

void RequestDispatcher::advance() {
  advance_build();
  const std::optional<Outcome> live = live_.advance();
  if (reload_) advance_reload(live);
  if (!reload_ && live) tidy();
  if (!reload_ && built_) {
    reload_.emplace(live_, built_->ticket, std::move(built_->generation), build_restarts_);
    built_.reset();
    advance_reload({});
  }
  if (stops_.empty() || live_.has_host()) return;
  live_.forget_history();
  tidy();
  for (const Ticket ticket : std::exchange(stops_, {})) answer(ticket, {});
}

void RequestDispatcher::advance_reload(const std::optional<Outcome>& live) {
  const auto outcome = reload_ ? reload_->advance(live) : std::nullopt;
  if (!outcome) return;
  end_reload(*outcome);
  live_.start_spare();
}

void RequestDispatcher::advance_build() {
  const auto artifact = build_ ? build_->advance(events_) : std::nullopt;
  if (!artifact || !build_) return;
  const Ticket ticket = build_->ticket();
  if (*artifact && !options_.build->host_target.empty()) {
    host_.move_to(cmake_tree::find_artifact(*options_.build, options_.build->host_target).value_or(""));
  }
  if (!*artifact) {
    answer(ticket, artifact->error());
  } else if (auto generation = publish(ticket, **artifact, build_restarts_)) {
    built_ = {ticket, std::move(generation)};
  }
  build_.reset();
  if (!*artifact) note_artifact();
}

void RequestDispatcher::note_artifact() {
  if (options_.build) artifact_status_ = os::status_of(options_.build->artifact).value_or(os::FileStatus());
}

GenerationRef RequestDispatcher::publish(Ticket ticket, const os::Path& artifact, bool is_restart) {
  const std::int64_t begin_ns = steady_ns();
  if (options_.build && artifact == options_.build->artifact) note_artifact();
  const bool goes_next = !reload_;
  auto generation = host_.facts().and_then([&](const ImageRef& host) {
    return store_.publish(artifact, *host, [&] {
      if (goes_next && !is_restart) request_checkpoint_early();
    });
  });
  live_.note_span(Step::verify, begin_ns);
  if (generation) return std::move(*generation);
  if (goes_next) live_.forget_checkpoint_request();
  tidy();
  answer(ticket, refusal(Step::verify, generation.error()));
  return nullptr;
}

void RequestDispatcher::request_checkpoint_early() {
  live_.advance();
  if (live_.has_host() && !live_.is_recovering()) live_.request_checkpoint();
}

void RequestDispatcher::end_reload(const Outcome& outcome) {
  const Ticket ticket = reload_ ? reload_->ticket() : 0;
  reload_.reset();
  tidy();
  answer(ticket, outcome);
}

void RequestDispatcher::tidy() {
  if (auto collected = store_.collect(); !collected) {
    events_.emplace_back(Notice{Topic::leak, 0, collected.error().message});
  }
}

Ticket RequestDispatcher::answer(Ticket ticket, Outcome outcome) {
  events_.emplace_back(Answer{ticket, std::move(outcome)});
  return ticket;
}

}  // namespace swapgate
