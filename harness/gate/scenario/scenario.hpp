// A scenario: generations, steps and expectations. docs/scenarios.md describes the file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/scenario/verbs.hpp"
#include "gate/scenario/vocabulary.hpp"
#include "subjects/delivery.hpp"

namespace swapgate::harness {

struct FieldPlan {
  int id = 0;
  std::string name;
  std::string kind;  // i8, i16, i32, i64, f32, f64 or mood
  std::optional<int> fallback;

  bool operator==(const FieldPlan&) const = default;
};

struct MigrationPlan {
  int from = 1;
  int field = 0;  // 0: the step changes nothing.
  std::string was = "i32";
  std::string becomes = "i32";
  int factor = 1;

  bool operator==(const MigrationPlan&) const = default;
};

// The fields of the specimen's actors.
struct SchemaPlan {
  static constexpr int target_field = 100;

  int version = 1;
  std::vector<FieldPlan> fields{{1, "health", "i32"}, {2, "mana", "i32"}, {3, "speed", "f32"}, {4, "mood", "mood"}};
  std::vector<int> moods{0, 1, 2};  // The numbers of calm, angry and tired.
  bool items = false;               // A further type of object.
  bool items_dropped = false;
  std::vector<int> dropped;
  std::vector<MigrationPlan> migrations;
  // These two are the same in all generations of a scenario.
  std::size_t bulk_bytes = 0;
  std::string pointer;  // What the state keeps one to, if anything: literal, function, vtable or block.

  bool operator==(const SchemaPlan&) const = default;
};

struct FaultPlan {
  std::string kind;
  std::string place;
  std::string when = "always";  // Or only in a "live" process, or only in one on "trial".
  bool once = false;
  std::uint64_t from_frame = 0;
  bool optional = false;  // Whether the scenario may end before it fires.

  bool operator==(const FaultPlan&) const = default;
};

// Where a generation waits until the scenario lets it go on. A scenario file calls it `gate`.
struct HoldPoint {
  std::string name;
  std::string place;  // Or "compile".
  std::string when = "always";
  bool optional = false;  // Whether a request may end before it is reached.

  bool operator==(const HoldPoint&) const = default;
};

struct GenerationPlan {
  std::string name;
  int number = 0;  // From 1, in the file's order.
  int behaviour = 1;
  SchemaPlan schema;
  std::vector<std::string> traits;
  std::optional<FaultPlan> fault;
  std::optional<HoldPoint> hold_point;
  std::string build_fault;

  // The next of three behaviours, so that neighbours differ.
  static int behaviour_for(int number) { return ((number - 1) % 3) + 1; }
  [[nodiscard]] bool has(std::string_view trait) const { return std::ranges::count(traits, trait) > 0; }
  [[nodiscard]] bool is_plain() const { return traits.empty() && !fault; }
  // That of its worst trait.
  [[nodiscard]] Trait::Fitness fitness() const;
  // Whether a trait of it must be refused.
  [[nodiscard]] bool is_unfit() const;
  [[nodiscard]] bool hangs() const;
  [[nodiscard]] bool needs_cpp() const;
  bool operator==(const GenerationPlan&) const = default;
};

// Each part binds a subject that has the features for it. The rules bind all.
struct Expectation {
  std::string verdict;
  std::string step;
  std::string cause;                        // Part of it.
  std::string reason;                       // The code of a notice.
  std::string runs;                         // The generation of the next frame.
  std::optional<std::uint64_t> resumes_at;  // The frame that play goes on from.

  [[nodiscard]] bool is_of_an_answer() const { return !verdict.empty() || !step.empty() || !cause.empty(); }
  [[nodiscard]] bool is_of_a_frame() const { return !runs.empty() || resumes_at; }
  // The parts that bind a subject with these features.
  [[nodiscard]] Expectation binding(const std::set<std::string>& features) const;
  bool operator==(const Expectation&) const = default;
};

// One step of a scenario.
struct Action {
  Verb verb = Verb::step;
  std::string argument;
  Expectation expect;
  bool wait = true;          // Otherwise a later `await` takes the answer.
  std::uint64_t frames = 2;  // Run afterwards, to see what the answer was worth.
  std::string truncate;
  std::string by;  // How a file is delivered or damaged.
  std::string file;
  bool same_time = false;
  bool second = false;  // For a second copy of the subject, in the same folder.
  std::string plugin_verb;

  [[nodiscard]] bool hands_over_a_file() const {
    return verb == Verb::load || verb == Verb::reload || verb == Verb::restart || verb == Verb::deliver;
  }
  // A build that the subject's watcher is to start.
  [[nodiscard]] bool is_watched() const { return verb == Verb::build && !by.empty(); }
  [[nodiscard]] bool needs_windows() const { return verb == Verb::debug || by == "holding" || by == "protecting"; }
  [[nodiscard]] const VerbForm& form() const;
  // Of the file that it hands over.
  [[nodiscard]] Manner manner() const;
  bool operator==(const Action&) const = default;
};

struct Scenario {
  std::string id;
  std::string about;
  std::string subject;               // The built-in one on which it failed, for replay.
  std::vector<std::string> targets;  // Empty: all.
  std::map<std::string, std::int64_t> settings;
  std::vector<GenerationPlan> generations;
  std::vector<Action> actions;

  [[nodiscard]] const GenerationPlan& generation(std::string_view name) const;
  [[nodiscard]] const GenerationPlan& generation(int number) const;
  [[nodiscard]] bool is_for(std::string_view target) const {
    return targets.empty() || std::ranges::count(targets, target) > 0;
  }
  // The optional verbs and the features that a subject needs for this scenario.
  [[nodiscard]] std::set<std::string> needed_verbs() const;
  [[nodiscard]] std::set<std::string> needed_features() const;
  // Whether it offers a few generations again and again, so that a slow leak shows.
  [[nodiscard]] bool is_repetitive() const;
  bool operator==(const Scenario&) const = default;
};

inline constexpr std::string_view first_generation = "first";

// One per cell of the file's matrix. `id` is used unless the file gives its own.
std::vector<Scenario> parse_scenarios(std::string_view text, const std::string& file_name, const std::string& id);
std::vector<Scenario> read_scenarios(const Path& file);
// Every FAMILY/NAME.toml in the folder, by id.
std::vector<Scenario> read_catalogue(const Path& folder);
std::string to_toml(const Scenario& scenario);

}  // namespace swapgate::harness
