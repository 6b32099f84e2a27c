#include "gate/explore/shrink.hpp"

namespace swapgate::harness {
namespace {

using Test = std::function<bool(const Scenario&)>;

bool is_named_by(const Action& action, const GenerationPlan& plan) {
  return action.form().argument == VerbForm::Argument::generation && action.argument == plan.name;
}

Scenario without_unused_generations(Scenario scenario) {
  std::erase_if(scenario.generations, [&](const GenerationPlan& plan) {
    return plan.name != first_generation &&
           std::ranges::none_of(scenario.actions, [&](const Action& action) { return is_named_by(action, plan); });
  });
  for (int number = 0; GenerationPlan & plan : scenario.generations) plan.number = ++number;
  return scenario;
}

// A gate needs its generation, a request that does not wait, and an `open`. Otherwise the scenario would only hang.
bool is_well_formed(const Scenario& scenario) {
  std::set<std::string> closed;
  for (const Action& action : scenario.actions) {
    if (action.form().argument == VerbForm::Argument::generation) {
      if (const auto& gate = scenario.generation(action.argument).hold_point) closed.insert(gate->name);
    }
    if ((action.verb == Verb::reach || action.verb == Verb::open) && !closed.contains(action.argument)) return false;
    if (action.verb == Verb::open) closed.erase(action.argument);
    if (action.verb == Verb::await && !closed.empty()) return false;
  }
  return !scenario.actions.empty();
}

bool try_instead(Scenario& scenario, Scenario simpler, const Test& still_fails) {
  simpler = without_unused_generations(std::move(simpler));
  if (simpler == scenario || !is_well_formed(simpler) || !still_fails(simpler)) return false;
  scenario = std::move(simpler);
  return true;
}

// From the end, since what follows a failure is the likeliest to be needless.
bool remove_runs_of(std::size_t length, Scenario& scenario, const Test& still_fails) {
  bool removed = false;
  for (std::size_t end = scenario.actions.size(); end > 0; end -= std::min(end, length)) {
    Scenario simpler = scenario;
    const auto stop = simpler.actions.begin() + static_cast<std::ptrdiff_t>(end);
    simpler.actions.erase(stop - static_cast<std::ptrdiff_t>(std::min(end, length)), stop);
    removed = try_instead(scenario, std::move(simpler), still_fails) || removed;
  }
  return removed;
}

bool simplify_details(Scenario& scenario, const Test& still_fails) {
  bool simplified = false;
  const auto try_edit = [&](const auto& edit) {
    Scenario simpler = scenario;
    edit(simpler);
    simplified = try_instead(scenario, std::move(simpler), still_fails) || simplified;
  };
  try_edit([](Scenario& simpler) { simpler.settings.clear(); });
  for (std::size_t index = 0; index < scenario.generations.size(); ++index) {
    try_edit([&](Scenario& simpler) { simpler.generations[index].fault.reset(); });
    try_edit([&](Scenario& simpler) { simpler.generations[index].schema = {}; });
    try_edit([&](Scenario& simpler) { simpler.generations[index].traits.clear(); });
  }
  for (std::size_t index = 0; index < scenario.actions.size(); ++index) {
    try_edit([&](Scenario& simpler) { simpler.actions[index].frames = Action().frames; });
  }
  return simplified;
}

}  // namespace

Scenario shrink(Scenario scenario, const Test& still_fails) {
  for (std::size_t length = scenario.actions.size() / 2; length > 1; length /= 2)
    remove_runs_of(length, scenario, still_fails);
  while (remove_runs_of(1, scenario, still_fails) || simplify_details(scenario, still_fails)) {
  }
  return scenario;
}

}  // namespace swapgate::harness
