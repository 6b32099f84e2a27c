#include "gate/driver/environment.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <iterator>

#include "system/text.hpp"
#include "targets/linux/sanitizer_options.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

// A subject that can be told of a deadline gets a short one only where a hang is planted, since a busy machine must
// not look like a hang.
constexpr std::chrono::milliseconds planted_hang_deadline = 2s;
constexpr std::chrono::milliseconds usual_hang_deadline = 40s;
constexpr std::chrono::milliseconds planted_build_hang_deadline = 10s;
constexpr std::chrono::milliseconds no_deadline = 24h;

}  // namespace

std::vector<std::string> environment_for(const Scenario& scenario, const Path& witness_folder, std::size_t play,
                                         bool is_debugging) {
  const auto& plans = scenario.generations;
  const bool module_hangs =
      std::ranges::any_of(plans, [](const GenerationPlan& plan) { return plan.fault && plan.hangs(); });
  const bool build_hangs = std::ranges::count(plans, "hang", &GenerationPlan::build_fault) > 0;
  auto deadline = module_hangs ? planted_hang_deadline : usual_hang_deadline;
  if (is_debugging) deadline = no_deadline;
  std::vector<std::string> variables{
      concat("SWAPGATE_WITNESS=", witness_folder.native()), concat("SWAPGATE_PLAY=", play),
      concat("SWAPGATE_HANG_MS=", deadline.count()),
      concat("SWAPGATE_BUILD_HANG_MS=", (build_hangs ? planted_build_hang_deadline : no_deadline).count())};
  std::ranges::copy(sanitizer_variables(witness_folder / "sanitizer"), std::back_inserter(variables));
  for (const auto& [key, value] : scenario.settings) {
    std::string name = "SWAPGATE_" + key;
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    variables.push_back(concat(name, "=", value));
  }
  return variables;
}

}  // namespace swapgate::harness
