#include "tools/game/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "swapgate/outcome.hpp"
#include "swapgate/reports/text.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using Form = FieldValue::Form;

constexpr double slight_distance = 1e-4;

// A number at the start of a text.
struct Numeral {
  double value = 0;
  std::string_view text;

  [[nodiscard]] bool is_float() const { return text.find_first_of(".eE") != std::string_view::npos; }
};

std::optional<Numeral> numeral_in(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.front() < '0' || digits.front() > '9') return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  std::string_view numeral = text.substr(0, static_cast<std::size_t>(end - text.data()));
  if (numeral.ends_with('.')) numeral.remove_suffix(1);  // It ends a sentence.
  return Numeral{value, numeral};
}

bool is_in_word(char letter) { return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0; }

bool admits_field(const FieldValue& expected, const FieldValue& actual, const Tolerance& tolerance) {
  if (expected.form == Form::text) return tolerance.admits_text(expected.value, actual.value);
  if (expected.form != Form::real || actual.form != Form::real) return false;
  return tolerance.admits(std::strtod(expected.value.c_str(), nullptr), std::strtod(actual.value.c_str(), nullptr));
}

template <class Real>
std::optional<Difference> compare_reals(const FieldValue& expected, const FieldValue& actual,
                                        const Tolerance& tolerance) {
  for (std::size_t at = 0; at + sizeof(Real) <= expected.value.size(); at += sizeof(Real)) {
    if (expected.value.compare(at, sizeof(Real), actual.value, at, sizeof(Real)) == 0) continue;
    Real wanted = 0;
    Real found = 0;
    std::memcpy(&wanted, expected.value.data() + at, sizeof wanted);
    std::memcpy(&found, actual.value.data() + at, sizeof found);
    if (tolerance.admits(wanted, found)) continue;
    const std::string name = concat(expected.name, "[", at / sizeof(Real), "]");
    const FieldValue one{name, expected.field, fmt::format("{}", wanted), Form::real};
    const FieldValue other{name, expected.field, fmt::format("{}", found), Form::real};
    if (auto difference = compare_fields(&one, &other, Tolerance())) return difference;
  }
  return std::nullopt;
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

bool is_long(const FieldValue& field) {
  return field.form >= Form::bytes || (field.form == Form::text && field.value.size() > 60);
}

std::string shown_value(const FieldValue* field) {
  if (field == nullptr) return "absent";
  return is_long(*field) ? excerpt(field->value, 0) : field->value;
}

}  // namespace

bool Tolerance::admits(double expected, double actual) const {
  if (limit_ == 0) return false;
  if (std::isnan(expected) && std::isnan(actual)) return true;
  const double distance = std::abs(expected - actual) / std::max({1.0, std::abs(expected), std::abs(actual)});
  if (std::isnan(distance) || distance > limit_) return false;
  double largest = largest_seen_;
  while (largest < distance && !largest_seen_.compare_exchange_weak(largest, distance)) continue;
  return true;
}

bool Tolerance::admits_text(std::string_view expected, std::string_view actual) const {
  if (limit_ == 0) return false;
  for (bool is_inside_word = false; !expected.empty() && !actual.empty();) {
    const auto wanted = is_inside_word ? std::nullopt : numeral_in(expected);
    const auto found = wanted ? numeral_in(actual) : std::nullopt;
    if (found) {
      const bool is_float = wanted->is_float() || found->is_float();
      if (wanted->text != found->text && !(is_float && admits(wanted->value, found->value))) return false;
    } else if (expected.front() != actual.front()) {
      return false;
    }
    is_inside_word = is_in_word(expected.front());
    expected.remove_prefix(found ? wanted->text.size() : 1);
    actual.remove_prefix(found ? found->text.size() : 1);
  }
  return expected.empty() && actual.empty();
}

std::optional<Difference> compare_fields(const FieldValue* expected, const FieldValue* actual,
                                         const Tolerance& tolerance) {
  const FieldValue& either = expected != nullptr ? *expected : *actual;
  Difference difference{either.field, shown_value(expected), shown_value(actual)};
  std::string where = either.name;
  if (expected != nullptr && actual != nullptr) {
    if (expected->value == actual->value || admits_field(*expected, *actual, tolerance)) return std::nullopt;
    if (expected->form == actual->form && expected->value.size() == actual->value.size()) {
      if (either.form == Form::floats) return compare_reals<float>(*expected, *actual, tolerance);
      if (either.form == Form::doubles) return compare_reals<double>(*expected, *actual, tolerance);
    }
    difference.is_slight = admits_field(*expected, *actual, Tolerance(slight_distance));
    if (is_long(either)) {
      const auto end_of_equal = std::ranges::mismatch(expected->value, actual->value).in1;
      const auto at = static_cast<std::size_t>(end_of_equal - expected->value.begin());
      where += concat(", from byte ", at, " of ", actual->value.size(), ",");
      difference.expected = excerpt(expected->value, at);
      difference.actual = excerpt(actual->value, at);
    }
  }
  difference.text = concat(where, " is ", difference.actual, ", expected ", difference.expected);
  return difference;
}

std::map<std::string, FieldValue> fields_of_lines(std::string_view text) {
  std::map<std::string, FieldValue> fields;
  std::map<std::string, int> repeats;
  for (const std::string& line : split(text, "\r\n")) {
    const std::string name = line.substr(0, line.find_first_of(" =\t"));
    const std::size_t value = std::min(line.find_first_not_of(" =\t", name.size()), line.size());
    const int earlier = repeats[name]++;
    const std::string shown = earlier == 0 ? name : concat(name, " (number ", earlier + 1, ")");
    fields[shown] = {shown, name, line.substr(value), Form::text};
  }
  return fields;
}

std::optional<Difference> compare_dumped_lines(std::string_view expected, std::string_view actual,
                                               const Tolerance& tolerance) {
  auto rest = fields_of_lines(actual);
  for (const auto& [name, wanted] : fields_of_lines(expected)) {
    const auto found = rest.extract(name);
    if (auto difference = compare_fields(&wanted, found ? &found.mapped() : nullptr, tolerance)) return difference;
  }
  return rest.empty() ? std::nullopt : compare_fields(nullptr, &rest.begin()->second, tolerance);
}

std::optional<Difference> compare_streams(Stream stream, const std::vector<std::string>& expected,
                                          const std::vector<std::string>& actual, const Tolerance& tolerance) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual, [&](const auto& one, const auto& other) {
    return one == other || tolerance.admits_text(one, other);
  });
  const bool has_wanted = wanted != expected.end();
  const bool has_found = found != actual.end();
  if (!has_wanted && !has_found) return std::nullopt;
  const auto shown = [](const std::string& line) { return concat("`", reports::clipped(line, 300), "`"); };
  const bool is_call = stream == Stream::calls;
  const char* const nothing = is_call ? "no more calls" : "no more lines";
  const std::string& telling = has_wanted && (!has_found || actual.size() < expected.size()) ? *wanted : *found;
  Difference difference{
      .name = is_call ? telling.substr(0, telling.find_first_of(" ,(")) : std::string(output_name),
      .expected = has_wanted ? shown(*wanted) : nothing,
      .actual = has_found ? shown(*found) : "missing",
      .is_slight = has_wanted && has_found && Tolerance(slight_distance).admits_text(*wanted, *found)};
  const auto number = found - actual.begin() + 1;
  difference.text = concat(is_call ? concat("call ", number, " to the host") : concat("line ", number, " on stdout"),
                           " is ", difference.actual, ", expected ", difference.expected);
  return difference;
}

}  // namespace swapgate::harness
