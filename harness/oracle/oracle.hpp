// Judges a scenario by what the specimen witnessed and the OS showed. Takes no subject's word for anything.
#pragma once

#include <optional>

#include "oracle/timeline.hpp"
#include "scenario/rules.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

struct Judgement {
  struct Position {
    std::size_t play = 0;
    std::size_t index = 0;

    auto operator<=>(const Position&) const = default;
  };

  std::vector<reports::Finding> findings;
  std::set<std::string> checked;
  std::map<std::string, std::uint64_t> tallies;
  std::optional<Position> first_violation;
  std::string untested;  // Why the scenario did not test what it meant to, if so.
};

Judgement judge(const Evidence& evidence);

}  // namespace swapgate::harness
