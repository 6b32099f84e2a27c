// How a request ended, and what a host has to say besides.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "swapgate/result.hpp"

namespace swapgate {

using GenerationId = std::uint64_t;

enum class Verdict : std::uint8_t {
  ok,
  refused,           // The running instance is exactly as it was.
  restart_required,  // Likewise, and trying again will not help.
  host_failed,       // The host died or hung.
  busy,
  superseded,
  cancelled,
};

enum class Step : std::uint8_t {
  none,
  build,
  verify,
  rehearse,
  load,
  quiesce,
  checkpoint,
  migrate,
  stage,
  validate,
  commit,
  retire,
  unload,
  frame,
  callback,
  job,
  edit,  // Of properties, documents or assets.
};

struct Outcome {
  Verdict verdict = Verdict::ok;
  Step step = Step::none;
  std::string cause;

  [[nodiscard]] bool ok() const { return verdict == Verdict::ok; }
};

// A value, or the outcome that says why there is none.
template <class T = void>
using Attempt = tl::expected<T, Outcome>;

template <class... Parts>
tl::unexpected<Outcome> refuse(Step step, const Parts&... cause) {
  return tl::unexpected(Outcome{Verdict::refused, step, concat(cause...)});
}

template <class... Parts>
tl::unexpected<Outcome> require_restart(Step step, const Parts&... cause) {
  return tl::unexpected(Outcome{Verdict::restart_required, step, concat(cause...)});
}

inline Outcome end_of_dry_run(Step step) { return {Verdict::refused, step, "the dry run ends here"}; }

enum class Topic : std::uint8_t {
  log,
  leak,      // An instance left something behind.
  resident,  // A retired image stays mapped.
  misuse,    // A module broke the contract in a way that the host survived.
  waiting,   // A build waits for the tree's lock.
  crash,
  quit,     // The engine left its frame loop by itself. Play is over, as after a stop.
  halted,   // No generation is left to recover with.
  journal,  // For a tool. Its reason says what the text holds.
  command,  // From the game's window to its editor.
  status,   // From an editor: what it is doing, or how that ended.
};

// Why a notice was given, for a program. The text is for people, unless its form is given here.
enum class Reason : std::uint8_t {
  none,
  // Of a resident image.
  destroy_failed,
  threads_uncounted,
  thread_running,
  key_in_use,
  signal_handler,
  kept_by_loader,
  // Of a leak.
  descriptor_open,
  not_given_back,  // In the journal too, as "OFFSET WHAT": where in the image it was got.
  // Of a misuse, which may also be a failed destroy.
  late_call,
  foreign_block,
  bad_checkpoint,
  // Of the journal.
  frame_call,  // A call with an effect, by an active instance.
  job_call,
  migration,          // "TYPE FIELD"
  unnoted_extension,  // The id of an extension that does not note its calls.
};

struct Notice {
  Topic topic = Topic::log;
  GenerationId generation = 0;
  std::string text;
  Reason reason = Reason::none;
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Step step);
std::string_view name_of(Topic topic);
std::string_view name_of(Reason reason);
// What keeps an image mapped, in words. Empty for any other reason.
std::string_view explain_residence(Reason reason);

}  // namespace swapgate
