#include "gate/explore/random_deliveries.hpp"

#include "gate/explore/dice.hpp"

namespace swapgate::harness {
namespace {

// Adds random deliveries to a scenario.
class DeliveryWriter {
 public:
  DeliveryWriter(std::uint64_t seed, std::vector<Alteration> alterations)
      : dice_(seed), alterations_(std::move(alterations)) {
    scenario_.id = fmt::format("explore/seed-{}", seed);
    scenario_.generations = {{std::string(first_generation), 1}};
    // Each seed leaves some kinds out, so that one bug does not end every history before the others show.
    const bool allows_hangs = dice_.chance(5);
    std::erase_if(alterations_, [&](const Alteration& each) {
      return dice_.chance(50) || (each.fault == "endless-loop" && !allows_hangs);
    });
    for (unsigned* percent : {&cuts_, &overwrites_, &deletions_, &bursts_, &same_times_})
      *percent = 10 * dice_.below(3);
  }

  Scenario write() {
    for (const unsigned steps = 8 + dice_.below(16); scenario_.actions.size() < steps;) add_step();
    return scenario_;
  }

 private:
  GenerationPlan& new_generation() {
    const int number = static_cast<int>(scenario_.generations.size()) + 1;
    return scenario_.generations.emplace_back(
        GenerationPlan{.name = fmt::format("g{}", number), .number = number, .behaviour = dice_.chance(50) ? 1 : 2});
  }

  void alter(GenerationPlan& plan) {
    const Alteration alteration = dice_.one_of(alterations_);
    if (!alteration.trait.empty()) plan.traits = {alteration.trait};
    if (!alteration.fault.empty()) plan.fault = {.kind = alteration.fault, .place = alteration.place};
  }

  void add_step() {
    Action action{.verb = Verb::reload};
    const bool is_new = dice_.chance(85);
    action.argument = is_new ? new_generation().name : dice_.one_of(scenario_.generations).name;
    if (dice_.chance(overwrites_)) action.by = "overwriting";

    if (is_new && !alterations_.empty() && dice_.chance(25)) {
      alter(scenario_.generations.back());
    } else if (is_new && dice_.chance(cuts_)) {
      action.truncate = fmt::format("{}%", dice_.below(100));
    } else if (is_new && dice_.chance(deletions_)) {
      action.by = "deleting";
    } else if (is_new && dice_.chance(bursts_)) {
      action.verb = Verb::deliver;
      action.frames = 0;
    } else if (is_new && dice_.chance(same_times_)) {
      action.same_time = true;
    }
    scenario_.actions.push_back(action);
  }

  Dice dice_;
  std::vector<Alteration> alterations_;
  Scenario scenario_;
  // In percent.
  unsigned cuts_ = 0;
  unsigned overwrites_ = 0;
  unsigned deletions_ = 0;
  unsigned bursts_ = 0;
  unsigned same_times_ = 0;
};

}  // namespace

Scenario random_deliveries(std::uint64_t seed, const std::vector<Alteration>& alterations) {
  return DeliveryWriter(seed, alterations).write();
}

}  // namespace swapgate::harness
