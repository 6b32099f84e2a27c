// Judges a scenario by what the specimen witnessed and the OS showed. A subject's answers are claims, which the
// frames after them must bear out.
#pragma once

#include <optional>

#include "gate/evidence/play.hpp"

namespace swapgate::harness {

// Where in the evidence something shows.
struct Locus {
  std::size_t play = 0;
  Position position = 0;

  auto operator<=>(const Locus&) const = default;
};

struct Judgement {
  reports::CaseResult result;
  std::optional<Locus> first_violation;  // A leak counts only if nothing worse happened.
};

Judgement judge(const Evidence& evidence);

}  // namespace swapgate::harness
