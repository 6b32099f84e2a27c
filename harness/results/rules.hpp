// What the gate holds a reloader to.
#pragma once

#include <array>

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

struct RuleRow {
  Rule rule;
  RuleText text;
};

inline constexpr auto rule_rows = std::to_array<RuleRow>({
    {Rule::survives, {"survives", "Play goes on, or is recovered, whatever a candidate does"}},
    {Rule::rollback_exact,
     {"rollback-exact", "After a refusal, generation, state, handles and pause state are as before"}},
    {Rule::refusal_explained,
     {"refusal-explained", "A refusal names its step and cause, and its kind is the right one"}},
    {Rule::early_refusal, {"early-refusal", "An incompatible module is refused before any of its code runs"}},
    {Rule::fresh_code,
     {"fresh-code", "After success the newest good generation runs; a failed or superseded one never does"}},
    {Rule::state_carried, {"state-carried", "After success the state equals the model's, migration applied"}},
    {Rule::recovers, {"recovers", "After any fault the next good generation loads"}},
    {Rule::generation_immutable,
     {"generation-immutable", "Published files never change and are never seen incomplete"}},
    {Rule::lease_kept, {"lease-kept", "A leased generation is never collected, and a dead holder's is"}},
    {Rule::one_writer, {"one-writer", "Two of the subject's builds never write one tree at once"}},
    {Rule::retire_order, {"retire-order", "Each instance is destroyed once, by its own code, before its image goes"}},
    {Rule::image_released, {"image-released", "Retired images are unmapped, or reported and capped"}},
    {Rule::no_residue, {"no-residue", "Processes, threads, descriptors, heap and files return to their baseline"}},
    {Rule::edit_atomic,
     {"edit-atomic",
      "An edit, undo or redo is applied whole between frames, or refused if it is invalid, stale or in conflict"}},
    {Rule::draft_kept,
     {"draft-kept", "A play starts from the draft; only save writes it, and never over a change on disk"}},
    {Rule::asset_swap,
     {"asset-swap",
      "A good image replaces the old one between frames, a bad one does not, and its source is not written"}},
    {Rule::project_isolated,
     {"project-isolated",
      "Opening a project runs none of its code, loses no draft, and leaves no process of the last"}},
    {Rule::watch_settles, {"watch-settles", "A saved source is built, and nothing else starts a build"}},
    {Rule::sanitizer, {"sanitizer", "No process has a sanitizer report that the scenario did not plant"}},
});

std::span<const RuleText> rule_texts();
std::string_view name_of(Rule rule);
Rule rule_named(std::string_view name);

}  // namespace swapgate::harness
