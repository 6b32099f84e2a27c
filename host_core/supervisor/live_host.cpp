#include "live_host.hpp"

#include <algorithm>

#include "support/invariant.hpp"

namespace swapgate {

using control::Kind;
using control::Message;

namespace {

constexpr std::size_t unanswered_limit = 64;  // Well within what the channel holds.
constexpr int fruitless_kills_allowed = 3;
constexpr Ticket unanswered_ticket = UINT64_MAX;  // For a request whose answer nobody waits for.
constexpr Ticket stop_ticket = unanswered_ticket - 1;
constexpr Ticket first_checkpoint_ticket = UINT64_MAX / 2;  // Those of the reloads follow it.

bool sets_pace(const Message& request) { return request.kind == Kind::pause || request.kind == Kind::resume; }

}  // namespace

LiveHost::LiveHost(const SupervisorOptions& options, HostBinary& binary, std::vector<Event>& events)
    : options_(options), binary_(binary), events_(events), playing_(!options.start_paused) {}

const Blackboard& LiveHost::serve_lasting_host(Blackboard blackboard, os::OwnedHandle channel) {
  if (auto state = blackboard.copy_newest(); state && !state->bytes.empty())
    recovery_points_.begin_with(std::make_shared<const Snapshot>(std::move(*state)));
  host_ = std::make_unique<HostProcess>(options_, binary_.facts().value_or(nullptr), std::move(blackboard),
                                        std::move(channel), std::nullopt);
  is_vacant_ = true;
  return host_->blackboard();
}

std::optional<int> LiveHost::host_process() const { return host_ ? std::optional(host_->id()) : std::nullopt; }

// Each host marks its handles differently.
const SupervisorOptions& LiveHost::options_of_next_host() {
  ++options_.settings.play;
  options_.host = binary_.path();
  return options_;
}

Result<std::unique_ptr<HostProcess>> LiveHost::spawn(Kind kind, const GenerationRef& generation,
                                                     const StateRef& state) {
  auto image = binary_.facts();
  if (!image) return pass_on(image);
  const bool rehearses = kind == Kind::rehearse;
  auto usable = check_module(generation->image, **image).and_then([&] {
    return rehearses ? Store::verify_quickly(*generation) : Store::verify(*generation);
  });
  if (!usable) return pass_on(usable);
  if (auto spare = rehearses ? spare_.take(**image) : nullptr) {
    spare->begin(kind, generation, state.get());
    return spare;
  }
  return HostProcess::start(options_of_next_host(), binary_, std::move(*image), kind, generation, state.get());
}

void LiveHost::start_spare() {
  if (!options_.keeps_spare_host || !has_host() || stopping_) return;
  const StateRef& state = recovery_points_.last_state();
  spare_.start(options_of_next_host(), binary_,
               state ? state->bytes.size() : host_->blackboard().page().arena_bytes.load());
}

// Nothing shows whether a new build of the host shares other structs with its module.
Result<> LiveHost::check_fits(const Generation& candidate) {
  if (may_build_host(options_) && binary_.facts().value_or(nullptr).get() != &host_->image()) {
    return fail(Failure::host_rebuilt, "the host was built again");
  }
  if (const auto library = host_->other_build_of_library(candidate))
    return fail(Failure::host_rebuilt, "the library ", *library, " was built again");
  return check_module(candidate.image, host_->image()).map_error([](const Error& error) {
    return Error{"the host was built again: " + error.message, Failure::host_rebuilt};
  });
}

void LiveHost::request(const Message& message) {
  if (sets_pace(message)) playing_ = message.kind == Kind::resume;
  backlog_.push_back(message);
  send_backlog();
}

void LiveHost::send_backlog() {
  if (recovery_ || stopping_ || is_held_) return;
  for (; !backlog_.empty() && unanswered_.size() < unanswered_limit; backlog_.pop_front()) {
    unanswered_.push_back(backlog_.front());
    if (host_) {
      if (backlog_.front().kind == Kind::checkpoint) host_->blackboard().page().checkpoint_wanted = 1;
      host_->send(backlog_.front());
    } else {
      answer_unanswered(refusal(Step::frame, Failure::nothing_running, "nothing is running"));
    }
  }
}

// A pause or resume holds for the next host too, so it cannot fail.
void LiveHost::answer_unanswered(const Outcome& outcome) {
  for (const Message& request : std::exchange(unanswered_, {})) {
    events_.emplace_back(Answer{request.ticket, sets_pace(request) ? Outcome{} : outcome});
  }
}

void LiveHost::request_checkpoint() {
  host_->blackboard().page().checkpoint_wanted = 1;
  checkpoint_ = {.ticket = first_checkpoint_ticket + ++checkpoints_requested_};
  host_->send({.kind = Kind::checkpoint, .ticket = checkpoint_->ticket, .step = Step::rehearse});
}

std::optional<Outcome> LiveHost::checkpoint_outcome() const {
  return checkpoint_ ? checkpoint_->outcome : std::nullopt;
}

// While a newer request is under way, the host must go on sparing the checkpoint's slot.
void LiveHost::handle_checkpoint_answer(Ticket ticket, Outcome outcome) {
  if (ticket != first_checkpoint_ticket + checkpoints_requested_) return;
  if (!take_checkpoint() && outcome.ok()) outcome = refusal(Step::checkpoint, Failure::damaged, "it is damaged");
  if (checkpoint_) checkpoint_->outcome = std::move(outcome);
}

void LiveHost::hold() {
  is_held_ = true;
  host_->send({.kind = Kind::pause, .ticket = unanswered_ticket});
}

void LiveHost::release() {
  if (!std::exchange(is_held_, false)) return;
  if (host_ && playing_ && !recovery_ && !stopping_) host_->send({.kind = Kind::resume, .ticket = unanswered_ticket});
  send_backlog();
}

void LiveHost::request_swap(GenerationRef candidate, Step last_step) {
  invariant(!candidate_, "a host has one candidate at a time");
  candidate_ = std::move(candidate);
  host_->send(Kind::swap, candidate_, last_step);
}

void LiveHost::request_start(GenerationRef candidate, bool restarts) {
  invariant(!candidate_, "a host has one candidate at a time");
  candidate_ = std::move(candidate);
  starts_afresh_ = restarts || !recovery_points_.last_state();
  host_->send(starts_afresh_ ? Kind::start : Kind::recover, candidate_);
}

void LiveHost::request_stop() {
  if (host_ && !std::exchange(stopping_, true)) host_->send({.kind = Kind::stop, .ticket = stop_ticket});
}

void LiveHost::adopt(std::unique_ptr<HostProcess> host, GenerationRef generation) {
  invariant(!host_, "there is one live host at a time");
  host_ = std::move(host);
  recovery_points_.commit(std::move(generation));
  begin_frames();
}

void LiveHost::begin_frames() {
  first_frame_ = host_->blackboard().page().frame;
  if (playing_) host_->send({.kind = Kind::resume, .ticket = unanswered_ticket});
  send_backlog();
}

std::optional<Outcome> LiveHost::advance() {
  for (int turn = 0; host_ && turn < HostProcess::messages_per_turn; ++turn) {
    auto message = host_->receive();
    if (!message) break;
    if (auto report = handle(std::move(*message))) return report;
  }
  const auto death = host_ ? host_->check() : std::nullopt;
  return death ? handle_death(*death) : std::nullopt;
}

void LiveHost::pass_on_notice(const Message& message) {
  events_.emplace_back(Notice{message.topic, message.generation, message.text, message.reason});
}

std::optional<Outcome> LiveHost::handle(Message message) {
  if (message.kind == Kind::notice) pass_on_notice(message);
  if (message.kind == Kind::failing && has_lasting_host()) {
    take_checkpoint();
    vacate();
    events_.emplace_back(Notice{Topic::halted, 0, message.text});
  }
  if (message.kind != Kind::done) return std::nullopt;
  if (message.ticket == stop_ticket) return end_stop();
  Outcome outcome{message.verdict, message.step, std::move(message.text), message.code};
  if (message.ticket == 0) return handle_own_answer(std::move(outcome));
  if (message.ticket > first_checkpoint_ticket) {
    handle_checkpoint_answer(message.ticket, std::move(outcome));
  } else if (const auto request = std::ranges::find(unanswered_, message.ticket, &Message::ticket);
             request != unanswered_.end()) {
    if (request->kind == Kind::checkpoint && !take_checkpoint())
      outcome = refusal(Step::checkpoint, Failure::damaged, "it is damaged");
    unanswered_.erase(request);
    events_.emplace_back(Answer{message.ticket, std::move(outcome)});
  }
  send_backlog();
  return std::nullopt;
}

std::optional<Outcome> LiveHost::handle_own_answer(Outcome outcome) {
  if (recovery_ && stopping_) return std::nullopt;
  if (recovery_ && outcome.ok()) return end_recovery();
  if (recovery_) {
    events_.emplace_back(Notice{Topic::crash, 0, concat("a recovery failed: ", outcome.cause)});
    recovery_points_.note_failed_start();
    return recover();
  }
  take_checkpoint();
  const GenerationRef candidate = std::exchange(candidate_, nullptr);
  if (std::exchange(starts_afresh_, false) && outcome.ok()) recovery_points_.reset();
  if (outcome.ok() && candidate) is_vacant_ = false;
  if (outcome.ok() && candidate) recovery_points_.commit(candidate);
  return outcome;
}

// A periodic checkpoint that has begun goes to the other slot, and the next one must wait for this copy.
bool LiveHost::take_checkpoint() {
  host_->blackboard().page().checkpoint_wanted = 1;
  auto snapshot = host_->blackboard().copy_newest();
  host_->blackboard().page().checkpoint_wanted = 0;
  if (snapshot) {
    recovery_points_.record(std::move(*snapshot));
  } else {
    events_.emplace_back(Notice{Topic::misuse, 0, snapshot.error().message, Reason::bad_checkpoint});
  }
  return snapshot.has_value();
}

std::optional<Outcome> LiveHost::handle_death(const HostDeath& death) {
  checkpoint_.reset();
  if (!death.orderly) events_.emplace_back(Notice{Topic::crash, death.blamed, death.report});
  if (death.orderly && !stopping_) {
    events_.emplace_back(Notice{Topic::quit, 0, "the game has quit"});
    recovery_points_.reset();
  }
  if (stopping_ || death.orderly) return end_stop();
  if (recovery_) {
    recovery_points_.note_failed_start();
    return recover();
  }
  const Blackboard::Page& page = host_->blackboard().page();
  const Step step = death.step != Step::none ? death.step : Step::frame;
  RecoveryUnderWay recovery{{Verdict::host_failed, step, death.report, Failure::host_died}, {}, page.frame};
  recovery.losses.lost_resource_count = page.changed_resource_count;
  const auto listed = std::min<std::size_t>(recovery.losses.lost_resource_count, page.changed_resources.size());
  recovery.losses.lost_resources.assign(page.changed_resources.begin(), page.changed_resources.begin() + listed);
  take_checkpoint();
  assign_blame(death, recovery.last_frame);
  recovery_ = std::move(recovery);
  return recover();
}

void LiveHost::assign_blame(const HostDeath& death, std::uint64_t last_frame) {
  const GenerationRef candidate = std::exchange(candidate_, nullptr);
  const GenerationId active = host_->blackboard().page().active_generation;
  const bool committed = candidate && candidate->id == active;
  if (committed) recovery_points_.commit(candidate);
  fruitless_kills_ = death.external && last_frame == first_frame_ ? fruitless_kills_ + 1 : 0;
  if (death.external && (!playing_ || fruitless_kills_ <= fruitless_kills_allowed)) return;
  if (candidate && !committed && candidate->id == death.blamed) {
    recovery_points_.ban(*candidate);
  } else {
    recovery_points_.blame(death.blamed);
  }
}

std::optional<Outcome> LiveHost::recover() {
  host_.reset();
  while (const RecoveryPoints::Point* point = recovery_points_.newest()) {
    auto host = spawn(Kind::recover, point->generation, point->state);
    if (host) {
      host_ = std::move(*host);
      return std::nullopt;
    }
    events_.emplace_back(Notice{Topic::crash, 0, concat("a recovery failed: ", host.error().message)});
    recovery_points_.note_failed_start();
  }
  return end_recovery();
}

Outcome LiveHost::end_recovery() {
  RecoveryUnderWay ended = std::exchange(recovery_, std::nullopt).value_or(RecoveryUnderWay{});
  if (const RecoveryPoints::Point* point = recovery_points_.newest()) {
    recovery_points_.note_recovery();
    ended.losses.generation = point->generation->id;
    ended.losses.frame = point->state ? point->state->frame : 0;
    ended.losses.lost_frames = std::max(ended.last_frame, ended.losses.frame) - ended.losses.frame;
    events_.emplace_back(std::move(ended.losses));
  } else {
    spare_.dismiss();
    events_.emplace_back(Notice{Topic::halted, 0, "no good generation is left; the next reload goes on from here"});
  }
  answer_unanswered(ended.failure);
  if (host_) {
    begin_frames();
  } else {
    send_backlog();
  }
  return ended.failure;
}

void LiveHost::vacate() {
  is_vacant_ = true;
  host_->note_end_of_play();
}

Outcome LiveHost::end_stop() {
  if (has_lasting_host()) {
    vacate();
  } else {
    host_.reset();
  }
  spare_.dismiss();
  candidate_.reset();
  recovery_.reset();
  stopping_ = false;
  if (!is_held_) {  // Otherwise they are for the host that takes over.
    unanswered_.insert(unanswered_.end(), backlog_.begin(), backlog_.end());
    backlog_.clear();
  }
  const Outcome stopped = cancellation(Step::commit, "play was stopped");
  answer_unanswered(stopped);
  return stopped;
}

void LiveHost::note_span(Step step, std::int64_t begin_ns) {
  if (options_.keeps_timeline) spans_.push_back({step, begin_ns, steady_ns()});
}

Timings LiveHost::take_timings() {
  if (!host_) return {std::exchange(spans_, {})};
  return {std::exchange(spans_, {}), host_->take_spans(Blackboard::loader_heartbeat),
          host_->take_spans(Blackboard::frame_heartbeat)};
}

void LiveHost::watch_in(os::WaitSet& waits) const {
  if (host_) host_->watch_in(waits);
}

}  // namespace swapgate
