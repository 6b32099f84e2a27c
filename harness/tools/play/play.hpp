// The edit, build, swap loop: a console on an Editor.
#pragma once

#include <string>
#include <vector>

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// The arguments of `swapgate play`.
struct PlayRequest {
  std::string project;
  std::string host;    // Optional.
  std::string record;  // Optional.
  std::vector<std::string> host_arguments;
  bool watch = false;
  bool headless = false;
  bool paused = false;
  bool gdb = false;
  std::string gdb_script;  // Optional.
};

reports::ExitCode play(const PlayRequest& request);

}  // namespace swapgate::harness
