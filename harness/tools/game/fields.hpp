// A state as named values, and how two differ.
#pragma once

#include <optional>

#include "state/checkpoint.hpp"
#include "tools/game/game.hpp"

namespace swapgate::harness {

struct Difference {
  std::string name;  // Of a field without its object, or of a service.
  std::string expected;
  std::string actual;
  std::string text;
};

Checkpoint parse_checkpoint(const std::string& bytes);
std::string field_key(std::uint32_t type, std::uint64_t object, std::uint32_t field);
// Of a part of the described value.
std::string value_key(const std::string& path);
Fields fields_of(const Checkpoint& checkpoint);
// From lines "NAME VALUE" or "NAME=VALUE".
Fields fields_of_lines(const std::string& text);
std::string digest_of_fields(const Fields& fields);

Difference difference_of(const FieldValue* expected, const FieldValue* actual);
std::optional<Difference> first_difference(const Fields& expected, const Fields& actual);
std::optional<Difference> first_difference(const std::vector<std::string>& expected,
                                           const std::vector<std::string>& actual);

}  // namespace swapgate::harness
