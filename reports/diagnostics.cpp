#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

std::string label(Severity severity, bool colour) {
  const int code = std::array{36, 33, 31}.at(static_cast<std::size_t>(severity));
  return colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", code, name_of(severity)) : std::string(name_of(severity));
}

// Findings of one rule and severity. A cure that several share is given once.
std::string group_text(const std::vector<Finding>& findings, const std::string& subject, bool colour) {
  const std::size_t limit = findings.front().severity == Severity::warning ? 8 : 20;
  const std::size_t shown = findings.size() <= limit + 1 ? findings.size() : limit;
  std::string text;
  for (std::size_t index = 0; index < shown; ++index) {
    const Finding& finding = findings[index];
    const SourceLine& source = finding.source;
    text += fmt::format("{}: {}: {}{}\n",
                        printable(source.file.empty() ? subject : fmt::format("{}:{}", source.file, source.line)),
                        label(finding.severity, colour), continued(clipped(finding.message), "  "),
                        finding.severity == Severity::note ? "" : " [" + finding.rule + "]");
    const bool is_last = index + 1 == shown;
    if (is_last && shown < findings.size()) {
      text += fmt::format("  and {} more; --out DIR writes them all\n", findings.size() - shown);
    }
    if (!finding.cure.empty() && (is_last || findings[index + 1].cure != finding.cure)) {
      text += fmt::format("  fix: {}\n", continued(clipped(finding.cure), "  "));
    }
  }
  return text;
}

}  // namespace

std::string to_diagnostics(const RunResults& results, bool colour) {
  std::map<std::pair<Severity, std::string>, std::vector<Finding>> groups;
  std::array<std::size_t, 3> counts{};
  std::size_t known = 0;
  std::string gaps;
  for (const CaseResult& result : results.cases) {
    for (const Finding& finding : result.findings) {
      ++(finding.excuse != Excuse::none ? known : counts.at(static_cast<std::size_t>(finding.severity)));
      if (finding.excuse == Excuse::none) groups[{finding.severity, finding.rule}].push_back(finding);
    }
    if (result.verdict == Verdict::skip && result.is_required) {
      gaps += fmt::format("{}: not checked: {}\n", printable(results.subject), continued(clipped(result.reason), "  "));
    }
  }
  std::string text;  // The worst come last, where the eye ends.
  for (auto& [key, findings] : groups) {
    std::ranges::sort(findings, {}, [](const Finding& each) {
      return std::tuple(each.source.file.empty(), each.source, std::string_view(each.message));
    });
    text += group_text(findings, results.subject, colour);
  }
  const auto checked =
      std::ranges::count_if(results.rules, [&](const std::string& rule) { return results.checked(rule); });
  return fmt::format("{}{}{}: {} errors, {} warnings{}; {} of {} rules checked\n", text, gaps,
                     printable(results.subject), counts[2], counts[1],
                     known > 0 ? fmt::format(", {} known", known) : "", checked, results.rules.size());
}

}  // namespace swapgate::reports
