// A live value of a game, as an editor sees it.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "swapgate/result.hpp"
#include "swapgate/schema.h"

namespace swapgate {

// An enum's value is its enumerator's name.
using PropertyValue = std::variant<bool, std::int64_t, double, std::string>;

struct Property {
  std::uint32_t id = 0;
  swg_kind kind = 0;
  std::string name;
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices;
  PropertyValue value;
  std::uint64_t revision = 0;  // Changes with the value, whoever changes it, and with the host.

  // The value as the game would hold it, or why it cannot.
  [[nodiscard]] Result<PropertyValue> admit(const PropertyValue& wanted) const;
  // "a whole number from 0 to 9"
  [[nodiscard]] std::string domain() const;
};

struct PropertyEdit {
  std::uint32_t id = 0;
  PropertyValue value;
  std::uint64_t revision = 0;  // The edit is stale unless the property still has this one.
};

std::string to_text(const PropertyValue& value);
// By its look: true or false, a whole number, a fraction, or else text.
PropertyValue value_in(std::string_view text);

// Between an editor and a host.
namespace property_wire {

std::string encode(const Property& property);
std::string encode(const PropertyEdit& edit);
Result<std::vector<Property>> decode_properties(std::string_view bytes);
Result<std::vector<PropertyEdit>> decode_edits(std::string_view bytes);

}  // namespace property_wire
}  // namespace swapgate
