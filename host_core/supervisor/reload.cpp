#include "reload.hpp"

namespace swapgate {

using control::Kind;

std::optional<Outcome> Reload::advance(const std::optional<Outcome>& live) {
  switch (stage_) {
    case Stage::queued: return play_.is_recovering() ? std::nullopt : begin();
    case Stage::checkpointing: return live && live->ok() ? start_trial(Stage::rehearsing) : live;
    case Stage::swapping: return live;
    case Stage::replacing: return take_over();
    case Stage::rehearsing:
    case Stage::starting:
      if (is_restart_ || (!live && !play_.is_recovering())) return poll_trial();
      trial_.reset();  // The live host has died, and with it the state that was being tried.
      return live;
  }
  return std::nullopt;
}

std::optional<Outcome> Reload::begin() {
  if (!is_restart_ && play_.lineage().is_banned(*candidate_)) {
    return Outcome{Verdict::refused, Step::verify,
                   "these same bytes took the host down before; change the code, or restart to try them again"};
  }
  if (is_restart_ || !play_.has_host()) return start_trial(Stage::rehearsing);
  if (auto fits = play_.check_fits(*candidate_); !fits) {
    return Outcome{Verdict::restart_required, Step::verify,
                   "the host was built again since it started: " + fits.error().message};
  }
  stage_ = Stage::checkpointing;
  play_.request_checkpoint();
  return std::nullopt;
}

std::optional<Outcome> Reload::start_trial(Stage stage) {
  stage_ = stage;
  trial_begin_ns_ = steady_ns();
  const StateRef state = is_restart_ ? nullptr : play_.lineage().last_state();
  const Kind start = state ? Kind::recover : Kind::start;
  auto trial = play_.spawn(stage == Stage::rehearsing ? Kind::rehearse : start, candidate_, state);
  if (!trial) return Outcome{Verdict::refused, trial_step(), trial.error().message};
  trial_ = std::move(*trial);
  return std::nullopt;
}

std::optional<Outcome> Reload::poll_trial() {
  for (int turn = 0; turn < HostProcess::messages_per_turn; ++turn) {
    const auto message = trial_->receive();
    if (!message) break;
    if (message->kind == Kind::notice && stage_ == Stage::starting) play_.pass_on_notice(*message);
    if (message->kind != Kind::done) continue;
    if (message->verdict != Verdict::ok) {
      return Outcome{message->verdict, trial_step(), concat(name_of(message->step), ": ", message->text)};
    }
    if (stage_ == Stage::rehearsing) return after_rehearsal();
    stage_ = Stage::replacing;
    play_.request_stop();
    return take_over();
  }
  const auto death = trial_->check();
  return death ? std::optional(Outcome{Verdict::refused, trial_step(), death->report}) : std::nullopt;
}

std::optional<Outcome> Reload::after_rehearsal() {
  trial_.reset();
  play_.note_span(Step::rehearse, trial_begin_ns_);
  const bool goes_live = last_step_ >= Step::load && last_step_ <= Step::validate && last_step_ != Step::migrate;
  if (last_step_ != Step::none && (!goes_live || !play_.has_host())) return end_of_dry_run(Step::rehearse);
  if (is_restart_ || !play_.has_host()) return start_trial(Stage::starting);
  if (auto intact = Store::verify(*candidate_); !intact) {
    return Outcome{Verdict::refused, Step::verify, intact.error().message};
  }
  stage_ = Stage::swapping;
  play_.request_swap(candidate_, last_step_);
  return std::nullopt;
}

std::optional<Outcome> Reload::take_over() {
  if (play_.has_host()) return std::nullopt;
  if (is_restart_) play_.forget_history();
  play_.adopt(std::move(trial_), candidate_);
  return Outcome{};
}

void Reload::watch_in(std::vector<int>& descriptors) const {
  if (trial_ && stage_ != Stage::replacing) trial_->watch_in(descriptors);
}

}  // namespace swapgate
