// Plans how each type gets from the checkpoint's schema to the module's, from the two declarations alone, and then
// carries every object across.
#include <algorithm>
#include <cmath>
#include <deque>

#include "checkpoint_format.hpp"
#include "support/module_call.hpp"

namespace swapgate {
namespace {

using checkpoint_format::kind_name;

// A field on its way. Migrations may add columns and change their kinds.
struct Column {
  Field field;
  bool converted = false;
  bool is_up_to_date = false;  // The last step converts it, or it has been of another kind.
};

struct Conversion {
  const swg_migration* migration;
  std::size_t column;
};

// The conversions of one version step all see the record as it was before that step.
struct VersionStep {
  std::vector<swg_kind> kinds_before;  // Of each column.
  std::vector<Conversion> conversions;
};

struct Source {
  std::size_t column = 0;
  const swg_value* fallback = nullptr;  // The default, if there is no column.
};

struct TypePlan {
  std::vector<Column> columns;
  std::vector<VersionStep> steps;
  std::vector<Source> sources;  // One per field of the new type.
};

std::span<const swg_migration> migrations_of(const swg_schema& schema) {
  return {schema.migrations, schema.migration_count};
}

bool is_dropped(const swg_schema& schema, std::uint32_t type, std::uint32_t field) {
  return std::ranges::any_of(std::span(schema.dropped, schema.dropped_count),
                             [&](const swg_dropped& drop) { return drop.type == type && drop.field == field; });
}

std::size_t find_column(const std::vector<Column>& columns, std::uint32_t id) {
  const auto column = std::ranges::find(columns, id, [](const Column& each) { return each.field.id; });
  return static_cast<std::size_t>(column - columns.begin());
}

Result<> check_versions(std::uint32_t old_version, const swg_schema& schema) {
  if (schema.version < old_version) {
    return fail(Failure::needs_migration, "the state has schema version ", old_version, " and the module only ",
                schema.version);
  }
  for (std::uint32_t version = old_version; version < schema.version; ++version) {
    if (std::ranges::count(migrations_of(schema), version, &swg_migration::from_version) == 0) {
      return fail(Failure::needs_migration, "no migration leads from schema version ", version, " to ", version + 1);
    }
  }
  return {};
}

void plan_steps(TypePlan& plan, std::uint32_t type, std::uint32_t old_version, const swg_schema& schema) {
  for (std::uint32_t version = old_version; version < schema.version; ++version) {
    VersionStep step;
    for (const Column& column : plan.columns) step.kinds_before.push_back(column.field.kind);
    for (const swg_migration& migration : migrations_of(schema)) {
      if (migration.from_version != version || migration.type != type || migration.convert == nullptr) continue;
      const std::size_t column = find_column(plan.columns, migration.field);
      if (column == plan.columns.size()) {
        plan.columns.push_back({{migration.field, 0, concat("field ", migration.field), 0, {}}});
      }
      plan.columns[column].is_up_to_date |=
          version + 1 == schema.version || plan.columns[column].field.kind != migration.kind;
      plan.columns[column].field.kind = migration.kind;
      plan.columns[column].converted = true;
      step.conversions.push_back({&migration, column});
    }
    plan.steps.push_back(std::move(step));
  }
}

Result<> check_unchanged(const std::string& path, const Column& column, const Field& field) {
  const Field& old = column.field;
  if (old.kind != field.kind) {
    return fail(Failure::needs_migration, path, " changed from ", kind_name(old.kind), " to ", kind_name(field.kind),
                " with no migration");
  }
  if (column.is_up_to_date) return {};  // Otherwise a later step may be the one that changed these.
  if (old.target != field.target)
    return fail(Failure::needs_migration, path, " holds or refers to another type, with no migration");
  for (const Enumerator& enumerator : old.enumerators) {
    const auto same_name = std::ranges::find(field.enumerators, enumerator.name, &Enumerator::name);
    if (same_name == field.enumerators.end() || same_name->value != enumerator.value) {
      return fail(Failure::needs_migration, path, ": ", enumerator.name,
                  " was renumbered or removed, with no migration");
    }
  }
  return {};
}

// A name that moves to another id shows that ids were renumbered, which is no renaming. It is harmless only if no
// value would cross under either id unconverted.
Result<> check_not_renumbered(const Type& old_type, const Type& type, const TypePlan& plan) {
  const auto crosses_unconverted = [&](std::uint32_t id) {
    const std::size_t column = find_column(plan.columns, id);
    return column < plan.columns.size() && !plan.columns[column].converted &&
           std::ranges::count(type.fields, id, &Field::id) > 0;
  };
  for (const Field& field : type.fields) {
    const auto namesake = std::ranges::find(old_type.fields, field.name, &Field::name);
    if (namesake == old_type.fields.end() || namesake->id == field.id) continue;
    if (crosses_unconverted(field.id) || crosses_unconverted(namesake->id)) {
      return fail(Failure::needs_migration, type.name, ".", field.name, " moved from id ", namesake->id, " to id ",
                  field.id, "; ids must be stable");
    }
  }
  return {};
}

Result<> check_types_not_renumbered(const Schema& old_schema, const Schema& schema) {
  for (const Type& type : schema.types) {
    const auto namesake = std::ranges::find(old_schema.types, type.name, &Type::name);
    if (namesake == old_schema.types.end() || namesake->id == type.id) continue;
    if (old_schema.find(type.id) || schema.find(namesake->id)) {
      return fail(Failure::needs_migration, "type ", type.name, " moved from id ", namesake->id, " to id ", type.id,
                  "; ids must be stable");
    }
  }
  return {};
}

Result<TypePlan> plan_type(const Type& old_type, std::uint32_t old_version, const Declaration& declaration,
                           std::size_t position) {
  const Type& type = declaration.schema.types[position];
  TypePlan plan;
  for (const Field& field : old_type.fields) plan.columns.push_back({field});
  plan_steps(plan, type.id, old_version, *declaration.source);
  if (auto checked = check_not_renumbered(old_type, type, plan); !checked) return pass_on(checked);

  const swg_field* declared = declaration.source->types[position].fields;
  for (const Field& field : type.fields) {
    const std::string path = concat(type.name, ".", field.name);
    const swg_value* fallback = (declared++)->default_value;
    const std::size_t column = find_column(plan.columns, field.id);
    if (column < plan.columns.size()) {
      if (auto checked = check_unchanged(path, plan.columns[column], field); !checked) return pass_on(checked);
      fallback = nullptr;
    } else if (fallback == nullptr) {
      return fail(Failure::needs_migration, path, " is new and has no default");
    }
    plan.sources.push_back({column, fallback});
  }
  for (const Column& column : plan.columns) {
    if (std::ranges::count(type.fields, column.field.id, &Field::id) == 0 &&
        !is_dropped(*declaration.source, type.id, column.field.id)) {
      return fail(Failure::needs_migration, type.name, ".", column.field.name, " is gone but not declared dropped");
    }
  }
  return plan;
}

// A small integer that is read or written as the union's other member becomes one of these.
bool is_mistaken_for_real(swg_kind kind, const swg_value& value) {
  return (kind == SWG_F32 || kind == SWG_F64) && std::fpclassify(value.real) == FP_SUBNORMAL;
}

Result<> apply(const VersionStep& step, swg_record record, std::vector<swg_value>& values,
               std::deque<std::string>& kept_bytes) {
  const std::vector<swg_value> before = values;
  record.kinds = step.kinds_before.data();
  record.field_count = static_cast<std::uint32_t>(step.kinds_before.size());
  record.values = before.data();
  for (const auto& [migration, column] : step.conversions) {
    swg_value& value = values[column] = {};
    if (const CallResult reply = ask_module(migration->convert, &record, &value); !reply) {
      return fail(Failure::migration_failed,
                  reply.explain(concat("the migration from version ", migration->from_version)));
    }
    if (is_mistaken_for_real(migration->kind, value)) {
      return fail(Failure::migration_failed, "the migration from version ", migration->from_version,
                  " gave the bits of an integer as a real number; read the old value with swg_record_number");
    }
    if (migration->kind == SWG_BYTES && value.data != nullptr) {
      value.data = kept_bytes.emplace_back(static_cast<const char*>(value.data), value.size).data();
    }
  }
  return {};
}

Result<> carry_objects(const Checkpoint& old, std::size_t position, const TypePlan& plan, CheckpointWriter& writer) {
  const Type& type = old.schema().types[position];
  std::vector<std::uint32_t> ids;
  ids.reserve(plan.columns.size());
  for (const Column& column : plan.columns) ids.push_back(column.field.id);
  std::vector<swg_value> values(plan.columns.size());
  std::vector<swg_value> carried(plan.sources.size());
  std::deque<std::string> kept_bytes;
  for (std::size_t index = 0; index < old.count(position) && !writer.failed(); ++index) {
    const std::uint64_t id = old.read(position, index, values.data());
    for (const VersionStep& step : plan.steps) {
      if (auto applied = apply(step, {id, 0, ids.data(), nullptr, nullptr}, values, kept_bytes); !applied) {
        return fail(Failure::migration_failed, type.name, " ", id, ": ", applied.error().message);
      }
    }
    std::ranges::transform(plan.sources, carried.begin(), [&](const Source& source) {
      return source.fallback != nullptr ? *source.fallback : values[source.column];
    });
    writer.write(type.id, id, carried.data());
    kept_bytes.clear();
  }
  return {};
}

Result<Checkpoint> carry(const Checkpoint& old, const Declaration& declaration, std::span<std::byte> buffer) {
  const Schema& old_schema = old.schema();
  if (auto checked = check_versions(old_schema.version, *declaration.source); !checked) return pass_on(checked);
  if (auto checked = check_types_not_renumbered(old_schema, declaration.schema); !checked) return pass_on(checked);
  CheckpointWriter writer(buffer, declaration.schema, old.frame(), old.resources());
  for (std::size_t old_position = 0; old_position < old_schema.types.size(); ++old_position) {
    const Type& old_type = old_schema.types[old_position];
    const auto position = declaration.schema.find(old_type.id);
    if (!position && is_dropped(*declaration.source, old_type.id, 0)) continue;
    if (!position) return fail(Failure::needs_migration, "type ", old_type.name, " is gone but not declared dropped");
    auto plan = plan_type(old_type, old_schema.version, declaration, *position);
    if (!plan) return pass_on(plan);
    if (auto carried = carry_objects(old, old_position, *plan, writer); !carried) return pass_on(carried);
  }
  writer.copy_value(old);
  return writer.finish();
}

}  // namespace

Attempt<Checkpoint> migrate(const Checkpoint& old, const Declaration& declaration, std::span<std::byte> buffer) {
  auto carried = carry(old, declaration, buffer);
  if (!carried) return require_restart(Step::migrate, carried.error());
  return std::move(*carried);
}

}  // namespace swapgate
