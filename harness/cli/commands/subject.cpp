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

reports::ExitCode subject_init_command(const InitArguments& arguments) {
  const std::string& folder = arguments.folder;
  const Path starter = arguments.target == "wasm" ? "subjects/wasm-checkpoint" : "starter";
  const std::vector<Path> files = files_under(Installation::of_this_program().share / starter);
  for (const Path& file : files) {
    const Path copy = folder / file.filename();
    if (fs::exists(fs::symlink_status(copy)))
      throw ToolError("{} exists already, so nothing was written; name a new folder", copy.native());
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
  const Example example{"Write a starter into the folder my-engine", "swapgate subject init my-engine"};
  Command& group = program.add_group(
      {.name = "subject",
       .about = "Start an adapter, with which Swapgate can test your reloader in depth",
       .details = "A subject is a reloader under test. An adapter is a small program through which Swapgate drives "
                  "it, and so can also check the state, rollbacks and builds. 'swapgate run --module' needs none.",
       .examples = {example}});
  auto [command, arguments] = group.add<InitArguments>(
      {.name = "init",
       .about = "Write a small working reloader and its adapter, for you to edit",
       .details = "Run it as it is with 'swapgate run --subject DIR', and then put your own reloader in its place. No "
                  "existing file is overwritten.",
       .examples = {example}},
      subject_init_command);
  command.text("DIR", "DIR", arguments.folder, "The folder to write the files to; it is made if need be").required();
  command.text("--target", "NAME", arguments.target, "What your modules are built for: linux or wasm")
      .one_of({"linux", "wasm"});
}

}  // namespace swapgate::harness
