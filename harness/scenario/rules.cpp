#include "scenario/rules.hpp"

#include <array>

namespace swapgate::harness {

std::span<const RuleText> rule_texts() {
  static constexpr auto texts = std::to_array<RuleText>({
      {"survives", "Play goes on, or is recovered, whatever a candidate does"},
      {"rollback-exact", "After a refusal, generation, state, handles and pause state are as before"},
      {"refusal-explained", "A refusal names its step and cause, and its kind is the right one"},
      {"early-refusal", "An incompatible module is refused before any of its code runs"},
      {"fresh-code", "After success the newest good generation runs; a failed or superseded one never does"},
      {"state-carried", "After success the state equals the model's, migration applied"},
      {"recovers", "After any fault the next good generation loads"},
      {"generation-immutable", "Published files never change and are never seen incomplete"},
      {"lease-kept", "A leased generation is never collected, and a dead holder's is"},
      {"one-writer", "Two of the subject's builds never write one tree at once"},
      {"retire-order", "Each instance is destroyed once, by its own code, before its image goes"},
      {"image-released", "Retired images are unmapped, or reported and capped"},
      {"no-residue", "Processes, threads, descriptors, heap and files return to their baseline"},
      {"edit-atomic",
       "An edit, undo or redo is applied whole between frames, or refused if it is invalid, stale or in conflict"},
      {"draft-kept", "A play starts from the draft; only save writes it, and never over a change on disk"},
      {"asset-swap",
       "A good image replaces the old one between frames, a bad one does not, and its source is not written"},
      {"project-isolated",
       "Opening a project runs none of its code, loses no draft, and leaves no process of the last"},
      {"watch-settles", "A saved source is built, and nothing else starts a build"},
      {"sanitizer", "No process has a sanitizer report that the scenario did not plant"},
  });
  static_assert(texts.size() == static_cast<std::size_t>(Rule::sanitizer) + 1);
  return texts;
}

std::string_view name_of(Rule rule) { return rule_texts()[static_cast<std::size_t>(rule)].name; }

Rule rule_named(std::string_view name) {
  return static_cast<Rule>(&row_named(rule_texts(), name) - rule_texts().data());
}

}  // namespace swapgate::harness
