#include <algorithm>
#include <stdexcept>

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {
namespace {

void add_gap(RunResults& whole, const std::string& column, const std::string& what) {
  whole.cases.push_back({.id = "unchecked/" + what,
                         .verdict = Verdict::skip,
                         .reason = what + " is missing",
                         .is_required = true,
                         .preset = column});
}

}  // namespace

RunResults merge(const std::vector<RunResults>& parts, const std::vector<std::string>& presets) {
  RunResults whole;
  std::set<Shard> shards;
  std::set<std::string> subjects;
  for (const RunResults& part : parts) {
    if (part.shards.empty()) throw std::runtime_error("the results of " + part.subject + " name no shard");
    for (const Shard& shard : part.shards) {
      if (!shards.insert(shard).second)
        throw std::runtime_error("one shard of " + shard.subject + " under " + shard.preset + " is given twice");
      if (subjects.insert(shard.subject).second) whole.subject += (whole.subject.empty() ? "" : ", ") + shard.subject;
    }
    std::ranges::copy_if(part.rules, std::back_inserter(whole.rules),
                         [&](const std::string& rule) { return std::ranges::count(whole.rules, rule) == 0; });
  }
  whole.shards.assign(shards.begin(), shards.end());
  const auto column_of = [&](const Shard& shard) {
    return subjects.size() > 1 ? shard.subject + ", " + shard.preset : shard.preset;
  };
  for (const RunResults& part : parts) {
    for (CaseResult result : part.cases) {
      if (!result.preset.empty() && result.id.starts_with("unchecked/shard ")) continue;  // It may have come by now.
      if (result.preset.empty()) result.preset = column_of(part.shards.front());
      whole.cases.push_back(std::move(result));
    }
  }
  std::ranges::sort(whole.cases, {}, [](const CaseResult& each) { return std::tie(each.id, each.preset); });
  const auto twice = std::ranges::adjacent_find(whole.cases, {},
                                                [](const CaseResult& each) { return std::tie(each.id, each.preset); });
  if (twice != whole.cases.end()) {
    throw std::runtime_error(twice->id + " comes twice under " + twice->preset +
                             "; give one of the runs another --preset");
  }
  std::set<Shard> works;
  for (const Shard& shard : shards) works.insert({shard.preset, shard.subject, shard.work, 1, shard.count});
  for (Shard shard : works) {
    for (; shard.number <= shard.count; ++shard.number) {
      if (!shards.contains(shard)) {
        add_gap(whole, column_of(shard),
                "shard " + std::to_string(shard.number) + " of " + std::to_string(shard.count) + " of " + shard.work);
      }
    }
  }
  for (const std::string& preset : presets) {
    if (std::ranges::count(whole.shards, preset, &Shard::preset) == 0) add_gap(whole, preset, "preset " + preset);
  }
  return whole;
}

}  // namespace swapgate::reports
