// A runtime with a module whose every call a test can script. The game counts frames in its state and in a resource.
#pragma once

#include <functional>
#include <mutex>

#include "runtime/runtime.hpp"
#include "scratch.hpp"
#include "swapgate/module.h"

namespace swapgate::testing {

struct PuppetGame {
  const swg_services* services;
  GenerationId generation;
  std::int64_t count;
  swg_handle resource;
  bool quiesced;
};

enum class Call : std::uint8_t { entry, stage, validate, frame, quiesce, save, destroy };

// Scripts.
inline auto failing(Call wanted, swg_status status = SWG_FAILED) {
  return [=](Call call, PuppetGame*) { return call == wanted ? status : SWG_OK; };
}

// Runs `action` inside each such call.
template <class Action>
auto during(Call wanted, Action action) {
  return [=](Call call, PuppetGame* game) {
    if (call == wanted) action(*game);
    return SWG_OK;
  };
}

// Gives the puppet as code that is linked in, which needs no file.
Loader linked_puppet();

class PuppetRuntime {
 public:
  static constexpr std::uint64_t resource_id = 7;

  explicit PuppetRuntime(PlaySettings settings = {}, std::vector<Extension> extensions = {},
                         Loader loader = native_loader());
  PuppetRuntime(const PuppetRuntime&) = delete;
  PuppetRuntime& operator=(const PuppetRuntime&) = delete;
  ~PuppetRuntime();

  // A private copy of the puppet.
  ModuleFile next_file();
  Outcome start(Origin origin = Origin::fresh, std::span<const std::byte> checkpoint = {});
  Outcome start(const ModuleFile& file, Origin origin, std::span<const std::byte> checkpoint);
  Outcome swap() { return swap(next_file()); }
  Outcome swap(const ModuleFile& file);
  Outcome stop();

  [[nodiscard]] std::string notices() const;
  [[nodiscard]] Snapshot newest_checkpoint() const { return blackboard.copy_newest().value(); }

  // Runs inside each call; anything but SWG_OK fails it. At the entry there is no game.
  std::function<swg_status(Call, PuppetGame*)> script;
  std::function<void(swg_module&)> edit_table;
  std::uint32_t version = 1;               // Version 2 has a migration that keeps the count.
  const swg_reader* reader = nullptr;      // During a restore.
  const swg_writer* writer = nullptr;      // During a save.
  void (*function_inside)(int) = nullptr;  // In the newest image.
  PuppetGame* running = nullptr;           // Ran the last frame, unless it has been destroyed.
  int instances_alive = 0;
  bool resource_went_wrong = false;  // Or a frame ran while quiesced.

  Blackboard blackboard;
  Runtime runtime;

 private:
  Outcome finish(Handover handover);

  Scratch scratch_;
  GenerationId last_generation_ = 0;
  mutable std::mutex mutex_;
  std::string notices_;
};

}  // namespace swapgate::testing
