// How a call or a request ended, and what a host has to say besides. Nothing in Swapgate's API throws but for want of
// memory. These are plain values, and the functions may be called from any thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

namespace swapgate {

// What went wrong, for a program. The text beside it is for people, and may be reworded in any release.
enum class Failure : std::uint8_t {
  none,
  other,  // An engine's own, as from an extension's reply.

  // Of the machine.
  system,  // The operating system refused a call.
  not_found,
  out_of_memory,
  over_limit,
  damaged,  // A checkpoint, a message or a published file is not what was written.

  // Of a request.
  invalid_request,
  nothing_running,
  busy,
  called_off,  // By a stop, a cancellation or a newer request.
  dry_run_ended,

  // Of a module's file.
  not_a_library,
  file_changing,
  wrong_identity,  // Its ABI, its SDK or its sanitizer is not the host's.
  missing_entry,
  cannot_unload,
  banned,  // The same bytes took a host down before.

  // Of a module's code.
  bad_table,
  module_failed,  // One of its calls returned an error.
  denied_while_staging,
  job_runs_on,
  host_died,
  host_spoilt,  // An earlier generation has left it unfit for another swap.
  host_rebuilt,

  // Of its state.
  bad_schema,
  bad_state,  // What was saved does not fit the schema.
  state_unread,
  needs_migration,
  migration_failed,

  // Of a project.
  build_failed,
  bad_document,
  bad_image,
  bad_value,
  conflict,  // A property or a file has changed since it was read.
  unsaved_draft,

  // Of its state, too.
  cannot_cross,      // A member can be neither carried nor left out.
  needs_debug_info,  // Only debug info shows the members or enumerators of a type.
  pointer_lost,      // It pointed outside the state, and was not set again.
};

struct Error {
  std::string message;
  Failure code = Failure::other;
};

// A value, or the error that says why there is none.
template <class T = void>
using Result = tl::expected<T, Error>;

// Joins text and numbers. The runtime links only the standard library, and GCC 12 has no std::format.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

// A failed Result, whose message is the parts joined. Inlined, it draws a false -Warray-bounds from GCC 12.
template <class... Parts>
[[gnu::noinline]] tl::unexpected<Error> fail(Failure code, const Parts&... parts) {
  return tl::unexpected(Error{concat(parts...), code});
}

template <class... Parts>
tl::unexpected<Error> fail(std::string_view text, const Parts&... parts) {
  return fail(Failure::other, text, parts...);
}

// Moves the error out of a failed result, to return it as one of another type.
template <class T, class E>
tl::unexpected<E> pass_on(tl::expected<T, E>& failed) {
  return tl::unexpected(std::move(failed.error()));
}

// Numbers the published modules of a store. It starts at 1, and none is used twice.
using GenerationId = std::uint64_t;

// How a request ended.
enum class Verdict : std::uint8_t {
  ok,
  refused,           // The running instance is exactly as it was.
  restart_required,  // Likewise, and trying again will not help.
  host_failed,       // The host died or hung.
  busy,
  superseded,
  cancelled,
};

// What a host or its supervisor was doing.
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

// The answer to a request. One that is ok may carry a reply as its cause.
struct Outcome {
  Verdict verdict = Verdict::ok;
  Step step = Step::none;
  std::string cause;
  Failure code = Failure::none;

  [[nodiscard]] bool ok() const { return verdict == Verdict::ok; }
};

// What a notice is about.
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
  // Of the log.
  state_changed,    // "WHAT NAME", and perhaps ": HOW". WHAT is added, dropped, converted, renamed and so on.
  stale_reference,  // A pointer, a reference or a handle came back null.
  state_stuck,      // The running generation's state cannot be saved.
  host_replaced,    // The state goes on in a new host.
};

// Something that nobody asked for.
struct Notice {
  Topic topic = Topic::log;
  GenerationId generation = 0;  // 0 if it is about none.
  std::string text;
  Reason reason = Reason::none;
};

// Such as "restart-required". It is empty for a value that is no enumerator. The text is never freed.
std::string_view name_of(Failure code);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Step step);
std::string_view name_of(Topic topic);
std::string_view name_of(Reason reason);

}  // namespace swapgate
