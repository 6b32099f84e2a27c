#include "subjects/protocol.hpp"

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

template <class Value>
using Names = std::pair<Value, std::string_view>;

constexpr auto reply_names = std::to_array<Names<Reply>>({
    {Reply::ok, "ok"},
    {Reply::done, "done"},
    {Reply::refused, "refused"},
    {Reply::restart_required, "restart-required"},
    {Reply::host_failed, "host-failed"},
    {Reply::busy, "busy"},
    {Reply::superseded, "superseded"},
    {Reply::cancelled, "cancelled"},
});

constexpr auto topic_names = std::to_array<Names<NoticeTopic>>({
    {NoticeTopic::hello, "hello"},
    {NoticeTopic::recovered, "recovered"},
    {NoticeTopic::halted, "halted"},
    {NoticeTopic::resident, "resident"},
    {NoticeTopic::leak, "leak"},
    {NoticeTopic::misuse, "misuse"},
    {NoticeTopic::crash, "crash"},
    {NoticeTopic::waiting, "waiting"},
    {NoticeTopic::log, "log"},
});

template <class Value, std::size_t Count>
std::optional<Value> value_named(const std::array<Names<Value>, Count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name, &Names<Value>::second);
  return found != names.end() ? std::optional(found->first) : std::nullopt;
}

// The heading reads "TOPIC" or "TOPIC/REASON".
Result<SubjectLine> parse_notice(std::string_view heading, std::string_view text) {
  const std::string_view name = take_word(heading, '/');
  const auto topic = topic_named(name);
  if (!topic) return fail("'", name.substr(0, 200), "' is no topic of a notice; `log` takes any text");
  Noticed notice{.topic = *topic, .reason = std::string(heading), .text = unescape(text)};
  if (topic == NoticeTopic::recovered) {
    const Pairs claims = parse_pairs(notice.text);
    notice.resumed_frame = number_in(claims, "frame");
    notice.lost_frames = number_in(claims, "lost_frames").value_or(0);
  }
  return notice;
}

}  // namespace

std::string_view name_of(Reply reply) { return std::ranges::find(reply_names, reply, &Names<Reply>::first)->second; }

std::string_view name_of(NoticeTopic topic) {
  return std::ranges::find(topic_names, topic, &Names<NoticeTopic>::first)->second;
}

std::optional<Reply> reply_named(std::string_view name) { return value_named(reply_names, name); }

std::optional<NoticeTopic> topic_named(std::string_view name) { return value_named(topic_names, name); }

Result<SubjectLine> parse_subject_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string_view rest = line;
  const std::string_view tag = take_word(rest);
  const std::string_view word = take_word(rest);
  if (tag == "*") return parse_notice(word, rest);
  const auto number = parse_number<std::uint64_t>(tag);
  const auto reply = reply_named(word);
  if (!number || !reply) {
    return fail("'", line.substr(0, 200), "' is neither 'TAG VERDICT [STEP CAUSE]' nor '* TOPIC TEXT'");
  }
  const std::string step(take_word(rest));
  return Answered{.tag = *number, .reply = *reply, .step = step, .cause = unescape(rest)};
}

std::string to_line(const SubjectLine& line) {
  if (const auto* notice = std::get_if<Noticed>(&line)) {
    return concat("* ", name_of(notice->topic), notice->reason.empty() ? "" : "/", notice->reason, " ",
                  escape(notice->text), "\n");
  }
  const auto& answer = std::get<Answered>(line);
  return concat(answer.tag, " ", name_of(answer.reply), " ", answer.step, " ", escape(answer.cause), "\n");
}

}  // namespace swapgate::harness
