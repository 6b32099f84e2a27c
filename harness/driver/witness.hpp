// The harness's side of the folder that it shares with the specimen: events come in, gates hold it up.
#pragma once

#include <map>

#include "oracle/timeline.hpp"

namespace swapgate::harness {

struct WitnessLine {
  std::size_t play = 0;
  Witnessed seen;
};
Result<WitnessLine> parse_witness_line(std::string_view line);

class Witness {
 public:
  Witness(Path folder, const Scenario& scenario);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] Path events_file() const { return folder_ / "events"; }
  std::vector<WitnessLine> read_new();
  void open_gate(const std::string& name) { gates_.erase(name); }
  void open_all_gates() { gates_.clear(); }

 private:
  Path folder_;
  os::Descriptor events_;
  LineBuffer lines_;
  std::map<std::string, os::Descriptor> gates_;  // Locked while closed.
};

}  // namespace swapgate::harness
