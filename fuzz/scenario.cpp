// A scenario file is refused with its name and a line, or reads the same after being written out.
#include "gate/scenario/scenario.hpp"

#include "gate/generator/source.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate::harness;
  std::vector<Scenario> scenarios;
  try {
    scenarios = parse_scenarios(swapgate::fuzz::as_text(data, size), "input.toml", "fuzz/input");
  } catch (const std::runtime_error& error) {
    REQUIRE(std::string_view(error.what()).starts_with("input.toml:"));
    return 0;
  }
  REQUIRE(!scenarios.empty());
  const Scenario& scenario = scenarios.back();
  for (const GenerationPlan& plan : scenario.generations) {
    for (const std::string& word : stamp_of(plan))
      REQUIRE(word.size() < 32 && word.find_first_of("\"\\\n") == std::string::npos);
  }
  if (scenario.actions.size() > 200) return 0;  // Only slow, and no different.
  REQUIRE(parse_scenarios(to_toml(scenario), "again.toml", "other/id") == std::vector{scenario});
  return 0;
}
