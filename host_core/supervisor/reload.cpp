#include <algorithm>

#include "reload.hpp"

namespace swapgate {

using control::Kind;

Reload::~Reload() {
  live_.forget_checkpoint_request();
  live_.release();
}

std::optional<Outcome> Reload::advance(std::optional<Outcome> live) {
  if (stage_ == Stage::queued) {
    if (live_.is_recovering()) return std::nullopt;
    if (has_asked_early_ && live) return live;  // The checkpoint may be what has ended the host.
    if (auto outcome = begin(); outcome || stage_ != Stage::checkpointing) return outcome;
    live.reset();  // That was no answer to this reload.
  }
  if (stage_ == Stage::checkpointing && !live) live = live_.checkpoint_outcome();
  // A frame has failed while the request was on its way, so this reload is to start play again.
  if (live && live->code == Failure::nothing_running && live_.has_lasting_host() && !live_.has_host()) return begin();
  switch (stage_) {
    case Stage::queued: break;
    case Stage::checkpointing: return live && live->ok() ? start_trial(Stage::rehearsing) : live;
    case Stage::swapping: return live;
    case Stage::replacing: return take_over();
    case Stage::rehearsing:
    case Stage::starting:
      if (is_restart_ || (!live && !live_.is_recovering())) return poll_trial();
      trial_.reset();  // The live host has died, and with it the state that was being tried.
      return live;
  }
  return std::nullopt;
}

std::optional<Outcome> Reload::begin() {
  if (!is_restart_ && live_.recovery_points().is_banned(*candidate_)) {
    return refusal(Step::verify, Failure::banned,
                   "these same bytes took the host down before; change the code, or restart to try them again");
  }
  if (auto fits = live_.has_lasting_host() ? live_.check_fits(*candidate_) : Result<>(); !fits) {
    return Outcome{Verdict::restart_required, Step::verify,
                   fits.error().message + ", and only a new process can load it; start the program again",
                   Failure::host_rebuilt};
  }
  if (is_restart_ || !live_.has_host()) return start_trial(Stage::rehearsing);
  if (auto fits = live_.check_fits(*candidate_); !fits) {
    // A move would end the host under its debugger.
    if (live_.is_debugged() || last_step_ != Step::none)
      return Outcome{Verdict::restart_required, Step::verify, fits.error().message, Failure::host_rebuilt};
    move_cause_ = fits.error().message;
    live_.hold();
  }
  stage_ = Stage::checkpointing;
  // One that was asked for while the candidate was published is too old for a move.
  if (!move_cause_.empty() || !live_.has_requested_checkpoint()) live_.request_checkpoint();
  return std::nullopt;
}

std::optional<Outcome> Reload::start_trial(Stage stage) {
  stage_ = stage;
  trial_begin_ns_ = steady_ns();
  const StateRef state = is_restart_ ? nullptr : live_.recovery_points().last_state();
  const Kind start = state ? Kind::recover : Kind::start;
  // A new host reads afresh whatever it reads at its start, and so must its rehearsal.
  if (needs_new_host() && !live_.has_lasting_host()) live_.dismiss_spare();
  auto trial = live_.spawn(stage == Stage::rehearsing ? Kind::rehearse : start, candidate_, state);
  if (!trial) return refusal(trial_step(), trial.error());
  trial_ = std::move(*trial);
  return std::nullopt;
}

std::optional<Outcome> Reload::poll_trial() {
  for (int turn = 0; turn < HostProcess::messages_per_turn; ++turn) {
    const auto message = trial_->receive();
    if (!message) break;
    if (message->kind == Kind::notice && stage_ == Stage::starting) live_.pass_on_notice(*message);
    has_trial_left_something_ |= message->topic == Topic::resident || message->topic == Topic::leak;
    if (message->kind != Kind::done) continue;
    if (message->verdict != Verdict::ok) {
      return Outcome{message->verdict, trial_step(), concat(name_of(message->step), ": ", message->text),
                     message->code};
    }
    if (stage_ == Stage::rehearsing) return after_rehearsal();
    if (!move_cause_.empty()) {
      const std::uint64_t lost = live_.changed_resource_count();
      live_.pass_on_notice({.generation = candidate_->id,
                            .reason = Reason::host_replaced,
                            .text = concat(move_cause_, ", so the state goes on in a new host",
                                           lost > 0 ? concat("; the content of ", lost, " resources is lost") : "")});
    }
    stage_ = Stage::replacing;
    live_.request_stop();
    return take_over();
  }
  const auto death = trial_->check();
  if (!death) return std::nullopt;
  if (trial_->never_left_standby()) return start_trial(Stage::rehearsing);
  return refusal(trial_step(), Failure::host_died, death->report);
}

std::optional<Outcome> Reload::after_rehearsal() {
  // A process takes long to end, on a core that the swap could use. So one that holds nothing of the candidate is left
  // idle until the reload is over. The swap waits for no other either, but a new host may need what it holds.
  if (trial_ && has_trial_left_something_) trial_->give_up("its rehearsal is over");
  spent_rehearsal_ = std::move(trial_);
  if (needs_new_host()) spent_rehearsal_.reset();
  live_.note_span(Step::rehearse, trial_begin_ns_);
  constexpr std::array live_steps{Step::load, Step::quiesce, Step::checkpoint, Step::stage, Step::validate};
  const bool goes_live = std::ranges::count(live_steps, last_step_) > 0;
  if (last_step_ != Step::none && (!goes_live || !live_.has_host())) return end_of_dry_run(Step::rehearse);
  if (needs_new_host() && !live_.has_lasting_host()) return start_trial(Stage::starting);
  if (auto intact = Store::verify(*candidate_); !intact) {
    return refusal(Step::verify, intact.error());
  }
  stage_ = Stage::swapping;
  if (needs_new_host()) {
    live_.request_start(candidate_, is_restart_);
  } else {
    live_.request_swap(candidate_, last_step_);
  }
  return std::nullopt;
}

std::optional<Outcome> Reload::take_over() {
  if (live_.has_host()) return std::nullopt;
  if (is_restart_) live_.forget_history();
  live_.adopt(std::move(trial_), candidate_);
  return Outcome{};
}

void Reload::watch_in(os::WaitSet& waits) const {
  if (trial_ && stage_ != Stage::replacing) trial_->watch_in(waits);
}

}  // namespace swapgate
