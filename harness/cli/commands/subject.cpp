#include <cerrno>

#include "cli/options.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

struct InitArguments {
  std::string folder;
  std::string target = "linux";
};

Path starter_for(const std::string& target) {
  if (target == "linux") return "starter";
  if (target == "wasm") return "subjects/wasm-checkpoint";
  throw ToolError("--target is linux or wasm, not '{}'", target);
}

reports::ExitCode subject_init_command(const InitArguments& arguments) {
  const std::string& folder = arguments.folder;
  const std::vector<Path> files = files_under(Installation::of_this_program().share / starter_for(arguments.target));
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

}  // namespace

void add_subject(Command& program) {
  Command group = program.add_group(
      {.name = "subject", .about = "Work on a subject of your own", .example = "subject init my-engine"});
  auto [command, arguments] = group.add<InitArguments>({.name = "init",
                                                        .about = "Write a working subject, adapter and dialect to edit",
                                                        .example = "subject init my-engine"},
                                                       subject_init_command);
  command.text("DIR", "PATH", arguments.folder, "Where to put them").required();
  command.text("--target", "NAME", arguments.target, "What its modules are built for: linux or wasm");
}

}  // namespace swapgate::harness
