#include "cli/advice.hpp"
#include "cli/options.hpp"
#include "tools/bench/measure.hpp"

namespace swapgate::harness {

void add_bench(Command& program) {
  auto [command, request] = program.add<MeasureRequest>(
      {.name = "bench",
       .about = "Measure how long a reload holds up the game",
       .details = "It reloads your library many times, and prints the stall, which is the longest that a reload keeps "
                  "the game from its next frame. 'swapgate report' keeps a history of these figures, draws it, and "
                  "fails on a slowdown.",
       .examples = {{"Your engine as it is", "swapgate bench --module build/libgame.so --swaps 20 -- build/engine"},
                    {"A module for Swapgate's host core", "swapgate bench build/game.so --host build/engine"}}},
      measure);
  const Option module = add_engine_options(command, request.engine);
  command.text("MODULE", "FILE", request.module, "A library for Swapgate's host core, or for the --subject")
      .required()
      .advises([](const std::string&) {
        return "MODULE is a library for Swapgate's host core. For any other engine, give --module LIBRARY -- ENGINE.";
      })
      .excludes(module);
  add_host_or_subject(command, request.host, request.subject, module);
  command.heading("Other options");
  command.number("--swaps", request.swaps, {1, 100'000}, "How many reloads to time");
  command.text("--name", "NAME", request.name, "What to call the library in the results (default: its file's name)");
  add_output_folder(command, request.out,
                    "Write bench.json to this folder, and for the host core a timeline, swap.trace.json");
}

}  // namespace swapgate::harness
