// The lines between the harness and a subject. docs/subjects.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "swapgate/result.hpp"

namespace swapgate::harness {

inline constexpr int protocol_descriptor = 3;
inline constexpr std::size_t line_limit_bytes = 1U << 20U;

struct Answered {
  std::uint64_t tag = 0;
  std::string verdict;
  std::string step;
  std::string cause;
  bool inferred = false;  // From the witness, since the subject did not say.

  [[nodiscard]] bool ok() const { return verdict == "ok"; }
  bool operator==(const Answered&) const = default;
};

struct Noticed {
  std::string topic;
  std::string text;

  bool operator==(const Noticed&) const = default;
};

using SubjectLine = std::variant<Answered, Noticed>;

// Without its line break.
Result<SubjectLine> parse_subject_line(std::string_view line);
// With it.
std::string to_line(const SubjectLine& line);

// Gathers the bytes of a stream into lines.
class LineBuffer {
 public:
  void append(std::string_view bytes);
  std::optional<std::string> take_line();
  [[nodiscard]] bool overflowed() const { return bytes_.size() - start_ > line_limit_bytes; }

 private:
  std::string bytes_;
  std::size_t start_ = 0;
};

}  // namespace swapgate::harness
