#include "gate/scenario/generation_reader.hpp"

#include <cctype>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t field_limit = 16;
constexpr std::size_t migration_limit = 64;
constexpr std::int64_t bulk_limit_bytes = 128 << 20;

std::vector<std::string> field_kinds() { return {"i8", "i16", "i32", "i64", "f32", "f64", "mood"}; }
std::vector<std::string> triggers() { return {"always", "live", "trial"}; }

int small_number(const Node& node, int least, int most) { return static_cast<int>(node.as_number(least, most)); }

// A part of a text, with that text's location.
Node part_of(const Node& node, std::string key, std::string text) {
  return {Node::Kind::text, std::move(key), node.location, std::move(text), {}};
}

FieldPlan read_field(const Node& node) {
  const std::vector<std::string> words = split(replace_all(node.as_text(), "=", " = "));
  if (words.size() != 3 && (words.size() != 5 || words[3] != "=")) {
    node.reject("a field reads 'ID NAME KIND' or 'ID NAME KIND = DEFAULT'");
  }
  FieldPlan field{small_number(part_of(node, "the field's id", words[0]), 1, SchemaPlan::target_field - 1),
                  checked_name(node, words[1], "_"),
                  part_of(node, "the field's kind", words[2]).as_choice(field_kinds())};
  if (field.name == "target") node.reject("every actor has a field 'target' already");
  if (words.size() == 5)
    field.fallback = small_number(part_of(node, "the default", words[4]), 0, field.kind == "mood" ? 2 : 99);
  return field;
}

std::vector<FieldPlan> read_fields(const Node& node) {
  if (node.as_list().size() > field_limit) node.reject(fmt::format("a schema may have {} fields", field_limit));
  std::vector<FieldPlan> fields;
  for (const Node& item : node.children) {
    const FieldPlan field = read_field(item);
    if (std::ranges::any_of(fields,
                            [&](const FieldPlan& other) { return other.id == field.id || other.name == field.name; })) {
      item.reject("another field has this id or name");
    }
    fields.push_back(field);
  }
  if (fields.empty()) node.reject("a schema needs a field");
  return fields;
}

MigrationPlan read_migration(const Node& node) {
  node.allow_keys({"from", "field", "was", "becomes", "factor"});
  MigrationPlan migration{.from = small_number(node.require("from"), 1, 1000)};
  if (const Node* field = node.find("field")) migration.field = small_number(*field, 0, SchemaPlan::target_field);
  if (const Node* factor = node.find("factor")) migration.factor = small_number(*factor, 1, 10);
  std::vector<std::string> kinds = field_kinds();
  if (migration.field == SchemaPlan::target_field) {
    kinds = {migration.was = "reference"};
    if (migration.factor != 1) node.reject("a reference cannot be multiplied");
  }
  if (const Node* was = node.find("was")) migration.was = was->as_choice(kinds);
  const Node* becomes = node.find("becomes");
  migration.becomes = becomes != nullptr ? becomes->as_choice(kinds) : migration.was;
  return migration;
}

std::vector<int> read_numbers(const Node& node, int least, int most) {
  std::vector<int> numbers;
  for (const Node& item : node.as_list()) {
    const int number = small_number(item, least, most);
    if (std::ranges::count(numbers, number) > 0) item.reject(fmt::format("{} is given twice", number));
    numbers.push_back(number);
  }
  return numbers;
}

