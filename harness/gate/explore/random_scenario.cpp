#include "gate/explore/random_scenario.hpp"

#include <array>
#include <utility>
#include "gate/explore/dice.hpp"
#include "gate/scenario/plugin.hpp"

namespace swapgate::harness {
namespace {

// A project's schema over time. A candidate may have any of these, so some changes migrate and some cannot.
const std::vector<SchemaPlan>& schema_pool() {
  const FieldPlan health{1, "health", "i32"};
  const FieldPlan real_health{1, "health", "f32"};
  const FieldPlan mana{2, "mana", "i32", 7};
  const FieldPlan speed{3, "speed", "f32"};
  const FieldPlan mood{4, "mood", "mood"};
  const FieldPlan armor{5, "armor", "i16", 5};
  const MigrationPlan to_real{1, 1, "i32", "f32", 2};
  static const std::vector<SchemaPlan> pool{
      {},
      {.fields = {mana, health, mood, speed}, .items_dropped = true, .dropped = {5}},
      {.fields = {health, armor, speed, mood}, .items = true, .dropped = {2}},
      {.version = 2, .fields = {real_health, mana, speed, mood, armor}, .items_dropped = true, .migrations = {to_real}},
      {.version = 2, .fields = {mood, real_health, speed}, .items = true, .dropped = {2, 5}, .migrations = {to_real}},
      {.version = 3,
       .fields = {real_health, mana, speed, mood},
       .moods = {2, 0, 1},
       .items_dropped = true,
       .dropped = {5},
       .migrations = {to_real, {2, 4, "mood", "mood"}}},
  };
  return pool;
}

enum class Move : std::uint8_t {
  good,
  schema,
  fault,
  unfit,
  again,
  frames,
  play,
  restart,
  collect,
  kill,
  lease,
  build,
  race,
  of_plugin,
};

constexpr auto usual_weights = std::to_array<std::pair<Move, unsigned>>({
    {Move::good, 24},
    {Move::schema, 14},
    {Move::fault, 24},
    {Move::unfit, 6},
    {Move::again, 4},
    {Move::frames, 8},
    {Move::play, 2},
    {Move::restart, 4},
    {Move::collect, 2},
    {Move::kill, 3},
    {Move::lease, 1},
    {Move::build, 1},
    {Move::race, 3},
    {Move::of_plugin, 6},
});

// Adds random moves to a scenario, as far as a subject can make them.
class RandomScenarioWriter {
 public:
  RandomScenarioWriter(std::uint64_t seed, const Abilities& abilities) : dice_(seed), abilities_(abilities) {
    scenario_.id = fmt::format("explore/seed-{}", seed);
    scenario_.generations = {{std::string(first_generation), 1}};
    // Each seed leaves some moves out and favours others, which finds more than one even mix does.
    for (const auto& [move, weight] : usual_weights) weights_[move] = weight * dice_.below(4);
    weights_[Move::good] += 6;
    if (!dice_.chance(10)) weights_[Move::build] = 0;  // A real build takes as long as 30 swaps.
    allows_hangs_ = dice_.chance(3);
    watches_ = dice_.chance(40) && abilities.features.contains("authoring");
    if (abilities.features.contains("settings") && dice_.chance(50))
      scenario_.settings["checkpoint_interval_frames"] = 1 + dice_.below(8);
  }

  Scenario write() {
    for (const unsigned moves = 20 + dice_.below(60); scenario_.actions.size() < moves;) try_move(pick_move());
    if (abilities_.features.contains("settings") && dice_.chance(25)) scenario_.settings["spare_host"] = 0;
    return scenario_;
  }

 private:
  Move pick_move() {
    unsigned total = 0;
    for (const auto& [move, weight] : weights_) total += weight;
    auto picked = weights_.begin();
    for (unsigned lot = dice_.below(total); lot >= picked->second; ++picked) lot -= picked->second;
    return picked->first;
  }

  // A move that asks more than the subject can do is taken back.
  void try_move(Move move) {
    const std::size_t generations = scenario_.generations.size();
    const std::size_t actions = scenario_.actions.size();
    const std::size_t schema = schema_;
    make(move);
    const Scenario added{
        .generations = {scenario_.generations.begin() + static_cast<std::ptrdiff_t>(generations),
                        scenario_.generations.end()},
        .actions = {scenario_.actions.begin() + static_cast<std::ptrdiff_t>(actions), scenario_.actions.end()}};
    if (std::ranges::includes(abilities_.verbs, added.needed_verbs()) &&
        std::ranges::includes(abilities_.features, added.needed_features()) &&
        (!abilities_.suits || abilities_.suits(scenario_)))
      return;
    scenario_.generations.resize(generations);
    scenario_.actions.resize(actions);
    schema_ = schema;
  }

  GenerationPlan& offer(Verb verb) {
    const int number = static_cast<int>(scenario_.generations.size()) + 1;
    GenerationPlan& plan = scenario_.generations.emplace_back(GenerationPlan{
        fmt::format("g{}", number), number, static_cast<int>(1 + dice_.below(3)), schema_pool()[schema_]});
    scenario_.actions.push_back({.verb = verb, .argument = plan.name, .frames = 1 + dice_.below(3)});
    return plan;
  }

  void act(Verb verb, std::string argument = {}) { scenario_.actions.push_back({verb, std::move(argument)}); }

