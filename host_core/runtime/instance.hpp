#pragma once

#include "holdings.hpp"
#include "module_call.hpp"
#include "strays.hpp"
#include "swapgate/module.h"
#include "swapgate/os/loader.hpp"

namespace swapgate {

// One loaded image and the single instance that it may make. All calls into the module are here, each under a
// heartbeat that names its step and generation.
class Instance {
 public:
  Instance(Engine& engine, const ModuleFile& file);

  // On the loader's thread.
  Attempt<> open();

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
  void end() noexcept;

  // For an image that stays mapped: its code may call its services until the process ends, and is then denied.
  static void outlive_runtime(Module module) noexcept;

  [[nodiscard]] GenerationId generation() const { return file_.generation; }
  [[nodiscard]] const os::Path& path() const { return file_.path; }
  [[nodiscard]] const Declaration& declaration() const { return declaration_; }
  [[nodiscard]] const Reply& destroyed() const { return destroyed_; }
  Holdings& holdings() { return holdings_; }
  Strays& strays() { return strays_; }
  os::Library& library() { return library_; }

 private:
  Attempt<> restore(const Checkpoint& state);
  Attempt<> judge_staging(Step step, std::string_view call, const Reply& reply) const;

  Engine& engine_;
  ModuleFile file_;
  Holdings holdings_;  // Outlives the library, whose static destructors may call it.
  Strays strays_;
  os::Library library_;
  swg_module table_{};
  Declaration declaration_;
  void* state_ = nullptr;
  bool exists_ = false;
  Reply destroyed_;
  Instance* next_resident_ = nullptr;
};

}  // namespace swapgate
