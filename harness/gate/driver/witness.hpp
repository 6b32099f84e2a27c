// The harness's side of the folder that it shares with the specimen: events come in, and locks hold it up.
#pragma once

#include <map>

#include "gate/evidence/timeline.hpp"
#include "system/line_buffer.hpp"

namespace swapgate::harness {

class Witness {
 public:
  // What the specimen prints if it cannot write an event.
  static constexpr std::string_view failure_mark = "swapgate: the specimen could not witness";

  Witness(Path folder, const Scenario& scenario);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] Path events_file() const { return folder_ / "events"; }
  std::vector<WitnessLine> read_new();
  void release(const std::string& name) { hold_points_.erase(name); }
  void release_all() { hold_points_.clear(); }

 private:
  void number_image(Witnessed& seen);

  Path folder_;
  os::OwnedHandle events_;
  LineBuffer lines_;
  std::map<std::pair<int, std::uint64_t>, std::uint64_t> images_;  // By process and address.
  std::uint64_t images_seen_ = 0;
  std::map<std::string, os::OwnedHandle> hold_points_;  // Locked while closed.
};

}  // namespace swapgate::harness
