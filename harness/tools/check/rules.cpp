#include "tools/check/rules.hpp"

#include <array>

namespace swapgate::harness {

std::span<const RuleText> check_rules() {
  static constexpr auto texts = std::to_array<RuleText>({
      {"plays", "The module loads, and runs its frames without failing"},
      {"transparent", "A swap for itself at any frame changes no later state, call or line on stdout"},
      {"upgrades", "The new module takes over the old one's state, and plays on"},
      {"rolls-back", "A checkpoint, or a swap that is refused at any step, changes nothing"},
      {"leak", "A retired generation leaves no memory, handle or descriptor behind"},
      {"resident-image", "A retired generation's image is unloaded"},
  });
  return texts;
}

}  // namespace swapgate::harness
