// Owns builds, generations and the host process. Every request returns at once with a ticket; its one answer comes
// later from wait. Not thread-safe.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <variant>

#include "swapgate/blackboard.hpp"
#include "swapgate/os/file.hpp"

namespace swapgate {

struct BuildOptions {
  os::Path source;
  os::Path tree;  // The same one that the IDE uses.
  std::string target;
  std::string host_target;    // Optional: built too, and then the host.
  std::string preset;         // Optional.
  std::string configuration;  // For a generator with several.
  std::vector<std::string> configure_arguments;
  std::chrono::milliseconds deadline = std::chrono::minutes(10);
};

struct Sources {
  std::vector<os::Path> folders;
  std::map<os::Path, os::FileStatus> files;
};
// Every C, C++, Rust and CMake file under the source folder, outside hidden folders and build trees.
Sources survey_sources(const BuildOptions& options);

struct SupervisorOptions {
  os::Path host;  // An executable with a SWG_IDENTITY that calls Host::connect. Empty with a host target.
  std::vector<std::string> host_arguments;
  std::vector<std::string> host_environment;  // NAME=VALUE, on top of this process's own.
  os::Path store;
  std::optional<BuildOptions> build;
  PlaySettings settings;
  std::size_t checkpoint_limit_bytes = default_checkpoint_limit_bytes;
  // How long a host may make no progress. One that is being debugged has for ever.
  std::chrono::milliseconds hang_deadline = std::chrono::seconds(5);
  bool start_paused = false;
  bool keeps_timeline = false;
  int host_output = -1;  // A descriptor for its stdout and stderr; -1 inherits them.
};

using Ticket = std::uint64_t;

struct Answer {
  Ticket ticket = 0;
  Outcome outcome;
};

// A new host runs in place of one that died or hung.
struct Recovery {
  GenerationId generation = 0;
  std::uint64_t frame = 0;  // The last one kept.
  std::uint64_t lost_frames = 0;
  // Resources that were written to, or made after the newest checkpoint: the count, and up to 64 ids.
  std::uint64_t lost_resource_count = 0;
  std::vector<std::uint64_t> lost_resources;
};

// What took how long. The live host keeps its newest 2,048 spans for each thread.
struct Timings {
  std::vector<Span> supervisor;
  std::vector<Span> loader;
  std::vector<Span> frames;
};

using Event = std::variant<Answer, Notice, Recovery>;

class Supervisor {
 public:
  static Result<Supervisor> create(SupervisorOptions options);

  Supervisor(Supervisor&&) noexcept;
  Supervisor& operator=(Supervisor&&) = delete;
  // Kills whatever still runs.
  ~Supervisor();

  // Publishes a module and swaps it in, or starts play with it. Answered busy during another reload.
  Ticket reload(const os::Path& artifact);
  // A reload that is refused after `last_step`: rehearse, load, quiesce, checkpoint, stage or validate.
  Ticket dry_run(const os::Path& artifact, Step last_step);
  // The one way to reset state: a new host with a fresh instance takes over, if it starts.
  Ticket restart(const os::Path& artifact);
  // Builds in the background and reloads the result. Supersedes any earlier build.
  Ticket build();
  Ticket build_and_restart();
  void cancel_build();

  // Also cancels any steps that have yet to finish.
  Ticket pause();
  Ticket resume();
  Ticket step(std::uint64_t frames);
  // Once it is answered ok, last_checkpoint is of the present frame.
  Ticket checkpoint();
  // A request to one of the host's extensions. If it is answered ok, the cause is the reply.
  Ticket ask(std::string_view extension, std::string_view request);
  // Wins over everything under way, which is answered as cancelled.
  Ticket stop();
  // Also happens after each reload.
  Ticket collect();

  // Does the work that is due, and returns once there are events, one of `also` is readable, or the time is up.
  std::vector<Event> wait(std::chrono::milliseconds timeout, const std::vector<int>& also = {});

  // Those since the last call, if the options ask for them.
  Timings take_timings();
  [[nodiscard]] std::optional<int> host_process() const;
  [[nodiscard]] std::optional<GenerationId> active_generation() const;
  // Its published file; empty if none is active.
  [[nodiscard]] os::Path active_module() const;
  [[nodiscard]] bool is_debugged() const;
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<const Snapshot> last_checkpoint() const;

 private:
  class Machine;
  explicit Supervisor(std::unique_ptr<Machine> machine);

  std::unique_ptr<Machine> machine_;
};

}  // namespace swapgate
