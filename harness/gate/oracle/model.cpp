#include "gate/oracle/model.hpp"

#include <cmath>

namespace swapgate::harness {
namespace {

bool is_real(const std::string& kind) { return kind == "f32" || kind == "f64"; }

double wrapped(double value, const std::string& kind) {
  if (kind == "mood") return std::fmod(value, 3);
  return std::fmod(value, kind == "i8" ? 100 : 1000);
}

int target_of(std::size_t actor) { return static_cast<int>((actor + 1) % 3) + 1; }

bool fits(double value, const std::string& kind) {
  if (kind == "i8") return value <= INT8_MAX;
  return kind == "i16" ? value <= INT16_MAX : kind != "i32" || value <= INT32_MAX;
}

// The fields between two schemas.
struct Passage {
  std::map<int, std::string> kinds;
  std::set<int> converted;
  std::set<int> up_to_date;  // Converted by the last step, or from another kind.
};

Result<> apply(const MigrationPlan& migration, const SchemaPlan& from, GameState& state, Passage& passage) {
  if (migration.field == 0 || migration.field == SchemaPlan::target_field) return {};
  if (!passage.kinds.contains(migration.field)) return fail("a migration reads the missing field ", migration.field);
  const bool is_numbered = passage.kinds[migration.field] == "mood" && !passage.converted.contains(migration.field);
  for (auto& actor : state.actors) {
    double& value = actor[migration.field];
    if (is_numbered) value = from.moods[static_cast<std::size_t>(value)];
    value *= migration.factor;
    if (!is_real(migration.becomes)) value = std::trunc(value);
    if (migration.becomes == "mood") value = wrapped(value, "mood");
  }
  passage.kinds[migration.field] = migration.becomes;
  passage.converted.insert(migration.field);
  return {};
}

Result<> migrate(const SchemaPlan& from, const SchemaPlan& to, GameState& state, Passage& passage) {
  if (to.version < from.version) return fail("it is a downgrade");
  for (int version = from.version; version < to.version; ++version) {
    if (std::ranges::count(to.migrations, version, &MigrationPlan::from) == 0)
      return fail("version ", version, " has no migration");
    for (const MigrationPlan& migration : to.migrations) {
      if (migration.from != version) continue;
      const auto kind = passage.kinds.find(migration.field);
      if (version + 1 == to.version || (kind != passage.kinds.end() && kind->second != migration.becomes))
        passage.up_to_date.insert(migration.field);
      if (auto applied = apply(migration, from, state, passage); !applied) return applied;
    }
  }
  return {};
}

Result<> receive(const FieldPlan& field, const SchemaPlan& from, const SchemaPlan& to, GameState& state,
                 Passage& passage) {
  const auto kind = passage.kinds.extract(field.id);
  if (kind.empty()) {
    if (!field.fallback) return fail(field.name, " is new and has no default");
    for (auto& actor : state.actors) actor[field.id] = *field.fallback;
    return {};
  }
  if (kind.mapped() != field.kind) return fail(field.name, " changed its kind with no migration");
  for (auto& actor : state.actors) {
    if (!fits(actor[field.id], field.kind)) return fail(field.name, " is out of range");
  }
  if (passage.up_to_date.contains(field.id)) return {};
  if (field.kind == "mood" && from.moods != to.moods) return fail("the moods were renumbered with no migration");
  return {};
}

// A field that keeps its name under a new id was renumbered, and no value may cross unconverted under either id.
Result<> check_ids(const SchemaPlan& from, const SchemaPlan& to, const Passage& passage) {
  const auto crosses = [&](int id) {
    return passage.kinds.contains(id) && !passage.converted.contains(id) &&
           std::ranges::count(to.fields, id, &FieldPlan::id) > 0;
  };
  for (const FieldPlan& old : from.fields) {
    const auto field = std::ranges::find(to.fields, old.name, &FieldPlan::name);
    if (field != to.fields.end() && field->id != old.id && (crosses(old.id) || crosses(field->id)))
      return fail(old.name, " has another id");
  }
  return {};
}

Pairs as_witnessed(const GameState& state, const SchemaPlan& schema) {
  Pairs pairs{{"frame", std::to_string(state.frame)}, {"random", std::to_string(state.random)}};
  for (std::size_t actor = 0; actor < state.actors.size(); ++actor) {
    pairs[fmt::format("actor{}.target", actor + 1)] = std::to_string(target_of(actor));
    for (const FieldPlan& field : schema.fields) {
      pairs[fmt::format("actor{}.{}", actor + 1, field.name)] =
          fmt::format("{:.12g}", state.actors[actor].at(field.id));
    }
  }
  if (state.item_charge) pairs["item.charge"] = std::to_string(*state.item_charge);
  if (schema.bulk_bytes > 0) pairs[std::string(bulk_field)] = std::to_string(schema.bulk_bytes);
  return pairs;
}

std::string value_in(const Pairs& pairs, const std::string& key) {
  return pairs.contains(key) ? pairs.at(key) : "absent";
}

// The field that a new schema's one continues, if any.
const FieldPlan* predecessor_of(const FieldPlan& field, const SchemaPlan& from, const SchemaPlan& to) {
  const auto namesake = std::ranges::find(from.fields, field.name, &FieldPlan::name);
  if (namesake != from.fields.end()) return &*namesake;
  const auto renamed = std::ranges::find(from.fields, field.id, &FieldPlan::id);
  const bool is_renamed =
      renamed != from.fields.end() && std::ranges::count(to.fields, renamed->name, &FieldPlan::name) == 0;
  return is_renamed ? &*renamed : nullptr;
}

}  // namespace

GameState initial_state(const SchemaPlan& schema) {
  GameState state{.random = 88172645463325252U};
  for (std::size_t actor = 0; actor < state.actors.size(); ++actor) {
    for (const FieldPlan& field : schema.fields) {
      state.actors[actor][field.id] =
          field.fallback ? *field.fallback : wrapped((200.0 * field.id) + static_cast<double>(actor), field.kind);
    }
  }
  return state;
}

GameState after_frame(GameState state, const GenerationPlan& generation) {
  ++state.frame;
  state.random ^= state.random << 13U;
  state.random ^= state.random >> 7U;
  state.random ^= state.random << 17U;
  for (std::size_t actor = 0; actor < state.actors.size(); ++actor) {
    const int luck = static_cast<int>((state.random >> (8 * actor)) % 3) + target_of(actor);
    for (const FieldPlan& field : generation.schema.fields) {
      const double growth = (field.id * generation.behaviour) + luck + (is_real(field.kind) ? 0.5 : 0);
      double& value = state.actors[actor][field.id];
      value = wrapped(value + (field.kind == "mood" ? 1 : growth), field.kind);
    }
  }
  if (generation.schema.items) state.item_charge = (state.item_charge.value_or(0) + 1) % 1000;
  return state;
}

Result<GameState> carry(GameState state, const SchemaPlan& from, const SchemaPlan& to) {
  Passage passage;
  for (const FieldPlan& field : from.fields) passage.kinds[field.id] = field.kind;
  if (auto migrated = migrate(from, to, state, passage); !migrated) return pass_on(migrated);
  if (auto stable = check_ids(from, to, passage); !stable) return pass_on(stable);
  for (const FieldPlan& field : to.fields) {
    if (auto received = receive(field, from, to, state, passage); !received) return pass_on(received);
  }
  for (const auto& [id, kind] : passage.kinds) {
    if (std::ranges::count(to.dropped, id) == 0) return fail("field ", id, " is gone but not declared dropped");
    for (auto& actor : state.actors) actor.erase(id);
  }
  if (from.items && !to.items && !to.items_dropped) return fail("items are gone but not declared dropped");
  if (!to.items) state.item_charge.reset();
  return state;
}

GameState carry_by_name(GameState state, const SchemaPlan& from, const SchemaPlan& to) {
  auto actors = initial_state(to).actors;
  for (const FieldPlan& field : to.fields) {
    const FieldPlan* old = predecessor_of(field, from, to);
    for (std::size_t actor = 0; old != nullptr && actor < actors.size(); ++actor) {
      const double value = state.actors[actor].at(old->id);
      actors[actor][field.id] = is_real(field.kind) ? value : std::trunc(value);
    }
  }
  state.actors = std::move(actors);
  if (!to.items) state.item_charge.reset();
  return state;
}

GameState numbers_in(const Pairs& witnessed, const SchemaPlan& schema) {
  GameState state = initial_state(schema);
  for (std::size_t actor = 0; actor < state.actors.size(); ++actor) {
    for (const FieldPlan& field : schema.fields) {
      const std::string value = value_in(witnessed, fmt::format("actor{}.{}", actor + 1, field.name));
      if (field.kind != "mood") state.actors[actor][field.id] = std::strtod(value.c_str(), nullptr);
    }
  }
  return state;
}

std::optional<StateDifference> difference(const GameState& expected, const SchemaPlan& schema, const Pairs& witnessed) {
  Pairs wanted = as_witnessed(expected, schema);
  if (wanted == witnessed) return std::nullopt;
  Pairs keys = wanted;
  keys.insert(witnessed.begin(), witnessed.end());
  std::string key = "frame";  // If that differs, it explains all the rest.
  for (auto next = keys.begin(); value_in(wanted, key) == value_in(witnessed, key); ++next) key = next->first;
  const std::string value = value_in(witnessed, key);
  const std::string owner = key.substr(0, key.find('.') + 1);
  const auto source = std::ranges::find_if(wanted, [&](const auto& pair) {
    return !owner.empty() && pair.first.starts_with(owner) && pair.second == value;
  });
  std::string message =
      key == bulk_field ? fmt::format("only the first {} of its array's {} bytes are right", value, schema.bulk_bytes)
                        : fmt::format("{} is {}, expected {}", key, value, value_in(wanted, key));
  if (source != wanted.end()) message += fmt::format(" ({} was {})", value, source->first);
  return StateDifference{.field = key, .message = message, .expected = std::move(wanted)};
}

std::vector<reports::FieldChange> tabulate(const Pairs& last, const StateDifference& wrong, const Pairs& witnessed) {
  Pairs keys = wrong.expected;
  keys.insert(witnessed.begin(), witnessed.end());
  std::vector<reports::FieldChange> rows;
  for (const auto& [key, unused] : keys) {
    rows.push_back({.field = key,
                    .before = value_in(last, key),
                    .after = value_in(witnessed, key),
                    .expected = value_in(wrong.expected, key),
                    .is_first_wrong = key == wrong.field});
  }
  return rows;
}

}  // namespace swapgate::harness
