#include "cli/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "cli/mistakes.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

std::vector<Scenario> catalogue_of(const Selection& selection) {
  if (selection.scenarios.empty()) return read_catalogue(Installation::of_this_program().share / "scenarios");
  if (!fs::is_directory(selection.scenarios)) {
    throw ToolError("--scenarios takes a folder, and {} is none; to run one file, use 'swapgate replay'",
                    selection.scenarios);
  }
  return read_catalogue(selection.scenarios);
}

bool matches(const std::string& filter, const Scenario& scenario) {
  return ::fnmatch(filter.c_str(), scenario.id.c_str(), FNM_CASEFOLD) == 0;
}

bool matches_any(const std::string& filter, const std::vector<Scenario>& scenarios) {
  return std::ranges::any_of(scenarios, [&](const Scenario& scenario) { return matches(filter, scenario); });
}

// What to say after a filter that matches none of the scenarios.
std::string help_with_filter(const std::string& filter, const std::vector<Scenario>& scenarios) {
  for (const std::string& wider : {filter + "/*", filter + "*", concat("*", filter, "*")}) {
    if (matches_any(wider, scenarios)) return concat("; did you mean '", wider, "'?");
  }
  std::set<std::string> families;
  std::vector<std::string> names;
  for (const Scenario& scenario : scenarios) {
    names.push_back(scenario.id);
    families.insert(scenario.id.substr(0, scenario.id.find('/')) + "/*");
  }
  names.insert(names.end(), families.begin(), families.end());
  if (const std::string nearest = near_miss(filter, names); !nearest.empty() || names.empty()) return nearest;
  return fmt::format("; 'swapgate list' shows all ids, and these are their families: {}", fmt::join(families, " "));
}

}  // namespace

std::vector<Term> terms_of(const std::vector<Scenario>& scenarios) {
  std::vector<Term> terms;
  terms.reserve(scenarios.size());
  for (const Scenario& scenario : scenarios) terms.push_back({scenario.id, scenario.about});
  return terms;
}

void Selection::add_to(Command& command) {
  command.heading("Which scenarios");
  command.list("--filter", "GLOB", filters, "Only those whose id matches, such as 'file/*'").suggests([] {
    return terms_of(catalogue_of({}));
  });
  command.text("--shard", "K/N", shard, "Split them into N parts, and take only the Kth");
  command.text("--scenarios", "DIR", scenarios,
               "Take your own scenarios, which are the files FAMILY/NAME.toml in this folder");
}

std::vector<Scenario> select_scenarios(const Selection& selection, std::string_view target) {
  std::vector<Scenario> scenarios = catalogue_of(selection);
  if (scenarios.empty()) fmt::print(stderr, "swapgate: {} has no file FAMILY/NAME.toml\n", selection.scenarios);
  std::erase_if(scenarios, [&](const Scenario& scenario) { return !scenario.is_for(target); });
  for (const std::string& filter : selection.filters) {
    if (matches_any(filter, scenarios)) continue;
    fmt::print(stderr, "swapgate: --filter {} matches no scenario for {}{}\n", quote(filter), target,
               help_with_filter(filter, scenarios));
    return {};  // Or a mistyped family would drop out of a gate unnoticed.
  }
  std::erase_if(scenarios, [&](const Scenario& scenario) {
    return !selection.filters.empty() && std::ranges::none_of(selection.filters, [&](const std::string& filter) {
      return matches(filter, scenario);
    });
  });
  return scenarios;
}

reports::Shard parse_shard(std::string_view text) {
  std::string_view count = text;
  const reports::Shard shard{.number = parse_number<std::uint64_t>(take_word(count, '/')).value_or(0),
                             .count = parse_number<std::uint64_t>(count).value_or(0)};
  if (shard.number - 1 >= shard.count || shard.count > reports::shards_limit) {
    throw ToolError("--shard is K/N with K from 1 to N, and N up to {}, not '{}'", reports::shards_limit, text);
  }
  return shard;
}

// By the id alone, so that adding a scenario moves no other.
void keep_only(const reports::Shard& shard, std::vector<Scenario>& scenarios) {
  std::erase_if(scenarios, [&](const Scenario& each) {
    return std::stoull(digest_of(each.id).substr(0, 8), nullptr, 16) % shard.count != shard.number - 1;
  });
}

}  // namespace swapgate::harness
