#include "tools/trace/trace.hpp"

#include "cli/review.hpp"

namespace swapgate::harness {
namespace {

struct TraceArguments {
  ReviewArguments review;
  std::vector<std::string> command;
};

// It reports on stderr, since stdout is the traced program's.
reports::ExitCode trace_command(const TraceArguments& arguments) {
  return conclude_review("trace", arguments.review, [&] { return trace(arguments.command); }, stderr);
}

}  // namespace

void add_trace(Command& program) {
  auto [command, arguments] =
      program.add<TraceArguments>({.name = "trace",
                                   .about = "Find uses of unloaded code and data in an unmodified program",
                                   .example = "trace -- ./engine --level 3"},
                                  trace_command);
  arguments.review.add_to(command);
  command.list("COMMAND", "WORD", arguments.command, "The program and its arguments, after --").required();
}

}  // namespace swapgate::harness
