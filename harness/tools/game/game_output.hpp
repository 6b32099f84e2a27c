#pragma once

#include <fstream>

#include "system/files.hpp"

namespace swapgate::harness {

// The files that get a game's stdout and stderr. It is played many times, so they are shown only with a failure.
class GameOutput {
 public:
  GameOutput();

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  [[nodiscard]] Path output_file() const { return folder() / "stdout.log"; }
  [[nodiscard]] Path errors_file() const { return folder() / "stderr.log"; }

  // What has come on stdout since the last time.
  std::string take_output();
  // Throws GameFailed if a sanitizer has reported something since the last time, and let the game play on.
  void look_for_reports();
  // Adds the first sanitizer report, or else the end of what was printed.
  [[nodiscard]] std::string explain(const std::string& failure) const;

 private:
  TemporaryFolder folder_;
  std::ifstream output_;
  std::ifstream errors_;
};

// Settings that make sanitizers end the process at their first report.
std::vector<std::string> halting_sanitizers();

}  // namespace swapgate::harness
