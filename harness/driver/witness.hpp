// The harness's side of the folder that it shares with the specimen: events come in, gates hold it up.
#pragma once

#include <map>

#include "evidence/timeline.hpp"

namespace swapgate::harness {

class Witness {
 public:
  // What the specimen prints if it cannot write an event.
  static constexpr std::string_view failure_mark = "swapgate: the specimen could not witness";

  Witness(Path folder, const Scenario& scenario);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] Path events_file() const { return folder_ / "events"; }
  std::vector<WitnessLine> read_new();
  void open_gate(const std::string& name) { gates_.erase(name); }
  void open_all_gates() { gates_.clear(); }

 private:
  void number_image(Witnessed& seen);

  Path folder_;
  os::Descriptor events_;
  LineBuffer lines_;
  std::map<std::pair<int, std::uint64_t>, std::uint64_t> images_;  // By process and address.
  std::uint64_t images_seen_ = 0;
  std::map<std::string, os::Descriptor> gates_;  // Locked while closed.
};

}  // namespace swapgate::harness
