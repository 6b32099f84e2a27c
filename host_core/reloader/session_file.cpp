#include "reloader/session_file.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace swapgate {
namespace {

constexpr std::string_view session_heading = "swapgate-session 1";
constexpr std::size_t session_limit_bytes = std::size_t{1} << 30U;

std::string_view take_session_line(std::string_view& text) {
  std::string_view line = take_word(text, '\n');
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

std::optional<std::string> bytes_of_hex(std::string_view hex) {
  if (hex == "-") return "";
  if (hex.empty() || hex.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    const auto byte = parse_number<std::uint8_t>(hex.substr(0, 2), 16);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

Result<> add_session_line(Recording& recording, std::string_view line) {
  const std::string_view word = take_word(line);
  if (word == "frame") {
    const auto frame = parse_number<std::uint64_t>(line);
    if (!frame || *frame > recording.frames + 1)
      return fail("expected the number of a frame, up to ", recording.frames + 1);
    recording.frames = *frame;
    for (auto& [name, replies] : recording.replies) {
      while (!replies.empty() && replies.back().frame >= *frame) replies.pop_back();
    }
    return {};
  }
  auto bytes = bytes_of_hex(take_word(line));
  if (word != "reply" || !bytes || line.empty()) return fail("expected `frame NUMBER` or `reply HEX NAME`");
  recording.replies[std::string(line)].push_back({recording.frames, std::move(*bytes)});
  return {};
}

}  // namespace

std::size_t Recording::count_replies(std::uint64_t last_frame) const {
  std::size_t count = 0;
  for (const auto& [name, each] : replies)
    count += static_cast<std::size_t>(std::ranges::upper_bound(each, last_frame, {}, &Reply::frame) - each.begin());
  return count;
}

Result<Recording> read_recording(const os::Path& file) {
  auto bytes = os::read_file(file, session_limit_bytes);
  if (!bytes) return pass_on(bytes);
  std::string_view text = *bytes;
  if (take_session_line(text) != session_heading) {
    return fail(Failure::bad_document, os::text_of(file), ":1: expected `", session_heading,
                "`, as `swapgate play --record` writes it");
  }
  Recording recording;
  for (std::size_t number = 2; !text.empty(); ++number) {
    const std::string_view line = take_session_line(text);
    if (line.empty()) continue;
    if (const auto added = add_session_line(recording, line); !added)
      return fail(Failure::bad_document, os::text_of(file), ":", number, ": ", added.error().message);
  }
  return recording;
}

Result<std::string> begin_recording(const os::Path& file) {
  if (const auto status = os::status_of(file); status && (!status->is_file || status->size > 0)) {
    const std::string earlier = status->is_file ? os::read_file(file, session_limit_bytes).value_or("") : "";
    std::string_view text = earlier;
    if (take_session_line(text) != session_heading)
      return fail(Failure::invalid_request, os::text_of(file), " exists and is no session, so it is not replaced");
  }
  return os::replace_file(file, concat(session_heading, "\n")).map([&] {
    return concat(record_variable, "=", os::text_of(std::filesystem::absolute(file)));
  });
}

std::string frame_line(std::uint64_t frame) { return concat("frame ", frame, "\n"); }

std::string recorded_name(std::string_view name) {
  std::string word(name.empty() ? "_" : name);
  std::ranges::replace_if(word, [](unsigned char letter) { return letter <= ' '; }, '_');
  return word;
}

std::string reply_line(std::string_view name, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string line = bytes.empty() ? "reply -" : "reply ";
  for (const char each : bytes) {
    const auto byte = static_cast<unsigned char>(each);
    line += digits[byte / 16];
    line += digits[byte % 16];
  }
  return concat(line, " ", recorded_name(name), "\n");
}

}  // namespace swapgate
