#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>

#include "swapgate/reports/overview.hpp"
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

std::string heading_of(std::string_view word, const CaseResult& result) {
  return fmt::format("\n**{}** {}{}\n\n", word, inline_text(result.id),
                     result.preset.empty() ? "" : " under " + inline_text(result.preset));
}

std::string cause_section(const RankedCause& cause, std::size_t rank) {
  return fmt::format("\n**{}. {}** {}\n\n{}\n{}\n", rank, inline_text(cause.summary), inline_text(cause.extent()),
                     block(cause.example->id + ": " + cause.message +
                           (cause.example->replay.empty() ? "" : "\nreplay: " + cause.example->replay)),
                     inline_text(cause.cure));
}

// Findings that share no cause each name a place of their own, so all are shown.
std::string own_findings_of(const CaseResult& result) {
  std::string text;
  for (const Finding& finding : result.findings) {
    const bool counts = finding.excuse == Excuse::none && finding.severity != Severity::note;
    if (counts && finding.cause.empty() && text.size() < 6000) text += block(describe(finding));
  }
  return text.empty() ? text : heading_of(result.verdict == Verdict::pass ? "warning" : "fail", result) + text;
}

std::vector<std::string> sections_of(const RunResults& results) {
  std::vector<std::string> sections;
  for (const Trouble& trouble : troubles_in(results))
    sections.push_back(heading_of(trouble.heading(), *trouble.example) + block(trouble.example->reason));
  std::size_t rank = 0;
  for (const RankedCause& cause : rank_causes(results)) {
    if (!cause.is_excused && cause.is_diagnosed) sections.push_back(cause_section(cause, ++rank));
  }
  for (const bool warnings : {false, true}) {
    for (const CaseResult& result : results.cases) {
      if ((result.verdict == Verdict::pass) == warnings) sections.push_back(own_findings_of(result));
    }
  }
  std::erase(sections, "");
  return sections;
}

std::string list_of(const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines) text += "- " + inline_text(line, 1000) + "\n";
  return text;
}

}  // namespace

// For a pull request.
void write_markdown(std::ostream& out, const RunResults& results, const ReadAsset&) {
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
  text += list_of(overview_lines(results));
  std::size_t left_out = 0;
  for (const std::string& section : sections_of(results)) {
    if (text.size() < size_limit) {
      text += section;
    } else {
      ++left_out;
    }
  }
  text += list_of(unlock_lines(results));
  out << text;
  if (left_out > 0) out << "\n" << left_out << " more are in the HTML report.\n";
}

}  // namespace swapgate::reports
