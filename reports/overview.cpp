#include "swapgate/reports/overview.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "swapgate/reports/text.hpp"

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

Example as_example(const CaseResult& result, std::size_t index) {
  return {.index = index, .id = result.id, .preset = result.preset, .replay = result.replay};
}

void take_as_example(RankedCause& cause, const CaseResult& result, const Finding& finding) {
  cause.is_diagnosed = !finding.cause.empty();
  cause.summary = finding.summary.empty() ? fmt::format("The rule {} is broken.", finding.rule) : finding.summary;
  cause.cure = finding.cure.empty() ? "Mend what the example shows; the manual describes the rule." : finding.cure;
  cause.harm = finding.harm;
  cause.is_excused = finding.excuse != Excuse::none;
  cause.blocks = !cause.is_excused && finding.severity == Severity::error;
  cause.is_of_scenarios = cause.is_diagnosed && result.findings.front().name.empty();
  cause.message = clipped(finding.message, 4000);
}

void add_list(std::vector<std::string>& lines, std::string_view title, const std::vector<std::string>& items) {
  if (!items.empty()) lines.push_back(fmt::format("{}: {}", title, fmt::join(items, ", ")));
}

// How often each rule was judged and broken, and what else the overview counts.
class RuleCounts {
 public:
  void add(const CaseResult& result) {
    for (const std::string& rule : result.checked) {
      ++judged_[rule];
      if (!result.holds(rule)) not_holding_.insert(rule);
    }
    for (const Excuse excuse : {Excuse::none, Excuse::known, Excuse::unclaimed}) {
      for (const std::string& rule : result.broken_rules(excuse)) ++broken_[{excuse, rule}];
    }
    if (only_leaks(result)) ++leaks_;
    for (const auto& [name, count] : result.tallies) tallies_[name] += count;
  }

  [[nodiscard]] std::vector<std::string> lines(const std::vector<std::string>& rules) const {
    std::vector<std::string> holding;
    std::vector<std::string> unseen;
    for (const std::string& rule : rules) {
      if (!not_holding_.contains(rule)) (judged_.contains(rule) ? holding : unseen).push_back(rule);
    }
    std::vector<std::string> lines;
    add_list(lines, "holds", holding);
    add_list(lines, "broken promises", breakages(rules, Excuse::none));
    add_list(lines, "known failures", breakages(rules, Excuse::known));
    add_list(lines, "never promised", breakages(rules, Excuse::unclaimed));
    if (leaks_ > 0) lines.push_back("survived, and only left something behind: " + counted(leaks_, "scenario"));
    add_list(lines, "not observable", unseen);
    std::vector<std::string> tallies;
    tallies.reserve(tallies_.size());
    for (const auto& [name, count] : tallies_) tallies.push_back(fmt::format("{} {}", count, name));
    add_list(lines, "swaps", tallies);
    return lines;
  }

 private:
  [[nodiscard]] std::vector<std::string> breakages(const std::vector<std::string>& rules, Excuse excuse) const {
    std::vector<std::string> items;
    for (const std::string& rule : rules) {
      const auto broken = broken_.find({excuse, rule});
      if (broken == broken_.end()) continue;
      const std::size_t judged = judged_.contains(rule) ? judged_.at(rule) : 0;
      items.push_back(fmt::format("{} ({} of {})", rule, broken->second, std::max(judged, broken->second)));
    }
    return items;
  }

  std::map<std::string, std::size_t> judged_;
  std::set<std::string> not_holding_;
  std::map<std::pair<Excuse, std::string>, std::size_t> broken_;
  std::size_t leaks_ = 0;
  std::map<std::string, std::uint64_t> tallies_;
};

// How many scenarios were skipped for each feature that the subject lacks.
class NeedCounts {
 public:
  void add(const CaseResult& result) {
    if (result.needs.size() == 1) ++alone_[*result.needs.begin()];
    if (result.needs.size() > 1) {
      ++need_several_;
      together_.insert(result.needs.begin(), result.needs.end());
    }
  }

