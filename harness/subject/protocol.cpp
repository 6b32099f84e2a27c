#include "subject/protocol.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

std::string escape(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\n", "\\n"), "\r", "\\r");
}

// A backslash that starts no escape stands for itself, so a subject need not escape at all.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const bool can_escape = text[index] == '\\' && index + 1 < text.size();
    const std::size_t escape = can_escape ? std::string_view("\\nr").find(text[index + 1]) : std::string_view::npos;
    plain += escape == std::string_view::npos ? text[index] : "\\\n\r"[escape];
    if (escape != std::string_view::npos) ++index;
  }
  return plain;
}

}  // namespace

Result<SubjectLine> parse_subject_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string_view rest = line;
  const std::string_view tag = take_word(rest);
  const std::string word(take_word(rest));
  if (tag == "*" && !word.empty()) return Noticed{word, unescape(rest)};
  constexpr std::array verdicts{"ok",          "done", "refused",    "restart-required",
                                "host-failed", "busy", "superseded", "cancelled"};
  const auto number = parse_number<std::uint64_t>(tag);
  if (!number || std::ranges::count(verdicts, word) == 0) {
    return fail("'", line.substr(0, 200), "' is neither 'TAG VERDICT [STEP CAUSE]' nor '* TOPIC TEXT'");
  }
  const std::string step(take_word(rest));
  return Answered{*number, word, step, unescape(rest)};
}

std::string to_line(const SubjectLine& line) {
  if (const auto* notice = std::get_if<Noticed>(&line))
    return concat("* ", notice->topic, " ", escape(notice->text), "\n");
  const auto& answer = std::get<Answered>(line);
  return concat(answer.tag, " ", answer.verdict, " ", answer.step, " ", escape(answer.cause), "\n");
}

void LineBuffer::append(std::string_view bytes) {
  bytes_.erase(0, std::exchange(start_, 0));
  bytes_ += bytes;
}

std::optional<std::string> LineBuffer::take_line() {
  const std::size_t end = bytes_.find('\n', start_);
  if (end == std::string::npos) return std::nullopt;
  const std::size_t start = std::exchange(start_, end + 1);
  return bytes_.substr(start, end - start);
}

}  // namespace swapgate::harness
