#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "system/rows.hpp"

namespace swapgate::harness {

enum class Rule : std::uint8_t {
  survives,
  rollback_exact,
  refusal_explained,
  early_refusal,
  fresh_code,
  state_carried,
  recovers,
  generation_immutable,
  lease_kept,
  one_writer,
  retire_order,
  image_released,
  no_residue,
  edit_atomic,
  draft_kept,
  asset_swap,
  project_isolated,
  watch_settles,
  sanitizer,
};

// In the enum's order.
std::span<const RuleText> rule_texts();
std::string_view name_of(Rule rule);
Rule rule_named(std::string_view name);

}  // namespace swapgate::harness
