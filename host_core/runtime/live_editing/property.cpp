#include "runtime/live_editing/messages.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace swapgate {
namespace {

template <class Real>
std::string shortest(Real number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::optional<double> real_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Each part is its size, a colon and its bytes.
std::string part(std::string_view bytes) { return concat(bytes.size(), ":", bytes); }
std::string value_part(const PropertyValue& value) { return part(concat(value.index(), to_text(value))); }

class Parts {
 public:
  explicit Parts(std::string_view bytes) : rest_(bytes) {}

  std::string_view text() {
    const auto size = parse_number<std::size_t>(take_word(rest_, ':'));
    is_broken_ |= !size || *size > rest_.size();
    if (is_broken_) return {};
    const std::string_view bytes = rest_.substr(0, *size);
    rest_.remove_prefix(*size);
    return bytes;
  }
  template <class Number>
  Number number() {
    return checked(parse_number<Number>(text()));
  }
  double real() { return checked(real_in(text())); }
  PropertyValue value() {
    const std::string_view tagged = text();
    const std::string_view rest = tagged.substr(std::min<std::size_t>(tagged.size(), 1));
    if (tagged.starts_with('0')) return rest == "true";
    if (tagged.starts_with('1')) return checked(parse_number<std::int64_t>(rest));
    if (tagged.starts_with('2')) return checked(real_in(rest));
    return std::string(rest);
  }
  std::vector<std::string> texts() {
    std::vector<std::string> all;
    for (auto left = number<std::uint8_t>(); left > 0 && !is_broken_; --left) all.emplace_back(text());
    return all;
  }

  template <class Read>
  auto all(Read read) -> Result<std::vector<decltype(read())>> {
    std::vector<decltype(read())> items;
    while (!rest_.empty() && !is_broken_) items.push_back(read());
    if (is_broken_) return fail(Failure::damaged, "a message about properties is damaged");
    return items;
  }

 private:
  template <class Number>
  Number checked(std::optional<Number> number) {
    is_broken_ |= !number;
    return number.value_or(0);
  }

  std::string_view rest_;
  bool is_broken_ = false;
};

}  // namespace

std::string to_text(const PropertyValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* real = std::get_if<double>(&value)) return shortest(*real);
  return std::get<std::string>(value);
}

PropertyValue value_in(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (const auto number = parse_number<std::int64_t>(text)) return *number;
  if (const auto real = real_in(text)) return *real;
  return std::string(text);
}

std::string Property::domain() const {
  if (kind == SWG_BOOL) return "true or false";
  if (kind == SWG_BYTES) return concat("text of up to ", shortest(maximum), " bytes");
  if (kind == SWG_I32)
    return concat("a whole number from ", static_cast<std::int64_t>(minimum), " to ",
                  static_cast<std::int64_t>(maximum));
  if (kind == SWG_F32) return concat("a number from ", shortest(minimum), " to ", shortest(maximum));
  std::string text = "one of";
  for (const std::string& choice : choices) text += (text.size() > 6 ? ", " : " ") + choice;
  return text;
}

Result<PropertyValue> Property::admit(const PropertyValue& wanted) const {
  const auto* whole = std::get_if<std::int64_t>(&wanted);
  const auto* real = std::get_if<double>(&wanted);
  const auto* text = std::get_if<std::string>(&wanted);
  const double number = whole != nullptr ? static_cast<double>(*whole) : real != nullptr ? *real : 0;
  const bool is_in_range = (whole != nullptr || real != nullptr) && number >= minimum && number <= maximum;
  if (kind == SWG_BOOL && std::holds_alternative<bool>(wanted)) return wanted;
  if (kind == SWG_I32 && whole != nullptr && is_in_range) return wanted;
  // So that 0.1 stays 0.1, and is not the double nearest to a float.
  if (kind == SWG_F32 && is_in_range) return real_in(shortest(static_cast<float>(number))).value_or(0);
  if (kind == SWG_ENUM && text != nullptr && std::ranges::count(choices, *text) > 0) return wanted;
  if (kind == SWG_BYTES && text != nullptr && static_cast<double>(text->size()) <= maximum &&
      text->find('\0') == std::string::npos) {
    return wanted;
  }
  return fail(Failure::bad_value, name, " must be ", domain(), ", not '", to_text(wanted), "'");
}

namespace property_wire {

std::string encode(const Property& property) {
  std::string bytes =
      concat(part(concat(property.id)), part(concat(property.kind)), part(property.name),
             part(shortest(property.minimum)), part(shortest(property.maximum)), part(concat(property.choices.size())));
  for (const std::string& choice : property.choices) bytes += part(choice);
  return bytes + value_part(property.value) + part(concat(property.revision));
}

std::string encode(const PropertyEdit& edit) {
  return part(concat(edit.id)) + value_part(edit.value) + part(concat(edit.revision));
}

// Braces evaluate their elements in order.
Result<std::vector<Property>> decode_properties(std::string_view bytes) {
  Parts in(bytes);
  return in.all([&] {
    return Property{in.number<std::uint32_t>(),
                    in.number<swg_kind>(),
                    std::string(in.text()),
                    in.real(),
                    in.real(),
                    in.texts(),
                    in.value(),
                    in.number<std::uint64_t>()};
  });
}

Result<std::vector<PropertyEdit>> decode_edits(std::string_view bytes) {
  Parts in(bytes);
  return in.all([&] { return PropertyEdit{in.number<std::uint32_t>(), in.value(), in.number<std::uint64_t>()}; });
}

}  // namespace property_wire
}  // namespace swapgate
