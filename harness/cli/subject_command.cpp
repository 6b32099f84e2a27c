#include <cerrno>

#include "cli/commands.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

reports::ExitCode subject_init_command(const std::string& folder) {
  const std::vector<Path> files = files_under(Installation::of_this_program().share / "starter");
  for (const Path& file : files) {
    const Path copy = folder / file.filename();
    if (fs::exists(fs::symlink_status(copy))) throw ToolError("{} exists already", copy.native());
  }
  must(os::make_folders(folder));
  for (const Path& file : files) {
    write_bytes(folder / file.filename(), read_bytes(file));
    fmt::print("wrote {}\n", (folder / file.filename()).native());
  }
  fmt::print("next: {}\n", quote(std::vector<std::string>{program_invocation_name, "run", "--subject", folder}));
  return reports::ExitCode::pass;
}

}  // namespace swapgate::harness
