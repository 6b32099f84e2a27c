// Compares two checkpoints part by part, without spelling out all of either.
#pragma once

#include <functional>

#include "state/checkpoint.hpp"
#include "tools/game/difference.hpp"

namespace swapgate::harness {

// Gets two parts with one name, of which one may be null. It returns whether to go on, and so do the two visits.
using OnFields = std::function<bool(const FieldValue* expected, const FieldValue* actual)>;

Checkpoint parse_checkpoint(std::string_view bytes);

// The objects of a type that only one has, and of the others the first of these fields whose bits differ and that
// `tolerance` does not admit.
bool visit_objects(const Checkpoint& expected, const Checkpoint& actual, std::uint32_t type_id,
                   const std::vector<std::uint32_t>& field_ids, const Tolerance& tolerance, const OnFields& visit);
// Each part of the described value, perhaps twice. Of a long sequence, those that are equal may be left out.
bool visit_values(const Checkpoint& expected, const Checkpoint& actual, const OnFields& visit);

// For two of one schema.
std::optional<Difference> compare_checkpoints(std::string_view expected, std::string_view actual,
                                              const Tolerance& tolerance);

}  // namespace swapgate::harness
