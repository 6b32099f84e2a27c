// Reads an instance out of the process that runs it, to tell which of its members a swap has lost.
#pragma once

#include <map>

#include "tools/game/game.hpp"
#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

// What one member holds, as far as that can be compared across a swap.
struct MemberValue {
  std::string bytes;
  std::string name;  // As in "Game::combo".
  Entry declaration;
};
// By the path from the instance.
using MembersSample = std::map<std::string, MemberValue>;

class MembersProbe {
 public:
  // Looks for the instance's type in the debug info.
  MembersProbe(const Inspected& module, Game& game);

  // Empty if the instance's type or place is not known.
  [[nodiscard]] MembersSample sample() const;

 private:
  Game& game_;
  TypeView type_;
};

// Names those in the finding that were lost from `before` to `after`, if there are any.
void blame_members(const MembersSample& at_start, const MembersSample& before, const MembersSample& after,
                   reports::Finding& finding);

}  // namespace swapgate::harness
