// The messages between a supervisor and its host: one bounded packet each.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/live_editing/messages.hpp"

namespace swapgate::control {

inline constexpr std::size_t text_limit_bytes = message_limit_bytes;
inline constexpr std::size_t packet_limit_bytes = text_limit_bytes + 32;

enum class Kind : std::uint8_t {
  // To the host. Each is answered by `done`; a stop only by a host that outlasts its play.
  start,  // text: path. The newest checkpoint, if any, is restored.
  recover,
  rehearse,
  swap,        // step: the last one of a dry run
  checkpoint,  // step: `rehearse` if it is for a reload
  step,        // count: frames
  pause,
  resume,
  ask,  // text: an extension's id, a space, and its request. The answer's text is its reply.
  stop,
  // To the supervisor.
  done,
  notice,
  failing,  // The module reported a failure; the process is about to end, or its play has.
};

struct Message {
  Kind kind = Kind::done;
  std::uint64_t ticket = 0;
  GenerationId generation = 0;
  std::uint64_t count = 0;
  Verdict verdict = Verdict::ok;
  Step step = Step::none;
  Failure code = Failure::none;
  Topic topic = Topic::log;
  Reason reason = Reason::none;
  bool may_start_threads = false;
  bool may_create_thread_keys = false;
  std::string text;  // Cut at the limit.

  bool operator==(const Message&) const = default;
};

std::string encode(const Message& message);
Result<Message> decode(std::string_view packet);

}  // namespace swapgate::control
