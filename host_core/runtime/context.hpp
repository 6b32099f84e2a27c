#pragma once

#include <algorithm>
#include <atomic>
#include <new>

#include "jobs.hpp"
#include "resources.hpp"
#include "runtime/runtime.hpp"
#include "support/os/mutex.hpp"

namespace swapgate {

// What all instances in one host share.
struct RuntimeContext {
  RuntimeContext(RuntimeOptions runtime_options, Blackboard& board)
      : options(std::move(runtime_options)),
        blackboard(board),
        settings(board.page().settings),
        resources(board.page()),
        jobs(board.page()) {}

  [[nodiscard]] Heartbeat& frame_heartbeat() const { return blackboard.page().heartbeats[Blackboard::frame_heartbeat]; }
  [[nodiscard]] Heartbeat& loader_heartbeat() const {
    return blackboard.page().heartbeats[Blackboard::loader_heartbeat];
  }

  [[nodiscard]] const Extension* extension(std::string_view id) const {
    const auto found = std::ranges::find(options.extensions, id, &Extension::id);
    return found != options.extensions.end() ? &*found : nullptr;
  }

  template <class... Parts>
  void notify(Topic topic, Reason reason, GenerationId generation, const Parts&... parts) const noexcept {
    try {
      if (options.on_notice) options.on_notice({topic, generation, concat(parts...), reason});
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a lost notice must not undo a swap.
    }
  }

  const RuntimeOptions options;
  Blackboard& blackboard;
  const PlaySettings settings;
  os::Mutex mutex;  // Guards the resources, and what each instance holds.
  Resources resources;
  JobPool jobs;
  std::atomic<std::uint32_t> instances_made = 0;
  std::atomic<std::size_t> active_arena_bytes = 0;
  std::atomic<std::size_t> warm_checkpoint_bytes = 0;
  std::atomic<const char*> restart_cause = nullptr;  // Set once no further swap is safe.
};

}  // namespace swapgate
