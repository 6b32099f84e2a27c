#include "swapgate/reports/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <istream>
#include <iterator>
#include <stdexcept>
#include <tuple>

#include "results_reader.hpp"
#include "spool.hpp"

namespace swapgate::reports {
namespace {

constexpr std::string_view gap_family = "missing/";

CaseResult required_skip(std::string id, std::string reason, std::string column) {
  return {.id = std::move(id),
          .verdict = Verdict::skip,
          .reason = std::move(reason),
          .is_required = true,
          .preset = std::move(column)};
}

}  // namespace

bool Merger::Part::is_merged() const {
  return head.shards.size() > 1 || (!cases.empty() && !cases.front().preset.empty());
}

void Merger::add(std::istream& text) {
  spool_.exceptions(std::ios::failbit | std::ios::badbit);
  Part part;
  Census census;
  part.head = read_results(text, FileNames::in_repository, [&](const CaseResult& result) {
    census.add(result);
    part.cases.push_back({.id = result.id, .preset = result.preset, .offset = spool_.tellp()});
    write_spooled(spool_, result);
  });
  spool_.flush();
  part.has_evidence = census.has_evidence(part.head.promises);
  parts_.push_back(std::move(part));
}

void Merger::add_unfinished(const std::string& folder) {
  unfinished_.push_back(
      required_skip("unfinished/" + folder, folder + " has no results.json, so its run did not end", "unknown"));
}

Report Merger::finish(const std::vector<std::string>& presets) {
  for (const Part& part : parts_) add_shards(part);
  whole_.subject = fmt::format("{}", fmt::join(subjects_, ", "));
  for (Part& part : parts_) add_cases(std::move(part));
  const auto key = [](const Spooled& each) { return std::tie(each.id, each.preset); };
  std::ranges::sort(cases_, {}, key);
  if (const auto twice = std::ranges::adjacent_find(cases_, {}, key); twice != cases_.end()) {
    throw std::runtime_error(
        fmt::format("{} comes twice under {}; give one of the runs another --preset", twice->id, twice->preset));
  }
  for (const auto& [work, shards] : works_) {
    for (const auto& [number, shard] : shards) whole_.shards.push_back(shard);
    add_gaps_in(work, shards);
  }
  add_missing_presets(presets);
  return {whole_, Cases([this](const Cases::Visit& visit) { walk(visit); })};
}

void Merger::walk(const Cases::Visit& visit) const {
  CaseResult result;
  for (const Spooled& each : cases_) {
    read_spooled(spool_.seekg(each.offset), result);
    result.preset = each.preset;
    visit(result);
  }
  for (const CaseResult& gap : whole_.cases) visit(gap);
  for (const CaseResult& folder : unfinished_) visit(folder);
}

void Merger::add_shards(const Part& part) {
  if (part.head.shards.empty()) throw std::runtime_error("the results of " + part.head.subject + " name no shard");
  for (Shard shard : part.head.shards) {
    if (!part.is_merged()) shard.has_evidence = part.has_evidence;
    auto& siblings = works_[{shard.preset, shard.subject, shard.work, 1, shard.count}];
    if (!siblings.empty() && siblings.begin()->second.build != shard.build) {
      throw std::runtime_error(fmt::format("the shards of {} under {} judged different builds of it; run all on one",
                                           shard.subject, shard.preset));
    }
    if (!siblings.emplace(shard.number, shard).second) {
      throw std::runtime_error(
          fmt::format("one shard of {} under {} is given twice; leave one out, or give its run another --preset",
                      shard.subject, shard.preset));
    }
    subjects_.insert(shard.subject);
  }
  std::ranges::copy_if(part.head.rules, std::back_inserter(whole_.rules),
                       [&](const std::string& rule) { return std::ranges::count(whole_.rules, rule) == 0; });
}

// What an earlier merge lacked of a work may have come by now.
void Merger::add_cases(Part part) {
  const bool was_merged = part.is_merged();
  for (Spooled& result : part.cases) {
    if (was_merged && result.id.starts_with(gap_family) && contains_work(result.id)) continue;
    if (result.preset.empty()) result.preset = column_of(part.head.shards.front());
    cases_.push_back(std::move(result));
  }
}

bool Merger::contains_work(const std::string& id) const {
  return std::ranges::any_of(works_, [&](const auto& each) { return id.ends_with(" of " + each.first.work); });
}

void Merger::add_gaps_in(const Shard& work, const std::map<std::uint64_t, Shard>& shards) {
  for (std::uint64_t number = 1; number <= work.count; ++number) {
    if (!shards.contains(number))
      add_gap(column_of(work), fmt::format("shard {} of {} of {}", number, work.count, work.work));
  }
  if (std::ranges::none_of(shards, [](const auto& each) { return each.second.has_evidence; }))
    add_gap(column_of(work), "any evidence of " + work.work);
}

// A cell of a matrix that has only the results of another command has not run.
void Merger::add_missing_presets(const std::vector<std::string>& presets) {
  const auto is_run = [](const Shard& shard) { return shard.work.starts_with("run "); };
  const bool needs_run = std::ranges::any_of(whole_.shards, [&](const Shard& shard) {
    return is_run(shard) && std::ranges::count(presets, shard.preset) > 0;
  });
  for (const std::string& preset : std::set(presets.begin(), presets.end())) {
    const auto serves = [&](const Shard& shard) { return shard.preset == preset && (!needs_run || is_run(shard)); };
    if (std::ranges::none_of(whole_.shards, serves))
      add_gap(preset, fmt::format("{}preset {}", needs_run ? "the run of " : "", preset));
  }
}

void Merger::add_gap(const std::string& column, const std::string& what) {
  whole_.cases.push_back(required_skip(std::string(gap_family) + what, what + " is missing", column));
}

std::string Merger::column_of(const Shard& shard) const {
  return subjects_.size() > 1 ? shard.subject + ", " + shard.preset : shard.preset;
}

}  // namespace swapgate::reports