SchemaPlan read_schema(const Node& node) {
  node.allow_keys(
      {"version", "fields", "moods", "items", "items_dropped", "dropped", "migrations", "bulk_bytes", "pointer"});
  SchemaPlan schema;
  if (const Node* version = node.find("version")) schema.version = small_number(*version, 1, 1000);
  if (const Node* fields = node.find("fields")) schema.fields = read_fields(*fields);
  if (const Node* items = node.find("items")) schema.items = items->as_flag();
  if (const Node* dropped = node.find("items_dropped")) schema.items_dropped = dropped->as_flag();
  if (const Node* dropped = node.find("dropped"))
    schema.dropped = read_numbers(*dropped, 1, SchemaPlan::target_field - 1);
  if (const Node* pointer = node.find("pointer"))
    schema.pointer = pointer->as_choice({"literal", "function", "vtable", "block"});
  if (const Node* bulk = node.find("bulk_bytes")) {
    schema.bulk_bytes = static_cast<std::size_t>(bulk->as_number(0, bulk_limit_bytes));
    if (schema.bulk_bytes % 8 != 0) bulk->reject("'bulk_bytes' must be a multiple of 8");
  }
  if (const Node* moods = node.find("moods")) {
    schema.moods = read_numbers(*moods, 0, 99);
    if (schema.moods.size() != 3) moods->reject("'moods' has the numbers of calm, angry and tired");
  }
  if (const Node* migrations = node.find("migrations")) {
    if (migrations->as_list().size() > migration_limit) {
      migrations->reject(fmt::format("a schema may have {} migrations", migration_limit));
    }
    for (const Node& item : migrations->children) schema.migrations.push_back(read_migration(item));
  }
  return schema;
}

FaultPlan read_fault(const Node& node) {
  node.allow_keys({"kind", "at", "when", "once", "from_frame", "optional"});
  FaultPlan fault{.kind = node.require("kind").as_choice(names_in(fault_kinds()))};
  const auto& allowed = row_named(fault_kinds(), fault.kind).places;
  fault.place = node.require("at").as_choice(
      allowed.empty() ? names_in(places()) : std::vector<std::string>(allowed.begin(), allowed.end()));
  if (fault.kind == "error" && !row_named(places(), fault.place).can_return_error) {
    node.reject(fmt::format("a {} cannot return an error", fault.place));
  }
  if (const Node* when = node.find("when")) fault.when = when->as_choice(triggers());
  if (const Node* once = node.find("once")) fault.once = once->as_flag();
  if (const Node* frame = node.find("from_frame"))
    fault.from_frame = static_cast<std::uint64_t>(frame->as_number(0, INT32_MAX));
  if (const Node* optional = node.find("optional")) fault.optional = optional->as_flag();
  return fault;
}

HoldPoint read_gate(const Node& node) {
  node.allow_keys({"name", "at", "when", "optional"});
  std::vector<std::string> gate_places = names_in(places());
  gate_places.emplace_back("compile");
  HoldPoint gate{checked_name(node, node.require("name").as_text()), node.require("at").as_choice(gate_places)};
  if (const Node* when = node.find("when")) gate.when = when->as_choice(triggers());
  if (const Node* optional = node.find("optional")) gate.optional = optional->as_flag();
  return gate;
}

}  // namespace

std::string checked_name(const Node& where, std::string_view name, std::string_view others) {
  constexpr std::size_t longest = 24;
  const auto is_allowed = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || others.find(letter) != std::string_view::npos;
  };
  if (name.empty() || name.size() > longest || name.front() == '-' || !std::ranges::all_of(name, is_allowed)) {
    where.reject(fmt::format("the name '{}' must have 1 to {} letters, digits or '{}'", name, longest, others));
  }
  return lower_case(name);
}

GenerationPlan read_generation(const Node& node, int number) {
  node.allow_keys({"behaviour", "schema", "traits", "fault", "gate", "build_fault"});
  GenerationPlan plan{checked_name(node, node.key), number, GenerationPlan::behaviour_for(number)};
  if (const Node* behaviour = node.find("behaviour")) plan.behaviour = small_number(*behaviour, 1, 100);
  if (const Node* schema = node.find("schema")) plan.schema = read_schema(*schema);
  if (const Node* fault = node.find("fault")) plan.fault = read_fault(*fault);
  if (const Node* gate = node.find("gate")) plan.hold_point = read_gate(*gate);
  if (const Node* fault = node.find("build_fault")) plan.build_fault = fault->as_choice(build_faults());
  if (const Node* list = node.find("traits")) {
    for (const Node& trait : list->as_list()) plan.traits.push_back(trait.as_choice(names_in(traits())));
  }
  return plan;
}

}  // namespace swapgate::harness
