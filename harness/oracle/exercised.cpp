// A scenario whose fault never fired, whose gate was never reached or whose game never ran has shown nothing.
#include "oracle/checker.hpp"

namespace swapgate::harness {
namespace {

struct Exercised {
  void on(const Requested& request) { used.insert(request.generation); }
  void on(const Witnessed& seen) { events.emplace(seen.event, seen.generation); }

  std::set<int>& used;
  std::set<std::pair<std::string, int>>& events;
};

}  // namespace

void check_all_was_exercised(const Evidence& evidence, Verdicts& verdicts) {
  std::set<int> used;
  std::set<std::pair<std::string, int>> events;
  for (std::size_t play = 0; play < evidence.plays.size(); ++play)
    verdicts.walk(evidence, play, Exercised{used, events});
  for (const GenerationPlan& plan : evidence.scenario.generations) {
    const std::string name = label(evidence, plan.number);
    if ((!plan.traits.empty() || !plan.build_fault.empty()) && !used.contains(plan.number))
      verdicts.untested("no step asks for " + name);
    // An incompatible module's fault is there to be never reached.
    if (plan.fault && !plan.fault->optional && plan.fitness() != Trait::Fitness::incompatible &&
        !events.contains({"fault", plan.number})) {
      verdicts.untested(fmt::format("the fault of {} never fired", name));
    }
    if (plan.gate && !plan.gate->optional && !events.contains({"gate", plan.number})) {
      verdicts.untested(fmt::format("the gate of {} was never reached", name));
    }
  }
  if (std::ranges::none_of(events, [](const auto& event) { return event.first == "frame"; }))
    verdicts.untested("the specimen witnessed no frame");
}

}  // namespace swapgate::harness
