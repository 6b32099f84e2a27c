// The commands, once their arguments are parsed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "review/review.hpp"

namespace swapgate::harness {

struct GateArguments {
  std::string subject;  // Empty: the default.
  std::string out = "swapgate-out";
  std::string cache;  // Empty: the default.
  unsigned jobs = 0;  // 0: one per core.
  bool keep = false;
  bool trace = false;
  std::string preset;
  std::string baseline;  // Optional.
  bool update_baseline = false;
};

// Of the commands that judge a user's own code.
struct ReviewArguments {
  std::string out;       // Optional.
  std::string baseline;  // Optional.
  bool update_baseline = false;
  bool strict = false;
  std::string preset;
};

struct Selection {
  std::string scenarios;  // A folder; empty for the catalogue.
  std::vector<std::string> filters;
  std::string shard = "1/1";
};

struct ExploreArguments {
  std::uint64_t seed = 1;
  std::uint64_t runs = 0;  // 0: 100, or as many as fit in `seconds`.
  unsigned seconds = 0;
  std::string shard = "1/1";
};

reports::ExitCode run_command(const GateArguments& gate, const Selection& selection);
// The command is one word. `trace` reports on stderr, since stdout is the traced program's.
reports::ExitCode review_command(const std::string& command, const ReviewArguments& arguments,
                                 const std::function<Review()>& judge);
reports::ExitCode list_command(const Selection& selection, bool ids_only);
reports::ExitCode replay_command(GateArguments gate, const std::string& file, bool with_gdb);
reports::ExitCode subject_init_command(const std::string& folder);
reports::ExitCode compare_command(const std::vector<std::string>& results);
reports::ExitCode merge_command(const std::vector<std::string>& results, const std::vector<std::string>& presets,
                                const std::string& out);
reports::ExitCode doctor_command();
reports::ExitCode explore_command(const GateArguments& gate, const ExploreArguments& explore);

}  // namespace swapgate::harness
