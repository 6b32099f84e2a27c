// An unmodified engine while it runs. `run`, `trace`, `check` and `bench` all drive one through this.
#pragma once

#include "subjects/engine/copies.hpp"
#include "subjects/engine/execution.hpp"
#include "subjects/engine/module_file.hpp"
#include "subjects/engine/requests.hpp"
#include "subjects/engine/setup.hpp"
#include "subjects/observer.hpp"
#include "targets/linux/sanitizer_log.hpp"

namespace swapgate::harness {

// Starts the engine on a first generation, delivers others, and waits for what the engine makes of them.
class Engine {
 public:
  using Clock = std::chrono::steady_clock;

  struct Watching {
    EngineStreams::Use streams = EngineStreams::Use::logged;
    Observer* observer = nullptr;  // Optional; it must outlive the engine.
    Clock::duration interval = std::chrono::milliseconds(1);
    SanitizerLog* sanitizers = nullptr;  // Optional too, and it must outlive the engine.
  };

  // An early start is for a short run. It may take a first trial for play.
  enum class Start : bool { sure, early };
  enum class Ending : std::uint8_t { came, engine_ended, timed_out };

  // What is known of the last delivery.
  struct Attempt {
    GenerationStamp stamp = 0;
    Clock::time_point delivered;
    std::optional<Clock::time_point> noticed;
    Clock::time_point first_ran;
    bool was_executed = false;  // By any process, even in a constructor.
    bool was_executed_by_host = false;
    bool was_called = false;
  };

  // Throws if it cannot be started.
  Engine(EngineSetup& setup, const Watching& watching);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Gets each sighting, and each call that turns out to have been one of play.
  void listen(std::function<void(const Sighting&)> listener) { listener_ = std::move(listener); }
  // Until the first generation runs.
  Ending await_start(Start start = Start::sure);
  // Why a wait did not end well, with advice.
  std::string explain_missing_start(Ending ending);
  std::string explain_missing_reload(Ending ending);

  GenerationStamp new_stamp() { return ++last_stamp_; }
  // Plain generations alternate between the two builds, if there are two.
  GenerationStamp deliver_plain();
  void deliver(GenerationStamp stamp, const Alteration& alteration, const Manner& manner);
  // Throws if a --reload-command does not end.
  void ask_for_reload();
  // Until the delivered generation has run alone for `span`. `is_hopeless` is optional, and may end the wait early.
  Ending await_running(Clock::duration span = {}, Clock::duration extra_time = {},
                       const std::function<bool()>& is_hopeless = {});
  // Until the engine has dealt with a file that need not run, or has had its time to.
  void await_refusal(const std::function<bool()>& has_come_far_enough);
  // Until the running code has been called again, or has had its time to be.
  void await_calls();
  // Takes in what happens until the condition holds. The limit is on the engine's own time.
  Ending wait(const std::function<bool(Clock::duration own_time)>& has_come,
              const std::function<Clock::duration()>& limit);
  void idle(Clock::duration time);
  // Asks it to end, and gives it a moment to. The destructor kills what is left.
  void ask_to_end();

  bool has_ended();
  [[nodiscard]] const Attempt& attempt() const { return attempt_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }
  // No code of the module has run for longer than a frame takes.
  [[nodiscard]] bool is_stalled() const;
  // Whether the file that a delivery in place would write over is mapped.
  [[nodiscard]] bool has_mapped_the_file() const;
  bool has_lost_sightings() { return board_.has_overflowed(); }
  EngineProcesses& processes() { return processes_; }
  EngineStreams& streams() { return streams_; }
  CopyFinder& copies() { return copies_; }

 private:
  void tidy_up(const Path& folder);
  os::Command deliver_first_and_make_command();
  void pump();
  void take(Sighting sighting);
  void note_attempt(Clock::time_point time);
  void commit(int process);

  EngineSetup& setup_;
  Watching watching_;
  GenerationStamp last_stamp_ = first_stamp_of_a_run();
  std::set<GenerationStamp> plain_first_builds_;
  Attempt attempt_;
  Execution execution_;
  std::function<void(const Sighting&)> listener_;
  bool may_be_starting_ = true;  // Until its first reload. A game that is loading misses a key.
  bool was_disturbed_ = false;   // By a bad file, since the last good one ran.
  Board board_;
  ModuleFile file_;
  CopyFinder copies_;
  EngineStreams streams_;
  EngineProcesses processes_;
  EngineRequests requests_;
};

}  // namespace swapgate::harness
