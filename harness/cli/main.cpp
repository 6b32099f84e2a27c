#include <cstdio>

#include "cli/command_line.hpp"
#include "support/os/process.hpp"
#include "swapgate/reports/text.hpp"

namespace swapgate::harness {

// Each is a file in commands/.
using AddCommand = void(Command& program);
// NOLINTBEGIN(readability-redundant-declaration): only in joined sources.
AddCommand add_run, add_list, add_explore, add_replay, add_inspect, add_check, add_trace, add_play, add_bench,
    add_report, add_subject, add_doctor;
// NOLINTEND(readability-redundant-declaration)

namespace {

// In the order of the help.
void add_commands(Command& program) {
  for (AddCommand* add : {add_run, add_list, add_explore, add_replay, add_inspect, add_check, add_trace, add_play,
                          add_bench, add_report, add_subject, add_doctor}) {
    add(program);
  }
}

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) {
  using namespace swapgate;
  auto code = reports::ExitCode::tool_failed;
  try {
    code = harness::Command::run(count, arguments, harness::add_commands);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "swapgate: %s\n", reports::clipped(error.what()).c_str());
  }
  os::end_descendants();
  return static_cast<int>(code);
}
