#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {
namespace {

constexpr std::string_view gap_family = "missing/";

class Merger {
 public:
  explicit Merger(std::vector<RunResults> parts) {
    for (const RunResults& part : parts) add_shards(part);
    whole_.subject = fmt::format("{}", fmt::join(subjects_, ", "));
    for (RunResults& part : parts) add_cases(std::move(part));
    const auto key = [](const CaseResult& each) { return std::tie(each.id, each.preset); };
    std::ranges::sort(whole_.cases, {}, key);
    if (const auto twice = std::ranges::adjacent_find(whole_.cases, {}, key); twice != whole_.cases.end()) {
      throw std::runtime_error(
          fmt::format("{} comes twice under {}; give one of the runs another --preset", twice->id, twice->preset));
    }
  }

  RunResults finish(const std::vector<std::string>& presets) {
    for (const auto& [work, shards] : works_) {
      for (const auto& [number, shard] : shards) whole_.shards.push_back(shard);
      add_gaps_in(work, shards);
    }
    // A cell of a matrix that has only the results of another command has not run.
    const auto is_run = [](const Shard& shard) { return shard.work.starts_with("run "); };
    const bool needs_run = std::ranges::any_of(whole_.shards, [&](const Shard& shard) {
      return is_run(shard) && std::ranges::count(presets, shard.preset) > 0;
    });
    for (const std::string& preset : std::set(presets.begin(), presets.end())) {
      const auto serves = [&](const Shard& shard) { return shard.preset == preset && (!needs_run || is_run(shard)); };
      if (std::ranges::none_of(whole_.shards, serves))
        add_gap(preset, fmt::format("{}preset {}", needs_run ? "the run of " : "", preset));
    }
    return std::move(whole_);
  }

 private:
  static bool is_merged(const RunResults& part) {
    return part.shards.size() > 1 || (!part.cases.empty() && !part.cases.front().preset.empty());
  }

  void add_shards(const RunResults& part) {
    if (part.shards.empty()) throw std::runtime_error("the results of " + part.subject + " name no shard");
    for (Shard shard : part.shards) {
      if (!is_merged(part)) shard.has_evidence = part.has_evidence();
      auto& siblings = works_[{shard.preset, shard.subject, shard.work, 1, shard.count}];
      if (!siblings.empty() && siblings.begin()->second.build != shard.build)
        throw std::runtime_error("the shards of " + shard.subject + " under " + shard.preset +
                                 " judged different builds of it");
      if (!siblings.emplace(shard.number, shard).second)
        throw std::runtime_error("one shard of " + shard.subject + " under " + shard.preset + " is given twice");
      subjects_.insert(shard.subject);
    }
    std::ranges::copy_if(part.rules, std::back_inserter(whole_.rules),
                         [&](const std::string& rule) { return std::ranges::count(whole_.rules, rule) == 0; });
  }

  // What an earlier merge lacked of a work may have come by now.
  void add_cases(RunResults part) {
    const bool was_merged = is_merged(part);
    for (CaseResult& result : part.cases) {
      if (was_merged && result.id.starts_with(gap_family) && contains_work(result.id)) continue;
      if (result.preset.empty()) result.preset = column_of(part.shards.front());
      whole_.cases.push_back(std::move(result));
    }
  }

  [[nodiscard]] bool contains_work(const std::string& id) const {
    return std::ranges::any_of(works_, [&](const auto& each) { return id.ends_with(" of " + each.first.work); });
  }

  void add_gaps_in(const Shard& work, const std::map<std::uint64_t, Shard>& shards) {
    for (std::uint64_t number = 1; number <= work.count; ++number) {
      if (!shards.contains(number))
        add_gap(column_of(work), fmt::format("shard {} of {} of {}", number, work.count, work.work));
    }
    if (std::ranges::none_of(shards, [](const auto& each) { return each.second.has_evidence; }))
      add_gap(column_of(work), "any evidence of " + work.work);
  }

  void add_gap(const std::string& column, const std::string& what) {
    whole_.cases.push_back({.id = std::string(gap_family) + what,
                            .verdict = Verdict::skip,
                            .reason = what + " is missing",
                            .is_required = true,
                            .preset = column});
  }

  [[nodiscard]] std::string column_of(const Shard& shard) const {
    return subjects_.size() > 1 ? shard.subject + ", " + shard.preset : shard.preset;
  }

  RunResults whole_;
  std::set<std::string> subjects_;
  std::map<Shard, std::map<std::uint64_t, Shard>> works_;  // Each as its first shard.
};

}  // namespace

RunResults merge(std::vector<RunResults> parts, const std::vector<std::string>& presets) {
  return Merger(std::move(parts)).finish(presets);
}

}  // namespace swapgate::reports
