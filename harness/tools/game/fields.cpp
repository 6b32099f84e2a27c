#include "tools/game/fields.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

std::string text_of(const Field& field, const swg_value& value) {
  switch (field.kind) {
    case SWG_BYTES: return {static_cast<const char*>(value.data), value.size};
    case SWG_F32: return fmt::format("{}", static_cast<float>(value.real));
    case SWG_F64: return fmt::format("{}", value.real);
    case SWG_I8:
    case SWG_I16:
    case SWG_I32:
    case SWG_I64:
    case SWG_ENUM: return std::to_string(value.integer);
    default:
      return std::to_string(value.natural);  // The C ABI's kinds are plain numbers, which a schema's check has vetted.
  }
}

std::string excerpt(const std::string& bytes, std::size_t start) {
  const std::string_view part = std::string_view(bytes).substr(start, 24);
  const bool is_text = std::ranges::all_of(part, [](char byte) { return byte >= ' ' && byte <= '~'; });
  if (is_text) return fmt::format("\"{}\"", part);
  std::string text;
  for (const char byte : part.substr(0, 8))
    text += fmt::format("{}{:02x}", text.empty() ? "" : " ", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace

Checkpoint parse_checkpoint(const std::string& bytes) {
  return must(Checkpoint::parse(std::as_bytes(std::span(bytes))));
}

std::string field_key(std::uint32_t type, std::uint64_t object, std::uint32_t field) {
  return fmt::format("{:08x}{:016x}{:08x}", type, object, field);
}

std::string value_key(const std::string& path) { return "path " + path; }

Fields fields_of(const Checkpoint& checkpoint) {
  Fields fields;
  for (std::size_t position = 0; position < checkpoint.schema().types.size(); ++position) {
    const Type& type = checkpoint.schema().types[position];
    std::vector<swg_value> values(type.fields.size());
    for (std::size_t index = 0; index < checkpoint.count(position); ++index) {
      const std::uint64_t id = checkpoint.read(position, index, values.data());
      const std::string object =
          checkpoint.count(position) == 1 && id == 1 ? type.name : concat(type.name, "[", id, "]");
      fields[field_key(type.id, id, 0)] = {object, type.name, "there"};
      for (auto value = values.begin(); const Field& field : type.fields) {
        fields[field_key(type.id, id, field.id)] = {concat(object, ".", field.name), concat(type.name, ".", field.name),
                                                    text_of(field, *value++), field.kind == SWG_BYTES};
      }
    }
  }
  for (values::Leaf& leaf : must(values::list(checkpoint.value())))
    fields[value_key(leaf.path)] = {leaf.path, std::move(leaf.place), std::move(leaf.text), leaf.is_bytes};
  for (const ResourceRecipe& each : checkpoint.resources()) {
    const std::string_view recipe(reinterpret_cast<const char*>(each.start.data()), each.start.size());
    fields[concat("resource ", each.id)] = {concat("resource ", each.id), "resource",
                                            concat(each.size, " bytes, made from ", digest_of(recipe).substr(0, 8))};
  }
  return fields;
}

Fields fields_of_lines(const std::string& text) {
  Fields fields;
  std::map<std::string, int> repeats;
  for (const std::string& line : split(text, "\r\n")) {
    const std::string name = line.substr(0, line.find_first_of(" =\t"));
    const std::size_t value = std::min(line.find_first_not_of(" =\t", name.size()), line.size());
    const int earlier = repeats[name]++;
    const std::string shown = earlier == 0 ? name : concat(name, " (number ", earlier + 1, ")");
    fields[shown] = {shown, name, line.substr(value), line.size() - value > 60};
  }
  return fields;
}

std::string digest_of_fields(const Fields& fields) {
  std::string all;
  for (const auto& [key, field] : fields) all += concat(key, field.value.size(), ":", field.value);
  return digest_of(all);
}

Difference difference_of(const FieldValue* expected, const FieldValue* actual) {
  const FieldValue& either = expected != nullptr ? *expected : *actual;
  Difference difference{either.field, expected != nullptr ? expected->value : "absent",
                        actual != nullptr ? actual->value : "absent"};
  std::string where = either.name;
  if (expected != nullptr && actual != nullptr && either.is_bytes) {
    const auto at =
        static_cast<std::size_t>(std::ranges::mismatch(expected->value, actual->value).in1 - expected->value.begin());
    where += concat(", from byte ", at, " of ", actual->value.size(), ",");
    difference.expected = excerpt(expected->value, at);
    difference.actual = excerpt(actual->value, at);
  }
  difference.text = concat(where, " is ", difference.actual, ", expected ", difference.expected);
  return difference;
}

std::optional<Difference> first_difference(const Fields& expected, const Fields& actual) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.value == other.second.value;
  });
  const bool has_wanted = wanted != expected.end() && (found == actual.end() || wanted->first <= found->first);
  const bool has_found = found != actual.end() && (wanted == expected.end() || found->first <= wanted->first);
  if (!has_wanted && !has_found) return std::nullopt;
  return difference_of(has_wanted ? &wanted->second : nullptr, has_found ? &found->second : nullptr);
}

std::optional<Difference> first_difference(const std::vector<std::string>& expected,
                                           const std::vector<std::string>& actual) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && found == actual.end()) return std::nullopt;
  const bool is_missing = found == actual.end() || actual.size() < expected.size();
  Difference difference{split(is_missing && wanted != expected.end() ? *wanted : *found, " ,(").at(0),
                        wanted != expected.end() ? concat("`", *wanted, "`") : "no more calls",
                        found != actual.end() ? concat("`", *found, "`") : "missing"};
  difference.text = concat("call ", found - actual.begin() + 1, " to the host is ", difference.actual, ", expected ",
                           difference.expected);
  return difference;
}

}  // namespace swapgate::harness
