#pragma once

#include <deque>

#include "host_process.hpp"
#include "recovery_points.hpp"
#include "spare_host.hpp"

namespace swapgate {

inline bool may_build_host(const SupervisorOptions& options) {
  return options.build && (!options.build->host_target.empty() || !options.build->command.empty());
}

// Keeps one live host going: passes on requests, and replaces a host that dies.
class LiveHost {
 public:
  LiveHost(const SupervisorOptions& options, HostBinary& binary, std::vector<Event>& events);

  // Makes an engine that runs already the one live host. The first play goes on from the blackboard's checkpoint, if
  // it has one. The result lives as long as this object.
  const Blackboard& serve_lasting_host(Blackboard blackboard, os::OwnedHandle channel);
  [[nodiscard]] bool has_lasting_host() const { return host_ && host_->is_lasting(); }
  // A lasting host counts only during a play.
  [[nodiscard]] bool has_host() const { return host_ && (!is_vacant_ || stopping_); }
  [[nodiscard]] bool is_recovering() const { return recovery_.has_value(); }
  [[nodiscard]] const RecoveryPoints& recovery_points() const { return recovery_points_; }
  [[nodiscard]] std::optional<int> host_process() const;
  // Fails if the running host, or a library in it, is of an older build than the one that the candidate fits.
  [[nodiscard]] Result<> check_fits(const Generation& candidate);
  [[nodiscard]] bool is_debugged() const { return host_ && host_->is_debugged(); }
  // A rehearsal gets the spare host, if one waits.
  Result<std::unique_ptr<HostProcess>> spawn(control::Kind kind, const GenerationRef& generation,
                                             const StateRef& state);
  // Between two reloads. One waits only while a play goes on.
  void start_spare();
  void dismiss_spare() { spare_.dismiss(); }

  // A step, pause, resume, checkpoint or ask; its answer becomes an event.
  void request(const control::Message& message);
  // For a reload. Only the newest such request counts, and none after the host that got it has ended.
  void request_checkpoint();
  [[nodiscard]] bool has_requested_checkpoint() const { return checkpoint_.has_value(); }
  // Nothing until it is answered.
  [[nodiscard]] std::optional<Outcome> checkpoint_outcome() const;
  void forget_checkpoint_request() { checkpoint_.reset(); }
  // Between these two no frame runs and requests wait, so that the next checkpoint is all that another host needs.
  void hold();
  void release();
  // Of resources that another host could not make again as they are.
  [[nodiscard]] std::uint64_t changed_resource_count() const {
    return host_ ? host_->blackboard().page().changed_resource_count.load() : 0;
  }
  void request_swap(GenerationRef candidate, Step last_step);
  // For a lasting host. Unless it restarts, it goes on from the last state, if there is one.
  void request_start(GenerationRef candidate, bool restarts);
  void request_stop();
  // Takes over a host that has started. There must be none.
  void adopt(std::unique_ptr<HostProcess> host, GenerationRef generation);
  void pass_on_notice(const control::Message& message);
  // It ends now.
  void note_span(Step step, std::int64_t begin_ns);
  Timings take_timings();
  void forget_history() { recovery_points_.reset(); }

  // Returns how a swap or a start ended, or that the host died; the latter once the recovery is over.
  std::optional<Outcome> advance();
  void watch_in(os::WaitSet& waits) const;

 private:
  std::optional<Outcome> handle(control::Message message);
  std::optional<Outcome> handle_own_answer(Outcome outcome);
  std::optional<Outcome> handle_death(const HostDeath& death);
  void handle_checkpoint_answer(Ticket ticket, Outcome outcome);
  bool take_checkpoint();
  const SupervisorOptions& options_of_next_host();
  void assign_blame(const HostDeath& death, std::uint64_t last_frame);
  std::optional<Outcome> recover();
  Outcome end_recovery();
  Outcome end_stop();
  void vacate();
  void begin_frames();
  void send_backlog();
  void answer_unanswered(const Outcome& outcome);

  struct RecoveryUnderWay {
    Outcome failure;
    Recovery losses;
    std::uint64_t last_frame = 0;
  };

  struct CheckpointRequest {
    Ticket ticket = 0;
    std::optional<Outcome> outcome;
  };

  SupervisorOptions options_;
  HostBinary& binary_;
  std::vector<Event>& events_;
  RecoveryPoints recovery_points_;
  std::vector<Span> spans_;
  std::unique_ptr<HostProcess> host_;
  SpareHost spare_;
  std::optional<CheckpointRequest> checkpoint_;
  std::uint64_t checkpoints_requested_ = 0;
  GenerationRef candidate_;  // Sent to the live host, and not answered yet.
  std::optional<RecoveryUnderWay> recovery_;
  std::deque<control::Message> backlog_;
  std::deque<control::Message> unanswered_;
  bool playing_;
  bool stopping_ = false;
  bool is_held_ = false;
  bool is_vacant_ = false;
  bool starts_afresh_ = false;  // With the candidate.
  int fruitless_kills_ = 0;
  std::uint64_t first_frame_ = 0;
};

}  // namespace swapgate
