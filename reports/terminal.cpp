#include "swapgate/reports/terminal.hpp"

#include <fmt/format.h>

#include <array>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

std::string indented(std::string_view message) {
  std::string text = "  ";
  for (const char byte : printable(message)) text += byte == '\n' ? std::string("\n    ") : std::string(1, byte);
  return text + "\n";
}

std::string details(const CaseResult& result) {
  std::string text = result.verdict == Verdict::error ? indented(result.reason) : "";
  for (const Finding& finding : result.findings)
    text += indented(fmt::format("[{}] {}", finding.rule, finding.message));
  return result.replay.empty() ? text : text + indented("replay: " + result.replay);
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

std::string Terminal::headline(const CaseResult& result) const {
  const auto index = static_cast<std::size_t>(result.verdict);
  const std::string_view label = std::array{"pass", "FAIL", "ERROR", "skip"}.at(index);
  std::string text = style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", std::array{32, 31, 35, 33}.at(index), label)
                                   : std::string(label);
  text += " " + printable(result.id);
  std::set<std::string> rules;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::error) rules.insert(finding.rule);
  }
  if (!rules.empty()) text += fmt::format("  [{}]", fmt::join(rules, ", "));
  if (result.verdict == Verdict::skip) text += "  (" + printable(result.reason) + ")";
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
    if (result.verdict == Verdict::error || !result.findings.empty()) print("\n" + headline(result) + details(result));
  }
  print("\n" + coverage(results));
  print(fmt::format("{}: {} passed, {} failed, {} errors, {} skipped\n", printable(results.subject),
                    results.count(Verdict::pass), results.count(Verdict::fail), results.count(Verdict::error),
                    results.count(Verdict::skip)));
}

void Terminal::print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace swapgate::reports
