#include "swapgate/reports/terminal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <ranges>

#include "swapgate/reports/text.hpp"

namespace swapgate::reports {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

// So that the end of a run fits on one screen.
constexpr std::size_t causes_in_full = 5;
constexpr std::size_t troubles_shown = 5;
constexpr std::size_t notes_shown = 10;
// In a larger run the skips are only counted.
constexpr std::size_t most_results_with_skips = 20;

// How a result's line begins.
struct Badge {
  const char* word = "";
  int colour = 0;  // The terminal's code.
};

Badge badge_of(const CaseResult& result) {
  switch (result.verdict) {
    case Verdict::pass: return {.word = "pass", .colour = 32};
    case Verdict::fail: return {.word = "FAIL", .colour = 31};
    case Verdict::error: return {.word = "ERROR", .colour = 35};
    case Verdict::skip: return {.word = result.is_excused() ? "warn" : "skip", .colour = 33};
  }
  return {};
}

std::string indented(std::string_view message) { return "   " + continued(clipped(message), "     ") + "\n"; }

std::string cause_text(const RankedCause& cause, std::size_t rank) {
  std::string text = fmt::format("{}. {}  [{}]\n", rank, printable(cause.summary), printable(cause.extent()));
  if (rank > causes_in_full) return text;
  text += indented(cause.example.id + ": " + cause.message) + indented(cause.cure);
  return cause.example.replay.empty() ? text : text + indented("replay: " + cause.example.replay);
}

std::string causes_text(const Report& report) {
  std::string text;
  std::size_t rank = 0;
  for (const RankedCause& cause : report.causes) {
    if (cause.blocks) text += cause_text(cause, ++rank);
  }
  if (rank > causes_in_full) text += "summary.md and report.html have an example and a cure for each.\n";
  return text;
}

std::string troubles_text(const Report& report) {
  const std::vector<Trouble>& troubles = report.troubles;
  std::string text;
  for (const Trouble& trouble : troubles | std::views::take(troubles_shown)) {
    const Example& example = trouble.example;
    text += fmt::format("{}: {}\n", trouble.heading(), printable(example.id)) + indented(trouble.reason);
    if (!example.replay.empty()) text += indented("replay: " + example.replay);
  }
  if (troubles.size() > troubles_shown) text += fmt::format("and {} more\n", troubles.size() - troubles_shown);
  return text;
}

std::string notes_text(const Report& report) {
  std::string text;
  std::size_t count = 0;
  report.cases.for_each([&](const CaseResult& result) {
    for (const Finding& finding : result.findings) {
      if (finding.severity == Severity::note && ++count <= notes_shown)
        text += "note:" + indented(describe(finding)).substr(2);
    }
  });
  return count > notes_shown ? text + fmt::format("and {} more notes\n", count - notes_shown) : text;
}

std::string lines_text(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += printable(line) + "\n";
  return text;
}

}  // namespace

Terminal::Style Terminal::Style::of(std::FILE* out) {
  const auto is_set = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
  };
  const bool is_interactive = ::isatty(::fileno(out)) != 0 && !is_set("CI");
  return {is_interactive, is_interactive && !is_set("NO_COLOR")};
}

std::string Terminal::headline(const CaseResult& result) const {
  const Badge badge = badge_of(result);
  std::string text = style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", badge.colour, badge.word) : badge.word;
  text += " " + printable(result.id) + (result.preset.empty() ? "" : " under " + printable(result.preset));
  for (const Excuse excuse : {Excuse::none, Excuse::unclaimed, Excuse::known}) {
    const std::set<std::string> rules = result.broken_rules(excuse);
    if (rules.empty()) continue;
    text += fmt::format("  [{}{}{}]", excuse == Excuse::none ? "" : name_of(excuse), excuse == Excuse::none ? "" : ": ",
                        fmt::join(rules, ", "));
  }
  if (only_leaks(result)) text += "  (it survived, and only left something behind)";
  if (result.verdict == Verdict::skip && (result.is_required || !result.is_excused()))
    text += "  (" + printable(result.reason.substr(0, result.reason.find('\n'))) + ")";
  return text + "\n";
}

void Terminal::show(const CaseResult& result) {
  ++done_;
  if (style_.progress_bar) print(clear_line);
  const bool is_plain_skip = result.verdict == Verdict::skip && !result.is_required && !result.is_excused();
  const bool is_listed =
      is_plain_skip ? total_ <= most_results_with_skips : result.verdict != Verdict::pass || style_.lists_passes;
  if (is_listed) print(headline(result));
  if (!style_.progress_bar) return;
  constexpr std::size_t width = 30;
  print(total_ == 0 ? fmt::format("{} done", done_)
                    : fmt::format("[{:<{}}] {}/{}", std::string(done_ * width / total_, '='), width, done_, total_));
}

void Terminal::conclude(const Report& report) {
  if (style_.progress_bar) print(clear_line);
  for (const std::string& part : {notes_text(report), lines_text(report.overview), causes_text(report),
                                  troubles_text(report), lines_text(report.unlocks)}) {
    if (!part.empty()) print("\n" + part);
  }
  const Census& census = report.census;
  const std::size_t excused = census.excused;
  print(fmt::format("\n{}: {} passed, {} failed, {}{} errors, {} skipped\n", printable(report.head.subject),
                    census.count(Verdict::pass), census.count(Verdict::fail),
                    excused > 0 ? fmt::format("{} excused, ", excused) : "", census.count(Verdict::error),
                    census.count(Verdict::skip) - excused));
}

void Terminal::print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace swapgate::reports
