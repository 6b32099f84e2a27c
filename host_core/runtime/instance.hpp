#pragma once

#include "instance_services.hpp"
#include "leftover_watch.hpp"
#include "support/module_call.hpp"
#include "support/os/freed_memory.hpp"
#include "swapgate/module.h"

namespace swapgate {

// One generation's code, and the single instance that it may make. All calls into the module are here, each under a
// heartbeat that names its step and generation.
class Instance {
 public:
  Instance(RuntimeContext& context, const ModuleFile& file);

  // On the loader's thread.
  Attempt<> open(const Loader& load);

  // With no state it creates a fresh instance. The state is in the module's own schema.
  Attempt<> stage(Origin origin, const Checkpoint* state);
  Attempt<> validate();
  Attempt<> frame(std::uint64_t number);
  Attempt<> quiesce();
  void resume() noexcept;
  Attempt<Checkpoint> save(std::span<std::byte> buffer, std::uint64_t frame);
  // Refuses a dry run that was to end here.
  [[nodiscard]] Attempt<> go_past(Step step) const;
  // Destroys the instance, if there is one, and takes back what it held. A second call does nothing.
  void end(bool has_successor = false) noexcept;
  // On the loader's thread: gives the allocator what `end` has deleted.
  void free_postponed() noexcept { postponed_frees_.free_all(); }
  // Says what became of the state that it was staged with. It is for after the commit.
  void report_state() const noexcept;

  // For an image that stays mapped: its code may call its services until the process ends, and is then denied.
  static void outlive_runtime(Module module) noexcept;

  [[nodiscard]] GenerationId generation() const { return file_.generation; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Declaration& declaration() const { return declaration_; }
  [[nodiscard]] const CallResult& destroyed() const { return destroyed_; }
  InstanceServices& services() { return services_; }
  LeftoverWatch& leftovers() { return leftovers_; }
  // Null until it is open.
  ModuleCode* code() { return code_.get(); }

 private:
  Result<> read_shape();
  Attempt<> restore(const Checkpoint& state);
  Attempt<> judge_value(const Checkpoint& state, CheckpointReader& reader);
  void report_stale(const std::vector<std::string>& places, const char* what) const noexcept;
  Attempt<> judge_staging(Step step, std::string_view call, const CallResult& reply) const;

  RuntimeContext& context_;
  ModuleFile file_;
  std::string path_;           // As text, which an unload has no memory to make.
  InstanceServices services_;  // Outlives the code, whose static destructors may call it.
  LeftoverWatch leftovers_;
  std::unique_ptr<ModuleCode> code_;
  os::PostponedFrees postponed_frees_;
  swg_module table_{};
  Declaration declaration_;
  std::vector<std::string> changes_;  // These three are of its restore.
  std::vector<std::string> stale_pointers_;
  std::vector<std::string> unset_pointers_;
  std::vector<std::string> stale_references_;  // Of its last save.
  void* state_ = nullptr;
  bool exists_ = false;
  CallResult destroyed_;
  Instance* next_resident_ = nullptr;
};

}  // namespace swapgate
