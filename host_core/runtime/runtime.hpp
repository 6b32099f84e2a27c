// The swap itself, inside one process. It has no thread but those of its jobs.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/blackboard.hpp"
#include "runtime/module_code.hpp"
#include "swapgate/runtime.hpp"

namespace swapgate {

class Instance;
struct InstanceDeleter {
  void operator()(Instance* instance) const;
};
// Loaded code, with the host's side of its instance.
using Module = std::unique_ptr<Instance, InstanceDeleter>;

// How a start, a swap or a stop ended.
struct Handover {
  Outcome outcome;
  Module leftover;  // The retired module or the refused one, for unload.
};

struct RuntimeContext;
class Unloader;

// The life cycle of instances. Destroy it only after stop, and after every module is unloaded.
class Runtime {
 public:
  Runtime(RuntimeOptions options, Blackboard& blackboard, Loader loader);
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
  // The same, for a fresh instance that takes nothing over. None need be running.
  Handover restart(Module candidate);
  // The threads and descriptors that appear between these two, as a window's do, are not the running module's.
  void begin_engine_setup();
  void end_engine_setup();
  // After a failure the state cannot be trusted.
  Outcome frame();
  // Publishes a checkpoint on the blackboard.
  Outcome checkpoint();
  // An extension's reply, as the cause of an outcome that is ok.
  Outcome ask(std::string_view id, std::string_view request);
  // Fails if a job does not end. Then the runtime must never be destroyed.
  Handover stop();

  // From any thread, to spare the frame thread some page faults.
  void prepare_to_checkpoint() const;
  // From any thread, before ask.
  void prepare_to_ask(std::string_view id, std::string_view request) const;
  // From any thread: from now on no candidate is committed, until they are allowed again.
  void cancel_swaps();
  void allow_swaps() { cancelled_ = false; }

 private:
  Attempt<> try_start(Instance& candidate, Origin origin, std::span<const std::byte> checkpoint);
  Attempt<> try_swap(Module& candidate);
  Attempt<> try_restart(Module& candidate);
  Attempt<Checkpoint> publish_checkpoint();
  Attempt<> stage(Instance& candidate, Origin origin, const Checkpoint* state);
  void commit(Module& candidate) noexcept;
  void checkpoint_if_due();

  std::unique_ptr<RuntimeContext> context_;
  Loader loader_;
  std::unique_ptr<Unloader> unloader_;
  Module active_;
  std::uint64_t frame_ = 0;
  std::uint64_t checkpoint_frame_ = 0;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace swapgate
