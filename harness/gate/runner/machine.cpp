#include "gate/runner/machine.hpp"

#include <sys/statvfs.h>

#include "support/os/interception.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

struct statvfs file_system_of(const Path& folder) {
  struct statvfs status{};
  if (::statvfs(folder.c_str(), &status) != 0) must<void>(os::failure("examine", folder.native()));
  return status;
}

// The subject may have removed what it could not finish, so a disk that is nearly full counts too.
void require_room(const Path& folder) {
  constexpr std::uint64_t least_bytes = 32U << 20U;
  constexpr std::uint64_t least_files = 100;
  const struct statvfs status = file_system_of(folder);
  if (status.f_bavail * status.f_frsize < least_bytes || (status.f_files > 0 && status.f_favail < least_files))
    throw ToolError("the disk of the output folder is full or nearly so, and the subject may have failed for that");
}

// CMake, Ninja and the shell each have characters that they cannot take in a path.
void require_working_build(const Path& folder, const Generator& generator) {
  const Path control = folder / "witness/control";
  generator.write_project(control / "project", {.number = 1});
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

void require_executable(const Path& folder) {
  if ((file_system_of(folder).f_flag & ST_NOEXEC) != 0)
    throw ToolError("{} is mounted noexec, so no module could be loaded from it; give another --out", folder.native());
}

void rule_out_machine(const Scenario& scenario, const Path& folder, const Generator& generator) {
  require_room(folder);
  if (scenario.needed_verbs().contains("build")) require_working_build(folder, generator);
}

}  // namespace swapgate::harness
