#include <fmt/format.h>

#include <array>
#include <cctype>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

constexpr std::size_t size_limit = 50'000;  // A comment on GitHub may have 65,536 characters.

// As character references, which no Markdown takes for markup.
std::string inline_text(std::string_view text) {
  std::string safe;
  for (const char byte : clipped(text, 300)) {
    const bool is_plain =
        std::ispunct(static_cast<unsigned char>(byte)) == 0 || byte == '/' || byte == '-' || byte == ',';
    safe += byte == '\n' ? " " : is_plain ? std::string(1, byte) : fmt::format("&#{};", static_cast<int>(byte));
  }
  return safe;
}

// Indented, which unlike a fence no line of the text can end.
std::string block(std::string_view text) { return "    " + continued(clipped(text, 2000), "    ") + "\n"; }

std::string details_of(const CaseResult& result) {
  std::string text = result.verdict == Verdict::error || result.is_required ? block(result.reason) : "";
  for (const Finding& finding : result.findings) {
    if (finding.excuse == Excuse::none && finding.severity != Severity::note && text.size() < 6000)
      text += block(describe(finding));
  }
  if (text.empty()) return text;
  const std::string_view word = result.is_required                ? "not checked"
                                : result.verdict == Verdict::pass ? "warning"
                                                                  : name_of(result.verdict);
  return fmt::format("\n**{}** {}{}\n\n{}{}", word, inline_text(result.id),
                     result.preset.empty() ? "" : " under " + inline_text(result.preset), text,
                     result.replay.empty() ? "" : block("replay: " + result.replay));
}

}  // namespace

std::string to_markdown(const RunResults& results) {
  const char* outcome = std::array{"passed", "failed", "could not run", "not fully checked"}.at(
      static_cast<std::size_t>(exit_code(results)));
  std::string text = fmt::format(
      "<!-- swapgate -->\n### Swapgate on {}: {}\n\n| Preset | Passed | Failed | Errors | Skipped or known |\n| --- | "
      "--- | --- | --- | --- |\n",
      inline_text(results.subject), outcome);
  std::map<std::string, std::array<std::size_t, 4>> counts;
  for (const CaseResult& result : results.cases) {
    ++counts[result.preset.empty() && !results.shards.empty() ? results.shards.front().preset : result.preset].at(
        static_cast<std::size_t>(result.verdict));
  }
  for (const auto& [preset, row] : counts)
    text += fmt::format("| {} | {} |\n", inline_text(preset), fmt::join(row, " | "));
  std::size_t left_out = 0;
  for (const bool warnings : {false, true}) {
    for (const CaseResult& result : results.cases) {
      const std::string details = (result.verdict == Verdict::pass) == warnings ? details_of(result) : "";
      if (text.size() < size_limit) {
        text += details;
      } else if (!details.empty()) {
        ++left_out;
      }
    }
  }
  return left_out > 0 ? fmt::format("{}\n{} more are in the HTML report.\n", text, left_out) : text;
}

}  // namespace swapgate::reports
