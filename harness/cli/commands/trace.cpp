#include "tools/trace/trace.hpp"

#include "cli/advice.hpp"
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
  const auto judge = [&] {
    return engine.is_given() ? trace_engine(engine, arguments.reloads) : trace(arguments.command);
  };
  return conclude_review("trace", arguments.review, judge, stderr);
}

}  // namespace

void add_trace(Command& program) {
  auto [command, arguments] = program.add<TraceArguments>(
      {.name = "trace",
       .about = "Find where an engine uses code or data that it has unloaded",
       .details = "It runs your engine as it is. After each unload it looks for pointers, callbacks and threads that "
                  "still lead into the old library, and it explains a crash that comes from one. With --module, "
                  "Swapgate makes the reloads and then ends the engine. Without it, you reload and quit as usual.",
       .examples = {{"Let Swapgate make the reloads", "swapgate trace --module build/libgame.so -- build/engine"},
                    {"Watch while you play and reload", "swapgate trace -- build/engine --level 3"}}},
      trace_command);
  const Option module = add_engine_options(command, arguments.engine);
  command.number("--reloads", arguments.reloads, {1, 100'000}, "How many reloads to make").needs(module);
  command.list("COMMAND", "COMMAND", arguments.command, "Your engine's program and its arguments, after --")
      .required()
      .advises(advice_on_program)
      .excludes(module);
  arguments.review.add_to(command);
}

}  // namespace swapgate::harness
