#include "gate/generator/source.hpp"

#include <fmt/ranges.h>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

std::string fields_macro(const SchemaPlan& schema) {
  std::string text;
  for (const FieldPlan& field : schema.fields) {
    const int fallback = field.fallback.value_or(0);
    text += fmt::format("FIELD({}, {}, {}, {:d}, {}) ", field.id, field.name, field.kind, field.fallback.has_value(),
                        field.kind == "mood" ? schema.moods.at(static_cast<std::size_t>(fallback)) : fallback);
  }
  return text;
}

std::string dropped_macro(const SchemaPlan& schema) {
  std::string text = schema.items_dropped ? "DROP(3, 0) " : "";
  for (const int field : schema.dropped) text += fmt::format("DROP(2, {}) ", field);
  return text;
}

std::string migrations_macro(const SchemaPlan& schema) {
  std::string text;
  for (int serial = 0; const MigrationPlan& each : schema.migrations) {
    text += fmt::format("MIGRATION({}, {}, {}, {}, {}, {}) ", serial++, each.from, each.field, each.was, each.becomes,
                        each.factor);
  }
  return text;
}

std::string ending(const GenerationPlan& plan) {
  if (plan.build_fault == "syntax-error" || plan.build_fault == "flood") return "int broken = planted_syntax_error +;";
  if (plan.build_fault != "link-error") return "";
  return "__attribute__((visibility(\"hidden\"))) void planted_link_error(void);\n"
         "__attribute__((used)) static void unlinkable(void) { planted_link_error(); }";
}

}  // namespace

Stamp stamp_of(const GenerationPlan& plan) {
  const FaultPlan fault = plan.fault.value_or(FaultPlan{.kind = "-", .place = "-"});
  const HoldPoint gate = plan.hold_point.value_or(HoldPoint{.name = "-", .place = "-"});
  return {concat(plan.number),      fault.kind, fault.place, fault.when, fault.once ? "1" : "0",
          concat(fault.from_frame), gate.name,  gate.place,  gate.when};
}

// Each word has a slot, which the limits on names cannot fill. The first slot has a mark.
std::string stamp_bytes(const Stamp& stamp) {
  constexpr std::size_t slot_bytes = 32;
  std::string bytes = "SPECIMEN-STAMP:";
  bytes.resize(slot_bytes);
  for (const std::string& word : stamp) bytes += word + std::string(slot_bytes - word.size(), '\0');
  return bytes;
}

void restamp(std::string& module_bytes, const Stamp& stamp) {
  const std::string bytes = stamp_bytes(stamp);
  const std::size_t at = module_bytes.find(stamp_bytes({}));
  if (at == std::string::npos) throw ToolError("the compiled module has no stamp");
  module_bytes.replace(at, bytes.size(), bytes);
}

std::string render_source(std::string source_template, const GenerationPlan& plan, const Stamp& stamp,
                          const Subject& subject) {
  const Path& dialect = subject.dialect;
  const std::vector<std::pair<std::string_view, std::string>> values{
      {"@target@", subject.target},
      {"@stamp@", fmt::format("\"{}\"", fmt::join(stamp, "\", \""))},
      {"@behaviour@", std::to_string(plan.behaviour)},
      {"@version@", std::to_string(plan.schema.version)},
      {"@fields@", fields_macro(plan.schema)},
      {"@moods@", fmt::format("{}", fmt::join(plan.schema.moods, ", "))},
      {"@items@", plan.schema.items ? "1" : "0"},
      {"@bulk@", concat(plan.schema.bulk_bytes)},
      {"@pointer@", plan.schema.pointer.empty() ? "none" : plan.schema.pointer},
      {"@has_pointer@", plan.schema.pointer.empty() ? "0" : "1"},
      {"@dropped@", dropped_macro(plan.schema)},
      {"@migrations@", migrations_macro(plan.schema)},
      {"@ending@", ending(plan)},
      {"@dialect@", dialect.empty() ? "" : fmt::format("#include \"{}\"", dialect.filename().native())},
  };
  for (const auto& [placeholder, value] : values)
    source_template = replace_all(std::move(source_template), placeholder, value);
  return source_template;
}

}  // namespace swapgate::harness
