#include "swapgate/reports/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

std::string indented(std::string_view message) { return "  " + continued(clipped(message), "    ") + "\n"; }

std::string details(const CaseResult& result) {
  std::string text = result.verdict == Verdict::error ? indented(result.reason) : "";
  for (const Finding& finding : result.findings)
    if (finding.excuse == Excuse::none) text += indented(describe(finding));
  return result.replay.empty() ? text : text + indented("replay: " + result.replay);
}

// In how many scenarios each rule was broken, apart for each excuse.
std::string breakages(const RunResults& results) {
  std::string text;
  for (const auto& [excuse, title] : {std::pair{Excuse::none, "broken promises"},
                                      {Excuse::known, "known failures"},
                                      {Excuse::unclaimed, "never promised"}}) {
    std::vector<std::string> counts;
    for (const std::string& rule : results.rules) {
      const auto count = std::ranges::count_if(
          results.cases, [&](const CaseResult& each) { return each.broken_rules(excuse).contains(rule); });
      if (count > 0) counts.push_back(fmt::format("{} ({})", rule, count));
    }
    if (!counts.empty()) text += fmt::format("{}: {}\n", title, fmt::join(counts, ", "));
  }
  return text;
}

std::string coverage(const RunResults& results) {
  std::vector<std::string> checked;
  std::vector<std::string> unseen;
  for (const std::string& rule : results.rules) (results.checked(rule) ? checked : unseen).push_back(rule);
  std::string text;
  if (!checked.empty()) text += fmt::format("rules checked: {}\n", fmt::join(checked, ", "));
  if (!unseen.empty()) text += fmt::format("not observable: {}\n", fmt::join(unseen, ", "));
  std::vector<std::string> tallies;
  for (const auto& [name, count] : results.tallies()) tallies.push_back(fmt::format("{} {}", count, name));
  return tallies.empty() ? text : text + fmt::format("swaps: {}\n", fmt::join(tallies, ", "));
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
  const auto index = static_cast<std::size_t>(result.verdict);
  const std::string_view label = result.is_excused() ? "warn" : std::array{"pass", "FAIL", "ERROR", "skip"}.at(index);
  std::string text = style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", std::array{32, 31, 35, 33}.at(index), label)
                                   : std::string(label);
  text += " " + printable(result.id) + (result.preset.empty() ? "" : " under " + printable(result.preset));
  for (const Excuse excuse : {Excuse::none, Excuse::unclaimed, Excuse::known}) {
    const std::set<std::string> rules = result.broken_rules(excuse);
    if (rules.empty()) continue;
    text += fmt::format("  [{}{}{}]", excuse == Excuse::none ? "" : name_of(excuse), excuse == Excuse::none ? "" : ": ",
                        fmt::join(rules, ", "));
  }
  if (result.verdict == Verdict::skip && !result.is_excused()) text += "  (" + printable(result.reason) + ")";
  return text + "\n";
}

void Terminal::show(const CaseResult& result) {
  ++done_;
  if (style_.progress_bar) print(clear_line);
  if (result.verdict != Verdict::pass || style_.lists_passes) print(headline(result));
  if (!style_.progress_bar) return;
  constexpr std::size_t width = 30;
  print(total_ == 0 ? fmt::format("{} done", done_)
                    : fmt::format("[{:<{}}] {}/{}", std::string(done_ * width / total_, '='), width, done_, total_));
}

void Terminal::conclude(const RunResults& results) {
  if (style_.progress_bar) print(clear_line);
  for (const CaseResult& result : results.cases) {
    if (result.verdict == Verdict::error || result.is_required ||
        std::ranges::count(result.findings, Excuse::none, &Finding::excuse) > 0)
      print("\n" + headline(result) + details(result));
  }
  print("\n" + coverage(results) + breakages(results));
  const auto excused = static_cast<std::size_t>(std::ranges::count_if(results.cases, &CaseResult::is_excused));
  print(fmt::format("{}: {} passed, {} failed, {}{} errors, {} skipped\n", printable(results.subject),
                    results.count(Verdict::pass), results.count(Verdict::fail),
                    excused > 0 ? fmt::format("{} excused, ", excused) : "", results.count(Verdict::error),
                    results.count(Verdict::skip) - excused));
}

void Terminal::print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace swapgate::reports
