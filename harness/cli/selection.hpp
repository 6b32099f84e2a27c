// Which scenarios a command takes.
#pragma once

#include "cli/command_line.hpp"
#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

struct Selection {
  std::string scenarios;  // A folder; empty for the catalogue.
  std::vector<std::string> filters;
  std::string shard = "1/1";

  void add_to(Command& command);
};

// Their ids, with what each is about.
std::vector<Term> terms_of(const std::vector<Scenario>& scenarios);
// Those of all shards that are for this target.
std::vector<Scenario> select_scenarios(const Selection& selection, std::string_view target);
reports::Shard parse_shard(std::string_view text);
void keep_only(const reports::Shard& shard, std::vector<Scenario>& scenarios);

}  // namespace swapgate::harness
