// What the commands that judge a user's own code have in common.
#pragma once

#include <cstdio>

#include "cli/options.hpp"
#include "results/review.hpp"

namespace swapgate::harness {

struct ReviewArguments {
  OutputArguments output;  // With no folder, no report is written.
  BaselineArguments baseline;
  bool strict = false;
  std::string module;  // If it is set, what the baseline records excuses only a module of this name.

  void add_to(Command& command);
};

// Applies the baseline to what `judge` finds, prints that, and writes the reports. The command is one word.
reports::ExitCode conclude_review(const std::string& command, const ReviewArguments& arguments,
                                  const std::function<Review()>& judge, std::FILE* out = stdout);

}  // namespace swapgate::harness
