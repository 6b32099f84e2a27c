#include "tools/trace/trace.hpp"

#include "cli/review.hpp"

namespace swapgate::harness {
namespace {

struct TraceArguments {
  ReviewArguments review;
  std::vector<std::string> command;
  EngineOptions engine;
  std::uint64_t reloads = 6;
};

// It reports on stderr, since stdout is the traced program's.
reports::ExitCode trace_command(const TraceArguments& arguments) {
  const EngineOptions& engine = arguments.engine;
  if (!engine.is_given() && arguments.command.empty()) throw ToolError("trace needs a command, after --");
  const auto judge = [&] {
    return engine.is_given() ? trace_engine(engine, arguments.reloads) : trace(arguments.command);
  };
  return conclude_review("trace", arguments.review, judge, stderr);
}

}  // namespace

void add_trace(Command& program) {
  auto [command, arguments] =
      program.add<TraceArguments>({.name = "trace",
                                   .about = "Find uses of unloaded code and data in an unmodified program",
                                   .example = "trace -- ./engine --level 3"},
                                  trace_command);
  arguments.review.add_to(command);
  const Option module = add_engine_options(command, arguments.engine);
  command.number("--reloads", arguments.reloads, {1, 100'000}, "How many generations to deliver").needs(module);
  command.list("COMMAND", "WORD", arguments.command, "The program and its arguments, after --").excludes(module);
}

}  // namespace swapgate::harness
