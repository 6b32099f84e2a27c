#include "cli/options.hpp"
#include "tools/bench/measure.hpp"

namespace swapgate::harness {

void add_bench(Command& program) {
  auto [command, request] =
      program.add<MeasureRequest>({.name = "bench",
                                   .about = "Measure how long a swap of your module holds the frame thread",
                                   .example = "bench build/game.so --host build/engine"},
                                  measure);
  const Option module = add_engine_options(command, request.engine);
  command.text("MODULE", "FILE", request.module, "It is swapped for itself").excludes(module);
  add_host_or_subject(command, request.host, request.subject, module);
  command.number("--swaps", request.swaps, {1, 100'000}, "How many");
  command.text("--name", "NAME", request.name, "What the rows call it (default: the module's name)");
  command.text("--out", "DIR", request.out, "Gets bench.json, and swap.trace.json for Perfetto");
}

}  // namespace swapgate::harness
