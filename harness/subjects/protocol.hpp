// The lines between the harness and a subject. docs/subjects.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "swapgate/outcome.hpp"

namespace swapgate::harness {

inline constexpr std::size_t line_limit_bytes = 1U << 20U;
// The step of the answer to `settle` if no build had started.
inline constexpr std::string_view nothing_built_step = "watch";

// The verdict of an answer.
enum class Reply : std::uint8_t { ok, done, refused, restart_required, host_failed, busy, superseded, cancelled };

enum class NoticeTopic : std::uint8_t { hello, recovered, halted, resident, leak, misuse, crash, waiting, log };

std::string_view name_of(Reply reply);
std::string_view name_of(NoticeTopic topic);
std::optional<Reply> reply_named(std::string_view name);
std::optional<NoticeTopic> topic_named(std::string_view name);

// A subject's one answer to a request.
struct Answered {
  std::uint64_t tag = 0;
  Reply reply = Reply::ok;
  std::string step;
  std::string cause;

  // Whether it says that play is as it was.
  [[nodiscard]] bool is_refusal() const { return reply == Reply::refused || reply == Reply::restart_required; }
  bool operator==(const Answered&) const = default;
};

// What a subject says unasked.
struct Noticed {
  NoticeTopic topic = NoticeTopic::log;
  std::string reason;  // A code; it may be empty.
  std::string text;
  // What the text of a recovery claims.
  std::optional<std::uint64_t> resumed_frame;
  std::uint64_t lost_frames = 0;

  bool operator==(const Noticed&) const = default;
};

using SubjectLine = std::variant<Answered, Noticed>;

// Without its line break.
Result<SubjectLine> parse_subject_line(std::string_view line);
// With it.
std::string to_line(const SubjectLine& line);

}  // namespace swapgate::harness
