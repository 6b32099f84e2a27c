// Owns builds, generations and the host process, for an editor of your own.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "swapgate/runtime.hpp"

namespace swapgate {

using Path = std::filesystem::path;

// Something of the caller's that a wait should watch too: a descriptor on POSIX. The caller keeps it.
enum class Waitable : std::intptr_t {};

// How a project builds its module: by a CMake target, or by a command.
struct BuildOptions {
  Path source;
  Path tree;                  // The same one that the IDE uses.
  std::string target;         // Empty if the project is not CMake's.
  std::string host_target;    // Optional: built too, and then the host.
  std::string preset;         // Optional.
  std::string configuration;  // Optional, such as "Release".
  std::vector<std::string> configure_arguments;
  std::chrono::milliseconds deadline = std::chrono::minutes(10);

  // In place of a target: the module's file, and the command that makes it in the source folder. With no command,
  // somebody else builds the file.
  Path artifact;
  std::vector<std::string> command;

  std::vector<Path> other_sources;  // Folders and files that the build reads, besides the source folder.
};

struct SupervisorOptions {
  Path host;  // An executable with a SWG_IDENTITY that calls Host::connect. Empty with a host target.
  std::vector<std::string> host_arguments;
  std::vector<std::string> host_environment;  // NAME=VALUE, on top of this process's own.
  Path store;                                 // A folder for the published modules. Supervisors may share one.
  std::optional<BuildOptions> build;
  PlaySettings settings;
  std::size_t checkpoint_limit_bytes = std::size_t{256} << 20U;
  // How long a host may make no progress. One that is being debugged has for ever.
  std::chrono::milliseconds hang_deadline = std::chrono::seconds(30);
  bool start_paused = false;
  bool keeps_timeline = false;  // For take_timings.
  Path host_log;     // The hosts' output is appended to it. If it is empty, they write where this process does.
  Path host_stdout;  // Optional: gets their stdout, in place of the log.
  // During a play one more host waits inside Host::connect, for the next rehearsal. Otherwise each reload starts its
  // own.
  bool keeps_spare_host = true;
};

// Names a request. Its one answer has the same.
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

using Event = std::variant<Answer, Notice, Recovery>;

// A checkpoint's bytes, as a generation saved them after a frame.
struct Snapshot {
  std::vector<std::byte> bytes;
  std::uint64_t frame = 0;
  GenerationId author = 0;
};

// When a step began and ended, on std::chrono::steady_clock. On the frame thread, a span of Step::none is all that the
// host does at one frame boundary, and one of Step::commit is all of a periodic checkpoint.
struct Span {
  Step step = Step::none;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

// What took how long. The live host keeps its newest 2,048 spans for each thread. While half of those are yet to be
// taken, it leaves out each frame but the first after a request.
struct Timings {
  std::vector<Span> supervisor;
  std::vector<Span> loader;
  std::vector<Span> frames;
};

// Every request returns at once with a ticket, and its answer comes later from wait. A supervisor has no thread of its
// own: it works inside wait. One thread at a time may use it.
class Supervisor {
 public:
  // Opens the store, and starts nothing yet.
  static Result<Supervisor> create(SupervisorOptions options);
  Supervisor(Supervisor&&) noexcept;
  Supervisor& operator=(Supervisor&&) = delete;
  // Kills whatever still runs.
  ~Supervisor();

  // Publishes a copy of a module and swaps it in, or starts play with it. The caller may change the file as soon as
  // this returns. It is answered busy during another reload. If the host or one of the module's own libraries was built
  // again, the state goes on in a new host.
  Ticket reload(const Path& artifact);
  // A reload that is refused after `last_step`: rehearse, load, quiesce, checkpoint, stage or validate.
  Ticket dry_run(const Path& artifact, Step last_step);
  // The one way to reset state: a new host with a fresh instance takes over, if it starts.
  Ticket restart(const Path& artifact);
  // Builds in the background and reloads the result. It supersedes any earlier build.
  Ticket build();
  Ticket build_and_restart();
  // Ends the build's processes. Its ticket is answered as cancelled.
  void cancel_build();

  // Also cancels any steps that have yet to finish.
  Ticket pause();
  Ticket resume();
  // Runs that many frames, paused or not.
  Ticket step(std::uint64_t frames);
  // Once it is answered ok, last_checkpoint is of the present frame.
  Ticket checkpoint();
  // A request to one of the host's extensions. If it is answered ok, the cause is the reply.
  Ticket ask(std::string_view extension, std::string_view request);
  // Ends the host. It wins over everything under way, which is answered as cancelled.
  Ticket stop();
  // Removes the published modules that nobody has leased. That also happens after each reload.
  Ticket collect();

  // Does the work that is due, and returns once there are events, one of `also` is readable, or the time is up.
  std::vector<Event> wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also = {});

  // Those since the last call, if the options ask for them.
  Timings take_timings();
  // The id to give a debugger. It changes with each restart and recovery.
  [[nodiscard]] std::optional<int> host_process() const;
  [[nodiscard]] std::optional<GenerationId> active_generation() const;
  // Its published file; empty if none is active. It may be collected once another generation runs.
  [[nodiscard]] Path active_module() const;
  [[nodiscard]] bool is_debugged() const;
  // Null if there is none. It never changes, and may be kept.
  [[nodiscard]] std::shared_ptr<const Snapshot> last_checkpoint() const;

 private:
  class Dispatcher;
  explicit Supervisor(std::unique_ptr<Dispatcher> dispatcher);

  std::unique_ptr<Dispatcher> dispatcher_;
};

// Keeps a generation's files in the store while the result lives, as a debugger or a profiler needs. Any thread of
// any process may take one, with or without a supervisor. It fails if the generation is gone.
Result<std::shared_ptr<const void>> lease_generation(const Path& store, GenerationId generation);

}  // namespace swapgate
