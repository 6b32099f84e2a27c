#include "swapgate/reports/overview.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

std::ptrdiff_t rank_of(Harm harm) {
  constexpr std::array worst_first{Harm::wrong_result, Harm::death, Harm::hang, Harm::disruption, Harm::leak};
  return std::ranges::find(worst_first, harm) - worst_first.begin();
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// The best example blocks, does the most harm, and is the first and, if possible, the only finding of its result.
using ExampleRank = std::tuple<bool, bool, bool, std::ptrdiff_t, bool, std::size_t, std::size_t>;

ExampleRank rank_as_example(const CaseResult& result, const Finding& finding) {
  return {finding.excuse != Excuse::none,
          finding.severity != Severity::error,
          finding.message != finding.summary,
          rank_of(finding.harm),
          &finding != result.findings.data(),
          result.findings.size(),
          result.story.size()};
}

void take_as_example(RankedCause& cause, const CaseResult& result, const Finding& finding) {
  cause.is_diagnosed = !finding.cause.empty();
  cause.summary = finding.summary.empty() ? fmt::format("The rule {} is broken.", finding.rule) : finding.summary;
  cause.cure = finding.cure.empty() ? "Mend what the example shows; the manual describes the rule." : finding.cure;
  cause.harm = finding.harm;
  cause.is_excused = finding.excuse != Excuse::none;
  cause.blocks = !cause.is_excused && finding.severity == Severity::error;
  cause.example = &result;
  cause.message = clipped(finding.message, 4000);
}

template <class Test>
std::size_t count_cases(const RunResults& results, Test test) {
  return static_cast<std::size_t>(std::ranges::count_if(results.cases, test));
}

void add_list(std::vector<std::string>& lines, std::string_view title, const std::vector<std::string>& items) {
  if (!items.empty()) lines.push_back(fmt::format("{}: {}", title, fmt::join(items, ", ")));
}

void add_breakages(std::vector<std::string>& lines, const RunResults& results) {
  for (const auto& [excuse, title] : {std::pair{Excuse::none, "broken promises"},
                                      {Excuse::known, "known failures"},
                                      {Excuse::unclaimed, "never promised"}}) {
    std::vector<std::string> items;
    for (const std::string& rule : results.rules) {
      const auto breaks_it = [&, why = excuse](const CaseResult& each) {
        return each.broken_rules(why).contains(rule);
      };
      const std::size_t judged =
          count_cases(results, [&](const CaseResult& each) { return each.checked.contains(rule); });
      if (const std::size_t broken = count_cases(results, breaks_it))
        items.push_back(fmt::format("{} ({} of {})", rule, broken, std::max(judged, broken)));
    }
    add_list(lines, title, items);
  }
}

}  // namespace

std::string RankedCause::extent() const {
  const bool is_of_scenarios = is_diagnosed && example->findings.front().name.empty();
  return fmt::format("{}, {}", fmt::join(rules, ", "),
                     counted(results.size(), is_of_scenarios ? "scenario" : "result"));
}

std::vector<RankedCause> rank_causes(const RunResults& results) {
  std::map<std::string, std::pair<RankedCause, ExampleRank>> by_id;
  for (const CaseResult& result : results.cases) {
    for (const Finding& finding : result.findings) {
      if (finding.severity == Severity::note) continue;
      const std::string& id = finding.cause.empty() ? finding.rule : finding.cause;
      auto& [cause, best] = by_id[id];
      cause.id = id;
      cause.rules.insert(finding.rule);
      cause.results.insert(result.id);
      if (cause.example != nullptr && best <= rank_as_example(result, finding)) continue;
      best = rank_as_example(result, finding);
      take_as_example(cause, result, finding);
    }
  }
  std::vector<RankedCause> causes;
  causes.reserve(by_id.size());
  for (auto& [id, entry] : by_id) causes.push_back(std::move(entry.first));
  std::ranges::stable_sort(causes, {}, [](const RankedCause& cause) {
    return std::tuple(!cause.blocks, cause.is_excused, rank_of(cause.harm), -std::ssize(cause.results));
  });
  return causes;
}

std::string Trouble::heading() const {
  const char* word = example->verdict == Verdict::error ? "error" : "not checked";
  return count > 1 ? fmt::format("{}, {} times, as in", word, count) : word;
}

std::vector<Trouble> troubles_in(const RunResults& results) {
  std::vector<Trouble> troubles;
  std::map<std::string, std::size_t> by_reason;
  for (const bool errors : {true, false}) {
    for (const CaseResult& result : results.cases) {
      if (errors ? result.verdict != Verdict::error : !result.is_required) continue;
      const auto [place, is_new] = by_reason.emplace(result.reason, troubles.size());
      if (is_new) troubles.push_back({.example = &result});
      ++troubles[place->second].count;
    }
  }
  return troubles;
}

bool only_leaks(const CaseResult& result) {
  const auto is_leak = [](const Finding& each) { return each.severity != Severity::note && each.harm == Harm::leak; };
  const auto is_worse = [](const Finding& each) { return each.severity != Severity::note && each.harm != Harm::leak; };
  return !result.is_required && std::ranges::any_of(result.findings, is_leak) &&
         std::ranges::none_of(result.findings, is_worse);
}

std::vector<std::string> overview_lines(const RunResults& results) {
  std::vector<std::string> holding;
  std::vector<std::string> unseen;
  for (const std::string& rule : results.rules) {
    const auto is_broken = [&](const CaseResult& each) { return each.checked.contains(rule) && !each.holds(rule); };
    if (!results.checked(rule)) {
      unseen.push_back(rule);
    } else if (std::ranges::none_of(results.cases, is_broken)) {
      holding.push_back(rule);
    }
  }
  std::vector<std::string> lines;
  add_list(lines, "holds", holding);
  add_breakages(lines, results);
  if (const std::size_t count = count_cases(results, only_leaks))
    lines.push_back("survived, and only left something behind: " + counted(count, "scenario"));
  add_list(lines, "not observable", unseen);
  std::vector<std::string> tallies;
  for (const auto& [name, count] : results.tallies()) tallies.push_back(fmt::format("{} {}", count, name));
  add_list(lines, "swaps", tallies);
  return lines;
}

std::vector<std::string> unlock_lines(const RunResults& results) {
  std::map<std::string, std::size_t> alone;
  std::size_t need_several = 0;
  for (const CaseResult& result : results.cases) {
    if (result.needs.size() == 1) ++alone[*result.needs.begin()];
    if (result.needs.size() > 1) ++need_several;
  }
  std::vector<std::pair<std::string, std::size_t>> needs(alone.begin(), alone.end());
  std::ranges::stable_sort(needs, std::greater(), [](const auto& need) { return need.second; });
  std::vector<std::string> lines;
  lines.reserve(needs.size() + 1);
  for (const auto& [need, count] : needs)
    lines.push_back(fmt::format("{} would unlock {}", need, counted(count, "scenario")));
  if (need_several > 0)
    lines.push_back(fmt::format("several features together would unlock {}", counted(need_several, "scenario")));
  return lines;
}

}  // namespace swapgate::reports
