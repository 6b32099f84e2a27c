// The swap itself, inside one process. Most engines use it through Host.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "swapgate/blackboard.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate {

enum class Phase : std::uint8_t { staging, active, retiring, retired };

struct Caller {
  std::uint32_t instance = 0;
  GenerationId generation = 0;
  Phase phase = Phase::staging;
  Origin origin = Origin::fresh;
};

// Who is calling an extension's function, given its first argument.
Caller caller_of(void* host);
// That extension's context. Null once the calling instance has ended.
void* context_of(void* host, std::string_view extension);
// Lets `swapgate check` compare an extension's calls: the text is its name and its arguments, without handles or
// addresses. Make the text only if a journal is kept.
bool keeps_journal(void* host);
void note_call(void* host, std::string_view text);

// A table of an engine's own services.
struct Extension {
  std::string id;
  const void* table = nullptr;
  std::uint32_t size = 0;
  // True promises that its functions look at caller_of, hold back what a staging instance asks for, and work in a
  // headless rehearsal and after a recovery. Otherwise no staging instance gets the table.
  bool has_staging_rule = false;
  // On the frame thread; neither may throw. A discarded candidate gets only the second.
  std::function<void(const Caller&)> on_commit;
  std::function<void(const Caller&)> on_retire;
  bool notes_calls = false;  // True promises that each of its functions that has an effect calls note_call.
  // Serves Supervisor::ask. The first is optional and runs in the background; the second then runs between frames.
  std::function<void(std::string_view request)> prepare_reply;
  std::function<Result<std::string>(std::string_view request)> reply;
  bool replies_without_jobs = false;  // True if `reply` touches the instance's memory.
  void* context = nullptr;            // For its functions, through context_of.
};

struct RuntimeOptions {
  std::vector<Extension> extensions;
  double frame_seconds = 1.0 / 60;
  std::function<void(const Notice&)> on_notice;  // From any thread.
};

struct ModuleFile {
  os::Path path;  // A verified private copy that was never loaded before.
  GenerationId generation = 0;
  // False only if its imports show that it cannot; that spares the frame thread a census.
  bool may_start_threads = true;
  bool may_create_thread_keys = true;
  Step last_step = Step::none;  // Of a dry run, which is refused after it.
};

// A loaded image with the host's side of its instance.
class Instance;
struct InstanceDeleter {
  void operator()(Instance* instance) const;
};
using Module = std::unique_ptr<Instance, InstanceDeleter>;

struct Handover {
  Outcome outcome;
  Module leftover;  // The retired module or the refused one, for unload.
};

struct Engine;
class Unloader;

// Destroy it only after stop, and after every module is unloaded.
class Runtime {
 public:
  Runtime(RuntimeOptions options, Blackboard& blackboard);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // On one thread at a time, best not the frame thread.
  Attempt<Module> load(const ModuleFile& file);
  void unload(Module module);

  // The rest is for the frame thread, between frames.

  // Makes the first instance, from a checkpoint unless that is empty. A rehearsal also tries a checkpoint of the
  // staged instance, and never commits it.
  Handover start(Module candidate, Origin origin, std::span<const std::byte> checkpoint);
  // Unless the outcome is ok, the running instance is exactly as it was.
  Handover swap(Module candidate);
  // The threads and descriptors that appear between these two, as a window's do, are not the running module's.
  void begin_engine_setup();
  void end_engine_setup();
  // After a failure the state cannot be trusted.
  Outcome frame();
  // Publishes a checkpoint on the blackboard.
  Outcome checkpoint();
  // An extension's reply, as the cause of an outcome that is ok.
  Outcome ask(std::string_view id, std::string_view request);
  // Fails if a job does not end. Then the process can only exit, without destroying the runtime.
  Handover stop();

  // From any thread, to spare the frame thread some page faults.
  void prepare_to_checkpoint() const;
  // From any thread, before ask.
  void prepare_to_ask(std::string_view id, std::string_view request) const;
  // From any thread: from now on no candidate is committed.
  void cancel_swaps();

 private:
  Attempt<> try_start(Instance& candidate, Origin origin, std::span<const std::byte> checkpoint);
  Attempt<> try_swap(Module& candidate);
  Attempt<Checkpoint> publish_checkpoint();
  Attempt<> stage(Instance& candidate, Origin origin, const Checkpoint* state);
  void commit(Module& candidate) noexcept;
  void checkpoint_if_due();

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Unloader> unloader_;
  Module active_;
  std::uint64_t frame_ = 0;
  std::uint64_t checkpoint_frame_ = 0;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace swapgate
