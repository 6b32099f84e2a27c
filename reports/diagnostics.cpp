#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "source_place.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

std::string label(Severity severity, bool colour) {
  const int code = std::array{36, 33, 31}.at(static_cast<std::size_t>(severity));
  return colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", code, name_of(severity)) : std::string(name_of(severity));
}

bool comes_before(const Finding& one, const Finding& other) {
  const auto place = [](const Finding& each) {
    return std::tuple(each.source.file.empty(), std::string_view(each.source.file), each.source.line,
                      std::string_view(each.message));
  };
  return place(one) < place(other);
}

// "; also b (game.c:2), c and 40 in imgui". The user's own are named, and those of libraries counted.
std::string others_text(const Finding& lead, std::span<const Finding> others) {
  constexpr std::size_t names_shown = 6;
  std::set<std::string_view> names{lead.name};
  std::map<std::string_view, std::size_t> libraries;
  std::vector<std::string> parts;
  std::size_t unnamed = 0;
  for (const Finding& each : others) {
    if (!names.insert(each.name).second) continue;
    if (!each.library.empty()) {
      ++libraries[each.library];
    } else if (parts.size() == names_shown) {
      ++unnamed;
    } else if (each.source.file.empty() || each.source == lead.source) {
      parts.push_back(each.name);
    } else {
      parts.push_back(fmt::format("{} ({})", each.name, place_of(each.source)));
    }
  }
  if (unnamed > 0) parts.push_back(fmt::format("{} more", unnamed));
  for (const auto& [library, count] : libraries) parts.push_back(fmt::format("{} more in {}", count, library));
  return parts.empty() ? "" : fmt::format("; also {}", fmt::join(parts, ", "));
}

// One finding that speaks for all that have its cause.
Finding folded(std::vector<Finding> findings) {
  std::ranges::sort(findings, comes_before);
  std::ranges::stable_partition(findings, [](const Finding& each) { return each.message == each.summary; });
  std::set<std::string_view> rules;
  for (const Finding& each : findings) rules.insert(each.rule);
  Finding lead = findings.front();
  lead.message += others_text(lead, std::span(findings).subspan(1));
  lead.rule = fmt::format("{}", fmt::join(rules, ", "));
  return lead;
}

// What is not excused, with one finding for each cause.
std::vector<Finding> findings_to_show(const RunResults& results) {
  std::vector<Finding> shown;
  std::map<std::pair<Severity, std::string>, std::vector<Finding>> causes;
  for (const CaseResult& result : results.cases) {
    for (const Finding& finding : result.findings) {
      if (finding.excuse != Excuse::none) continue;
      if (finding.cause.empty() || finding.name.empty()) {
        shown.push_back(finding);
      } else {
        causes[{finding.severity, finding.cause}].push_back(finding);
      }
    }
  }
  for (auto& [key, findings] : causes) shown.push_back(folded(std::move(findings)));
  return shown;
}

// Findings of one rule and severity. A cure that several share is given once.
std::string group_text(const std::vector<Finding>& findings, const std::string& subject, bool colour) {
  const std::size_t limit = findings.front().severity == Severity::warning ? 8 : 20;
  const std::size_t shown = findings.size() <= limit + 1 ? findings.size() : limit;
  std::string text;
  for (std::size_t index = 0; index < shown; ++index) {
    const Finding& finding = findings[index];
    const SourceLine& source = finding.source;
    text += fmt::format("{}: {}: {}{}\n", printable(source.file.empty() ? subject : place_of(source)),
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
  for (const Finding& finding : findings_to_show(results)) {
    ++counts.at(static_cast<std::size_t>(finding.severity));
    groups[{finding.severity, finding.rule}].push_back(finding);
  }
  for (const CaseResult& result : results.cases) {
    for (const Finding& finding : result.findings) known += finding.excuse != Excuse::none ? 1 : 0;
    if (result.verdict == Verdict::skip && result.is_required) {
      gaps += fmt::format("{}: not checked: {}\n", printable(results.subject), continued(clipped(result.reason), "  "));
    }
  }
  std::string text;  // The worst come last, where the eye ends.
  for (auto& [key, findings] : groups) {
    std::ranges::sort(findings, comes_before);
    text += group_text(findings, results.subject, colour);
  }
  const auto checked =
      std::ranges::count_if(results.rules, [&](const std::string& rule) { return results.checked(rule); });
  return fmt::format("{}{}{}: {} errors, {} warnings{}; {} of {} rules checked\n", text, gaps,
                     printable(results.subject), counts[2], counts[1],
                     known > 0 ? fmt::format(", {} known", known) : "", checked, results.rules.size());
}

}  // namespace swapgate::reports
