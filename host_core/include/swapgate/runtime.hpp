// How an engine gives its own services to a module. A Host and a ShippedGame both take them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "swapgate/outcome.hpp"

namespace swapgate {

// Where an instance is in its life. It is staging until its commit, and may be thrown away before that.
enum class Phase : std::uint8_t { staging, active, retiring, retired };

// Why an instance was made.
enum class Origin : std::uint8_t { fresh, swap, rehearsal, recovery };

// The instance that calls a service.
struct Caller {
  std::uint32_t instance = 0;  // Unique within the process.
  GenerationId generation = 0;
  Phase phase = Phase::staging;
  Origin origin = Origin::fresh;
};

// These four are for an extension's functions, on whichever thread the module calls them. `host` is the first argument
// that such a function got.

Caller caller_of(void* host);

// That extension's `context`, which the engine owns. Null once the calling instance has ended.
void* context_of(void* host, std::string_view extension);

// Whether note_call has any effect now, so that its text need not be made otherwise.
bool keeps_journal(void* host);

// Lets `swapgate check` compare an extension's calls. The text is the function's name and its arguments, without
// handles or addresses. It is copied.
void note_call(void* host, std::string_view text);

namespace detail {

void record_in_place(void* host, std::string_view name, void* reply, std::size_t size);

}  // namespace detail

// These two let `swapgate play --record` keep what an engine's services tell a game, and `swapgate check --session`
// tell it the same again. They too are for an extension's functions, on any thread. In any other run they change
// nothing.

// Returns `reply`, or in a check the reply that was recorded under that name at the same point of the same frame.
std::string recorded_bytes(void* host, std::string_view name, std::string reply);

// The same for a plain value, which must hold no pointer and no handle.
template <class Reply>
Reply recorded(void* host, std::string_view name, Reply reply) {
  static_assert(std::is_trivially_copyable_v<Reply> && !std::is_pointer_v<Reply>, "a reply is recorded as its bytes");
  detail::record_in_place(host, name, &reply, sizeof reply);
  return reply;
}

// A table of an engine's own services.
struct Extension {
  std::string id;
  const void* table = nullptr;  // The engine owns it. It must outlive the host.
  std::uint32_t size = 0;

  // True promises that its functions look at caller_of, hold back what a staging instance asks for, and work in a
  // headless rehearsal and after a recovery. Otherwise no staging instance gets the table.
  bool has_staging_rule = false;

  // On the frame thread; neither may throw. A discarded candidate gets only the second.
  std::function<void(const Caller&)> on_commit;
  std::function<void(const Caller&)> on_retire;

  bool notes_calls = false;  // True promises that each of its functions that has an effect calls note_call.

  // These serve Supervisor::ask. The first is optional and runs in the background. The second then runs on the frame
  // thread, between frames.
  std::function<void(std::string_view request)> prepare_reply;
  std::function<Result<std::string>(std::string_view request)> reply;
  bool replies_without_jobs = false;  // True if `reply` touches the instance's memory.

  void* context = nullptr;  // For its functions, through context_of.
};

// What a module's instances get from their engine.
struct RuntimeOptions {
  std::vector<Extension> extensions;
  double frame_seconds = 1.0 / 60;
  std::function<void(const Notice&)> on_notice;  // Called from any thread.
};

// How often a host takes checkpoints, and how much it puts up with.
struct PlaySettings {
  std::uint32_t play = 1;                          // Marks this host's handles.
  std::uint32_t checkpoint_interval_frames = 600;  // 0: only at swaps.
  std::uint32_t drain_deadline_ms = 1000;          // How long a checkpoint waits for jobs.
  std::uint32_t resident_image_cap = 8;            // Then further swaps need a restart.
  std::uint32_t keeps_journal = 0;  // Not 0: there are notices under Topic::journal, at a cost to each call.
};

}  // namespace swapgate
