#pragma once

#include "build.hpp"
#include "reload.hpp"

namespace swapgate {

// Decides which request goes next. LiveHost, Reload and Build do the work.
class RequestDispatcher {
 public:
  RequestDispatcher(SupervisorOptions options, Store store, HostBinary host)
      : options_(std::move(options)),
        store_(std::move(store)),
        host_(std::move(host)),
        live_(options_, host_, events_) {}

  Ticket reload(const os::Path& artifact, bool is_restart, Step last_step = Step::none);
  Ticket build(bool then_restarts);
  void drop_builds(const Outcome& outcome);
  Ticket request(control::Kind kind, std::uint64_t count = 0);
  Ticket ask(std::string text);
  Ticket stop();
  Ticket collect();
  std::vector<Event> wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also);

  [[nodiscard]] LiveHost& live() { return live_; }
  [[nodiscard]] os::Path active_module() const;
  // Of the build's artifact, when it was last taken or a build left it.
  [[nodiscard]] const os::FileStatus& last_artifact_status() const { return artifact_status_; }

 private:
  struct Built {
    Ticket ticket;
    GenerationRef generation;
  };

  void advance();
  void advance_reload(const std::optional<Outcome>& live);
  // The tree stays locked until its artifact is published.
  void advance_build();
  void note_artifact();
  // Answers the ticket if it fails. Meanwhile the host gets to its next frame boundary, and takes the checkpoint.
  GenerationRef publish(Ticket ticket, const os::Path& artifact, bool is_restart);
  // A host that has died already is recovered first, since its death is no outcome of the reload.
  void request_checkpoint_early();
  void end_reload(const Outcome& outcome);
  void tidy();
  Ticket answer(Ticket ticket, Outcome outcome);

  const SupervisorOptions options_;
  Store store_;
  HostBinary host_;
  std::vector<Event> events_;
  Ticket last_ticket_ = 0;
  LiveHost live_;
  std::optional<Reload> reload_;
  std::optional<Build> build_;
  std::optional<Built> built_;  // Waits for the reload under way.
  bool build_restarts_ = false;
  os::FileStatus artifact_status_;
  std::vector<Ticket> stops_;
};

}  // namespace swapgate
