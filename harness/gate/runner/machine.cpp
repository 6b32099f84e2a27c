#include "gate/runner/machine.hpp"

#include "system/text.hpp"
#include "targets/linux/disks.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// CMake, Ninja and the shell each have characters that they cannot take in a path.
void require_working_build(const Path& folder, const Generator& generator) {
  const Path control = folder / "witness/control";
  generator.write_project(control / "project", {.number = 1}, {});
  const Words environment{"CC=" + quote(generator.toolchain().c), "SWAPGATE_WITNESS=" + control.native()};
  for (const Words& step : {Words{"cmake", "-S", "project", "--preset", "specimen"},
                            Words{"cmake", "--build", "build-tree", "--target", "specimen"}}) {
    const Finished finished = run_to_end({.arguments = step, .environment = environment, .folder = control});
    if (finished.exit.succeeded()) continue;
    throw ToolError("a good project does not build here even without the subject; try an --out with a plainer path\n{}",
                    finished.output);
  }
  must(os::remove_tree(control));
}

}  // namespace

void rule_out_machine(const Scenario& scenario, const Path& folder, const Generator& generator) {
  generator.target().require_working(os::read_file(folder / "subject.log", SIZE_MAX).value_or(""));
  require_room(folder, "the output folder");
  if (scenario.needed_verbs().contains("build")) require_working_build(folder, generator);
}

}  // namespace swapgate::harness
