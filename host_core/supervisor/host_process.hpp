#pragma once

#include <memory>
#include <optional>

#include "host_binary.hpp"
#include "reloader/control.hpp"
#include "store/store.hpp"
#include "support/os/process.hpp"
#include "swapgate/supervisor.hpp"
#include "watchdog.hpp"

namespace swapgate {

struct HostDeath {
  bool orderly = false;   // It was asked to stop and did, or the player quit.
  bool external = false;  // Somebody else killed it, so no generation is to blame.
  Step step = Step::none;
  GenerationId blamed = 0;
  std::string report;  // How it ended, and the stack.
};

// One host, live or on trial, seen from outside. It keeps the lease of every generation that the host has mapped.
class HostProcess {
 public:
  // How many to receive at a time, so that a talkative host cannot hold up the supervisor.
  static constexpr int messages_per_turn = 256;

  // Spawns a host and asks it to start, recover or rehearse a generation from a state, which may be null.
  static Result<std::unique_ptr<HostProcess>> start(const SupervisorOptions& options, const HostBinary& binary,
                                                    ImageRef image, control::Kind kind, const GenerationRef& generation,
                                                    const Snapshot* state);
  // The first half of that. The blackboard is this process's view of the memory.
  static Result<std::unique_ptr<HostProcess>> spawn(const SupervisorOptions& options, const HostBinary& binary,
                                                    ImageRef image, const Blackboard::Memory& memory,
                                                    Blackboard blackboard);
  // With no child it is a lasting host: an engine that runs already, outlasts its plays, and is never ended from here.
  HostProcess(const SupervisorOptions& options, ImageRef image, Blackboard blackboard, os::OwnedHandle channel,
              std::optional<os::Child> child);

  // The second half of `start`.
  void begin(control::Kind kind, const GenerationRef& generation, const Snapshot* state);
  // Requests with ticket 0 are the supervisor's own. A host that cannot be reached is killed.
  void send(const control::Message& request);
  void send(control::Kind kind, const GenerationRef& generation, Step last_step = Step::none);
  std::optional<control::Message> receive();
  // Runs the watchdog. A death is told only after all messages were received.
  std::optional<HostDeath> check();
  // Kills it without waiting, which the destructor does.
  void give_up(std::string cause);
  // Whether it was on standby, and has not begun to load anything. If it has died, that says nothing of a candidate.
  [[nodiscard]] bool never_left_standby() const;
  [[nodiscard]] bool is_lasting() const { return !child_; }
  // A lasting host has no instance any more.
  void note_end_of_play();

  std::vector<Span> take_spans(std::size_t heartbeat);
  void watch_in(os::WaitSet& waits) const;
  [[nodiscard]] const Blackboard& blackboard() const { return blackboard_; }
  [[nodiscard]] const ImageFacts& image() const { return *image_; }
  [[nodiscard]] bool is_debugged() const { return child_ && child_->is_debugged(); }
  [[nodiscard]] int id() const { return child_ ? child_->id() : 0; }
  // The name of one of the generation's own libraries that this process may have loaded with other bytes.
  [[nodiscard]] std::optional<std::string> other_build_of_library(const Generation& generation) const;

 private:
  void note(const control::Message& message);
  void note_broken_channel(std::string cause);
  void run_watchdog(os::Child& child);
  [[nodiscard]] HostDeath examine(const os::Exit& exit) const;

  std::chrono::milliseconds deadline_;
  ImageRef image_;
  GenerationRef active_;
  GenerationRef arriving_;
  std::map<std::string, std::string> libraries_;  // Their digests.
  std::vector<GenerationRef> residents_;
  Blackboard blackboard_;
  os::OwnedHandle channel_;
  std::optional<os::Child> child_;  // After the leases, so that it ends before they do.
  Watchdog watchdog_;
  std::size_t unanswered_ = 0;
  bool was_on_standby_;
  bool playing_ = false;
  bool stopping_ = false;
  bool channel_open_ = true;
  std::optional<Watchdog::Clock::time_point> kill_time_;
  std::optional<std::size_t> hung_heartbeat_;
  std::optional<control::Message> failure_;
  std::string given_up_for_;
};

}  // namespace swapgate
