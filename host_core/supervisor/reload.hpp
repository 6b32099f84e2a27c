#pragma once

#include "live_host.hpp"

namespace swapgate {

// Takes one published generation through rehearsal and into play.
class Reload {
 public:
  Reload(LiveHost& live, Ticket ticket, GenerationRef candidate, bool is_restart, Step last_step = Step::none)
      : live_(live),
        ticket_(ticket),
        candidate_(std::move(candidate)),
        is_restart_(is_restart),
        last_step_(last_step),
        has_asked_early_(live.has_requested_checkpoint()) {}

  Reload(const Reload&) = delete;
  Reload& operator=(const Reload&) = delete;
  ~Reload();

  // `live` is what LiveHost::advance returned. Returns the outcome, once there is one.
  std::optional<Outcome> advance(std::optional<Outcome> live);
  // Once the live host has the candidate, only it can say whether the commit came before a stop.
  [[nodiscard]] bool can_be_dropped() const { return stage_ != Stage::swapping; }
  [[nodiscard]] Ticket ticket() const { return ticket_; }
  void watch_in(os::WaitSet& waits) const;

 private:
  enum class Stage : std::uint8_t { queued, checkpointing, rehearsing, swapping, starting, replacing };

  std::optional<Outcome> begin();
  std::optional<Outcome> start_trial(Stage stage);
  std::optional<Outcome> poll_trial();
  std::optional<Outcome> after_rehearsal();
  std::optional<Outcome> take_over();
  [[nodiscard]] bool needs_new_host() const { return is_restart_ || !live_.has_host() || !move_cause_.empty(); }
  [[nodiscard]] Step trial_step() const { return stage_ == Stage::rehearsing ? Step::rehearse : Step::stage; }

  LiveHost& live_;
  Ticket ticket_;
  GenerationRef candidate_;
  bool is_restart_;
  Step last_step_;        // Of a dry run.
  bool has_asked_early_;  // For the checkpoint, while the candidate was published.
  Stage stage_ = Stage::queued;
  std::string move_cause_;  // Why the state moves to a new host, if it does.
  std::int64_t trial_begin_ns_ = 0;
  bool has_trial_left_something_ = false;  // Such as a thread or a descriptor.
  std::unique_ptr<HostProcess> trial_;     // The rehearsal, or a new host that is not live yet.
  std::unique_ptr<HostProcess> spent_rehearsal_;
};

}  // namespace swapgate
