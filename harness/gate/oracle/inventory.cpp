#include "gate/oracle/inventory.hpp"

#include <algorithm>

namespace swapgate::harness {

bool do_images_pile_up(const Play& play) {
  std::vector<std::size_t> counts;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    if (sample.moment == Sampled::Moment::settled) counts.push_back(sample.images.size());
  }
  const std::size_t third = counts.size() / 3;
  return third > 1 && counts.back() >= counts[counts.size() - 1 - third] + (third / 2);
}

std::size_t files_that_wine_keeps(const Evidence& evidence, const Play& play) {
  if (evidence.subject.target != "windows") return 0;
  return static_cast<std::size_t>(std::ranges::count_if(play.attempts(), [&](const Request& attempt) {
    return evidence.scenario.generation(attempt.generation).has("missing-library");
  }));
}

Inventory gained(const Inventory& before, const Inventory& after) {
  Inventory more;
  for (const auto& [name, count] : after) {
    const std::size_t earlier = before.contains(name) ? before.at(name) : 0;
    if (count > earlier) more[name] = count - earlier;
  }
  return more;
}

std::string name_some(const Inventory& inventory) {
  constexpr std::size_t most_names = 3;
  std::vector<std::pair<std::string, std::size_t>> entries(inventory.begin(), inventory.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& entry) { return entry.second; });
  std::string text;
  for (std::size_t index = 0; index < std::min(entries.size(), most_names); ++index) {
    const auto& [name, count] = entries[index];
    text += concat(index > 0 ? ", " : "", count > 1 ? concat(count, " of ") : "", name);
  }
  return entries.size() > most_names ? concat(text, " and ", entries.size() - most_names, " more") : text;
}

}  // namespace swapgate::harness
