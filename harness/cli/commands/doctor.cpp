#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "cli/doctor/needs.hpp"
#include "cli/options.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/sanitizer_options.hpp"

namespace swapgate::harness {
namespace {

Trial try_need(const Need& need) {
  try {
    return need.attempt();
  } catch (const ToolError& error) {
    return {Trial::State::missing, error.what()};
  }
}

// The steps that should mend it. They name no package that is installed.
std::vector<std::string> steps_to_meet(const Need& need, const Trial& trial, const Distribution& distribution) {
  std::vector<std::string> steps;
  if (need.software && trial.state == Trial::State::missing) {
    std::vector<std::string> packages = distribution.packages_of(*need.software);
    if (packages.empty()) steps.push_back(distribution.how_to_install({*need.software}));
    std::erase_if(packages, [&](const std::string& package) { return distribution.is_installed(package); });
    if (!packages.empty()) steps.push_back(distribution.install_command(packages));
  }
  if (!need.cure.empty()) steps.push_back(need.cure);
  return steps;
}

void explain_lack(const Need& need, const Trial& trial, const Distribution& distribution) {
  const auto print_line = [](std::string_view label, std::string_view text) {
    fmt::print("           {}: {}\n", label, text);
  };
  const bool is_blocked = trial.state == Trial::State::blocked;
  const char* missing = need.is_required ? "MISSING" : "optional";
  fmt::print("{:8} {}\n", is_blocked ? "BLOCKED" : missing, need.what);
  print_line("without it", need.loss);

  const std::vector<std::string> steps = steps_to_meet(need, trial, distribution);
  const std::vector<std::string> complaints = split(trial.complaint, "\n");
  const bool speaks_for_itself = !need.is_required && !is_blocked && !steps.empty();
  constexpr std::size_t lines_shown = 3;
  for (std::size_t line = 0; !speaks_for_itself && line < std::min(complaints.size(), lines_shown); ++line)
    print_line("the trial", complaints[line]);
  if (!steps.empty()) {
    print_line("to mend it", fmt::format("{}", fmt::join(steps, ", and then ")));
  } else if (!is_blocked) {
    print_line("to mend it", "its package is installed, so check its version, and the variables PATH, CC and CXX");
  }
}

reports::ExitCode doctor_command() {
  drop_options_that_hide_reports();
  Distribution distribution = Distribution::of_this_machine();
  if (const auto version = clang_version_of_c_compiler()) distribution.set_clang_version(*version);
  fmt::print("Trying what Swapgate uses on this {}.\n\n", distribution.name());

  const TemporaryFolder folder;
  int blocked = 0;
  int required = 0;
  int optional = 0;
  for (const Need& need : all_needs(folder.path())) {
    std::fflush(stdout);
    const Trial trial = try_need(need);
    if (trial.state == Trial::State::works) {
      fmt::print("ok       {}\n", need.what);
      continue;
    }
    explain_lack(need, trial, distribution);
    int& missing = need.is_required ? required : optional;
    ++(trial.state == Trial::State::blocked ? blocked : missing);
  }
  fmt::print("\nRequired and missing: {}. Blocked by this machine: {}. Optional and missing: {}.\n", required, blocked,
             optional);
  if (blocked > 0) return reports::ExitCode::tool_failed;
  return required > 0 ? reports::ExitCode::finding : reports::ExitCode::pass;
}

}  // namespace

void add_doctor(Command& program) {
  program.add_action({.name = "doctor",
                      .about = "Try what Swapgate needs on this machine, and say how to get the rest",
                      .examples = {{"Check this machine", "swapgate doctor"}}},
                     doctor_command);
}

}  // namespace swapgate::harness
