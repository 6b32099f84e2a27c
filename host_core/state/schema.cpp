#include <algorithm>
#include <set>
#include <utility>

#include "checkpoint_format.hpp"

namespace swapgate {

using namespace checkpoint_format;

namespace {

bool is_name(const std::string& name) { return !name.empty() && name.size() <= name_limit_bytes; }

Result<> check_field(const Schema& schema, const Type& type, const Field& field) {
  if (!is_name(field.name))
    return fail(Failure::bad_schema, "a field of ", type.name, " needs a name of 1 to 255 bytes");
  if (kind_name(field.kind).empty())
    return fail(Failure::bad_schema, type.name, ".", field.name, " has the unknown kind ", field.kind);
  if (field.kind == SWG_REFERENCE && !schema.find(field.target)) {
    return fail(Failure::bad_schema, type.name, ".", field.name, " refers to the undeclared type ", field.target);
  }
  return {};
}

// A count past the limit most likely is a wrong count, so nothing behind the pointer is read.
template <class Item>
Result<std::span<const Item>> list(const Item* items, std::uint32_t count, std::size_t limit, std::string_view what) {
  if (count > limit) return fail(Failure::over_limit, "the schema has ", count, " ", what, "; the limit is ", limit);
  if (count > 0 && items == nullptr) return fail(Failure::bad_schema, "the schema's list of ", what, " is null");
  return std::span(items, count);
}

std::string text_of(const char* name) { return name != nullptr ? name : ""; }

Result<Field> read_field(const swg_field& source) {
  auto enumerators = list(source.enumerators, source.enumerator_count, enumerator_limit, "enumerators");
  if (!enumerators) return pass_on(enumerators);
  Field field{source.id, source.kind, text_of(source.name), source.target, {}};
  for (const swg_enumerator& each : *enumerators) field.enumerators.push_back({text_of(each.name), each.value});
  if (source.default_value != nullptr && !fits(field, *source.default_value)) {
    return fail(Failure::bad_schema, "the default of ", field.name, " does not fit ", kind_name(field.kind));
  }
  return field;
}

Result<Type> read_type(const swg_type& source) {
  auto fields = list(source.fields, source.field_count, field_limit, "fields in one type");
  if (!fields) return pass_on(fields);
  Type type{source.id, text_of(source.name), {}};
  for (const swg_field& each : *fields) {
    auto field = read_field(each);
    if (!field) return pass_on(field);
    type.fields.push_back(std::move(*field));
  }
  return type;
}

// One that names no type would count as its version's step, and never run.
Result<> check_migrations(const swg_schema& source, const Schema& schema) {
  const std::span dropped(source.dropped, source.dropped_count);
  for (const swg_migration& migration : std::span(source.migrations, source.migration_count)) {
    const auto drops_it = [&](const swg_dropped& drop) { return drop.type == migration.type && drop.field == 0; };
    if (migration.convert == nullptr || schema.find(migration.type) || std::ranges::any_of(dropped, drops_it)) continue;
    return fail(Failure::bad_schema, "the migration from version ", migration.from_version, " is for type ",
                migration.type, ", which is neither declared nor dropped");
  }
  return {};
}

}  // namespace

Result<> Schema::check() const {
  std::set<std::uint32_t> type_ids{0};
  std::set<std::string_view> type_names;
  for (const Type& type : types) {
    if (!is_name(type.name)) return fail(Failure::bad_schema, "type ", type.id, " needs a name of 1 to 255 bytes");
    if (!type_ids.insert(type.id).second)
      return fail(Failure::bad_schema, "the id of type ", type.name, " is 0 or used twice");
    if (!type_names.insert(type.name).second) return fail(Failure::bad_schema, "two types are named ", type.name);
    std::set<std::uint32_t> field_ids{0};
    std::set<std::string_view> field_names;
    for (const Field& field : type.fields) {
      if (auto checked = check_field(*this, type, field); !checked) return checked;
      if (!field_names.insert(field.name).second)
        return fail(Failure::bad_schema, "two fields are named ", type.name, ".", field.name);
      if (!field_ids.insert(field.id).second) {
        return fail(Failure::bad_schema, "the id of ", type.name, ".", field.name, " is 0 or used twice");
      }
    }
  }
  return {};
}

Result<Declaration> Declaration::read(const swg_schema* source) {
  if (source == nullptr) return fail(Failure::bad_schema, "the module declares no schema");
  constexpr std::size_t history_limit = 65536;
  auto types = list(source->types, source->type_count, type_limit, "types");
  if (!types) return pass_on(types);
  if (auto drops = list(source->dropped, source->dropped_count, history_limit, "drops"); !drops) return pass_on(drops);
  if (auto steps = list(source->migrations, source->migration_count, history_limit, "migrations"); !steps) {
    return pass_on(steps);
  }
  Declaration declaration{{source->version, {}}, source};
  for (const swg_type& each : *types) {
    auto type = read_type(each);
    if (!type) return pass_on(type);
    declaration.schema.types.push_back(std::move(*type));
  }
  if (auto checked = declaration.schema.check(); !checked) return pass_on(checked);
  if (auto checked = check_migrations(*source, declaration.schema); !checked) return pass_on(checked);
  return declaration;
}

}  // namespace swapgate
