#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

constexpr std::size_t size_limit = 50'000;  // A comment on GitHub may have 65,536 characters.

// As character references, which no Markdown takes for markup.
std::string inline_text(std::string_view text, std::size_t limit = 300) {
  std::string safe;
  for (const char byte : clipped(text, limit)) {
    const bool is_plain = std::ispunct(static_cast<unsigned char>(byte)) == 0 ||
                          std::string_view("/-,;'").find(byte) != std::string_view::npos;
    if (byte == '\n') {
      safe += ' ';
    } else if (is_plain) {
      safe += byte;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return safe;
}

// Indented, which unlike a fence no line of the text can end.
std::string block(std::string_view text) { return "    " + continued(clipped(text, 2000), "    ") + "\n"; }

std::string heading_of(std::string_view word, const std::string& id, const std::string& preset) {
  return fmt::format("\n**{}** {}{}\n\n", word, inline_text(id), preset.empty() ? "" : " under " + inline_text(preset));
}

std::string cause_section(const RankedCause& cause, std::size_t rank) {
  return fmt::format("\n**{}. {}** {}\n\n{}\n{}\n", rank, inline_text(cause.summary), inline_text(cause.extent()),
                     block(cause.example.id + ": " + cause.message +
                           (cause.example.replay.empty() ? "" : "\nreplay: " + cause.example.replay)),
                     inline_text(cause.cure));
}

// Findings that share no cause each name a place of their own, so all are shown.
std::string own_findings_of(const CaseResult& result) {
  std::string text;
  for (const Finding& finding : result.findings) {
    const bool counts = finding.excuse == Excuse::none && finding.severity != Severity::note;
    if (counts && finding.cause.empty() && text.size() < 6000) text += block(describe(finding));
  }
  if (text.empty()) return text;
  return heading_of(result.verdict == Verdict::pass ? "warning" : "fail", result.id, result.preset) + text;
}

// Adds sections while the text is within its limit, and returns how many it has left out.
std::size_t add_sections(std::string& text, const Report& report) {
  std::size_t left_out = 0;
  const auto add = [&](const std::string& section) {
    if (text.size() < size_limit) {
      text += section;
    } else if (!section.empty()) {
      ++left_out;
    }
  };
  for (const Trouble& trouble : report.troubles)
    add(heading_of(trouble.heading(), trouble.example.id, trouble.example.preset) + block(trouble.reason));
  std::size_t rank = 0;
  for (const RankedCause& cause : report.causes) {
    if (!cause.is_excused && cause.is_diagnosed) add(cause_section(cause, ++rank));
  }
  for (const bool warnings : {false, true}) {
    report.cases.for_each([&](const CaseResult& result) {
      if ((result.verdict == Verdict::pass) == warnings) add(own_findings_of(result));
    });
  }
  return left_out;
}

std::string list_of(const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines) text += "- " + inline_text(line, 1000) + "\n";
  return text;
}

}  // namespace

// For a pull request.
void write_markdown(std::ostream& out, const Report& report, const Surroundings&) {
  const char* outcome = std::array{"passed", "failed", "could not run", "not fully checked"}.at(
      static_cast<std::size_t>(report.exit_code));
  std::string text =
      fmt::format("<!-- swapgate -->\n### Swapgate on {}: {}\n\n", inline_text(report.head.subject), outcome);
  text += "| Preset | Passed | Failed | Errors | Skipped or known |\n| --- | --- | --- | --- | --- |\n";
  const std::string only_preset = report.head.shards.empty() ? "" : report.head.shards.front().preset;
  std::map<std::string, std::array<std::size_t, 4>> counts;
  report.cases.for_each([&](const CaseResult& result) {
    ++counts[result.preset.empty() ? only_preset : result.preset].at(static_cast<std::size_t>(result.verdict));
  });
  for (const auto& [preset, row] : counts)
    text += fmt::format("| {} | {} |\n", inline_text(preset), fmt::join(row, " | "));
  text += list_of(report.overview);
  const std::size_t left_out = add_sections(text, report);
  out << text << list_of(report.unlocks);
  if (left_out > 0) out << "\n" << left_out << " more are in the HTML report.\n";
}

}  // namespace swapgate::reports