  void make(Move move) {
    switch (move) {
      case Move::good: offer(Verb::reload); break;
      case Move::schema: change_schema(); break;
      case Move::fault: plant_fault(offer(Verb::reload)); break;
      case Move::unfit: offer_unfit(); break;
      case Move::again: offer_again(); break;
      case Move::frames: act(Verb::step, std::to_string(1 + dice_.below(12))); break;
      case Move::play: swap_while_playing(); break;
      case Move::restart:
        schema_ = dice_.below(schema_pool().size());
        offer(Verb::restart);
        break;
      case Move::collect: act(Verb::collect); break;
      case Move::kill: act(Verb::kill, dice_.chance(85) ? "host" : "holder"); break;
      case Move::lease: act(Verb::lease, dice_.chance(50) ? "plain" : "forking"); break;
      case Move::build:
        offer(Verb::build).build_fault = dice_.chance(50) ? "" : dice_.one_of(std::array{"syntax-error", "link-error"});
        if (watches_) scenario_.actions.back().by = dice_.chance(50) ? "saving" : "renaming";
        break;
      case Move::race: race(); break;
      case Move::of_plugin:
        for (const Plugin& plugin : plugins()) {
          for (unsigned left = 1 + dice_.below(4); left > 0; --left)
            scenario_.actions.push_back(plugin.random_step(dice_));
        }
        break;
    }
  }

  // Later candidates keep a schema only if the change is likely to have been accepted.
  void change_schema() {
    const std::size_t old = std::exchange(schema_, dice_.below(schema_pool().size()));
    GenerationPlan& plan = offer(Verb::reload);
    const bool is_upgrade = plan.schema.version > schema_pool()[old].version;
    if (is_upgrade && dice_.chance(25))
      plan.fault = {.kind = dice_.one_of(std::array{"error", "segfault"}),
                    .place = "migrate",
                    .when = dice_.one_of(std::array{"always", "live"}),
                    .optional = true};
    if (plan.fault || schema_ == 0 || plan.schema.version < schema_pool()[old].version) schema_ = old;
  }

  void plant_fault(GenerationPlan& plan) {
    // A seed keeps its meaning whatever a target adds.
    std::vector<FaultKind> common(fault_kinds().begin(), fault_kinds().end());
    std::erase_if(common, [](const FaultKind& each) { return !each.only_on.empty(); });
    FaultKind kind = dice_.one_of(common);
    if (dice_.chance(35)) kind = row_named(fault_kinds(), "error");
    const bool waits = kind.effect == FaultKind::Effect::hang || kind.effect == FaultKind::Effect::wedge;
    // That one needs a migration of a reference, which random schemas lack.
    if (kind.name == "dangling-reference" || (waits && !allows_hangs_) || kind.needs_cpp ||
        !kind.sanitizer_report.empty())
      kind = row_named(fault_kinds(), "segfault");
    Place place = kind.places.empty() ? dice_.one_of(places()) : row_named(places(), dice_.one_of(kind.places));
    if (kind.name == "error" && !place.can_return_error) place = row_named(places(), "restore");
    plan.fault = {.kind = std::string(kind.name),
                  .place = std::string(place.name),
                  .when = dice_.chance(60) ? "live" : "always",
                  .once = dice_.chance(30),
                  .optional = true};
    if (place.name == "frame" && dice_.chance(50)) plan.fault->from_frame = dice_.below(4 * scenario_.actions.size());
    // A generation that can never be swapped out would leave the rest of the history with nothing to test.
    if (place.time == Place::Time::on_the_way_out && kind.effect == FaultKind::Effect::rejection)
      plan.fault->once = true;
    if (kind.effect == FaultKind::Effect::wedge) plan.fault->once = true;
    if (kind.effect == FaultKind::Effect::wedge || (place.name == "destroy" && kind.name == "error")) {
      if (!abilities_.verbs.contains("restart")) return;
      offer(Verb::reload);
      offer(Verb::reload);
      offer(Verb::restart);
    }
  }

  void offer_unfit() {
    GenerationPlan& plan = offer(Verb::reload);
    if (dice_.chance(50)) {
      scenario_.actions.back().truncate = fmt::format("{}%", dice_.below(100));
      return;
    }
    plan.schema = {};
    plan.behaviour = 1;
    plan.traits = {dice_.one_of(std::array{"wrong-major", "wrong-sdk", "no-entry", "unresolved-import",
                                           "wrong-architecture", "null-callback"})};
  }

  void offer_again() {
    const GenerationPlan plan = dice_.one_of(scenario_.generations);
    if (plan.build_fault.empty() && !plan.hold_point) act(Verb::reload, plan.name);
  }

  // Frames that run freely make any fault's timing a matter of chance, so a restart leaves none planted.
  void swap_while_playing() {
    offer(Verb::restart);
    act(Verb::resume);
    for (unsigned swaps = 1 + dice_.below(4); swaps > 0; --swaps) offer(Verb::reload);
    act(Verb::pause);
  }

  // Something else happens while a candidate is held in its rehearsal.
  void race() {
    GenerationPlan& plan = offer(Verb::reload);
    const std::string gate = plan.name;
    plan.hold_point = {.name = gate, .place = "constructor", .when = "trial", .optional = true};
    scenario_.actions.back().wait = false;
    act(Verb::reach, gate);
    const unsigned other = dice_.below(4);
    if (other == 0) act(Verb::step, "2");
    if (other == 1) act(Verb::collect);
    if (other == 2) act(Verb::kill, "host");
    if (other == 3) offer(Verb::reload);
    act(Verb::open, gate);
    act(Verb::await);
  }

  Dice dice_;
  const Abilities& abilities_;
  Scenario scenario_;
  std::map<Move, unsigned> weights_;
  bool allows_hangs_ = false;
  bool watches_ = false;
  std::size_t schema_ = 0;
};

}  // namespace

Scenario random_scenario(std::uint64_t seed, const Abilities& abilities) {
  return RandomScenarioWriter(seed, abilities).write();
}

}  // namespace swapgate::harness