  [[nodiscard]] std::vector<std::string> lines() const {
    std::multimap<std::size_t, std::string, std::greater<>> needs;
    for (const auto& [need, count] : alone_) needs.emplace(count, need);
    std::vector<std::string> lines;
    lines.reserve(needs.size() + 1);
    for (const auto& [count, need] : needs)
      lines.push_back(fmt::format("{} would unlock {}", need, counted(count, "scenario")));
    if (need_several_ > 0) {
      lines.push_back(fmt::format("several features together ({}) would unlock {}", fmt::join(together_, ", "),
                                  counted(need_several_, "scenario")));
    }
    return lines;
  }

 private:
  std::map<std::string, std::size_t> alone_;
  std::size_t need_several_ = 0;
  std::set<std::string> together_;
};

std::vector<Trouble> troubles_in(const Cases& cases) {
  std::vector<Trouble> troubles;
  std::map<std::pair<bool, std::string>, std::size_t> by_reason;
  std::size_t next = 0;
  cases.for_each([&](const CaseResult& result) {
    const std::size_t index = next++;
    const bool is_error = result.verdict == Verdict::error;
    if (!is_error && !result.is_required) return;
    const auto [place, is_new] = by_reason.try_emplace({is_error, result.reason}, troubles.size());
    if (is_new)
      troubles.push_back({.is_error = is_error, .reason = result.reason, .example = as_example(result, index)});
    ++troubles[place->second].count;
  });
  std::ranges::stable_partition(troubles, &Trouble::is_error);
  return troubles;
}

}  // namespace

std::string RankedCause::extent() const {
  return fmt::format("{}, {}", fmt::join(rules, ", "),
                     counted(results.size(), is_of_scenarios ? "scenario" : "result"));
}

std::vector<RankedCause> rank_causes(const Cases& cases) {
  std::map<std::string, std::pair<RankedCause, ExampleRank>> by_id;
  std::size_t index = 0;
  cases.for_each([&](const CaseResult& result) {
    for (const Finding& finding : result.findings) {
      if (finding.severity == Severity::note) continue;
      const std::string& id = finding.cause.empty() ? finding.rule : finding.cause;
      auto& [cause, best] = by_id[id];
      const bool is_first = cause.results.empty();
      cause.id = id;
      cause.rules.insert(finding.rule);
      cause.results.insert(result.id);
      if (!is_first && best <= rank_as_example(result, finding)) continue;
      best = rank_as_example(result, finding);
      cause.example = as_example(result, index);
      take_as_example(cause, result, finding);
    }
    ++index;
  });
  std::vector<RankedCause> causes;
  causes.reserve(by_id.size());
  for (auto& [id, entry] : by_id) causes.push_back(std::move(entry.first));
  std::ranges::stable_sort(causes, {}, [](const RankedCause& cause) {
    return std::tuple(!cause.blocks, cause.is_excused, rank_of(cause.harm), -std::ssize(cause.results));
  });
  return causes;
}

std::string Trouble::heading() const {
  const char* word = is_error ? "error" : "not checked";
  return count > 1 ? fmt::format("{}, {} times, as in", word, count) : word;
}

Report::Report(const RunResults& run_head, Cases all_cases)
    : head(run_head),
      cases(std::move(all_cases)),
      census(Census::of(cases)),
      exit_code(census.exit_code(head.promises)),
      causes(rank_causes(cases)),
      troubles(troubles_in(cases)) {
  RuleCounts rules;
  NeedCounts needs;
  cases.for_each([&](const CaseResult& result) {
    rules.add(result);
    needs.add(result);
  });
  overview = rules.lines(head.rules);
  unlocks = needs.lines();
}

bool only_leaks(const CaseResult& result) {
  const auto is_leak = [](const Finding& each) { return each.severity != Severity::note && each.harm == Harm::leak; };
  const auto is_worse = [](const Finding& each) { return each.severity != Severity::note && each.harm != Harm::leak; };
  return !result.is_required && std::ranges::any_of(result.findings, is_leak) &&
         std::ranges::none_of(result.findings, is_worse);
}

}  // namespace swapgate::reports
