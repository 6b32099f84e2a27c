#include <fmt/format.h>

#include "cli/command_line.hpp"
#include "system/installation.hpp"

namespace swapgate::harness {
namespace {

reports::ExitCode completion_command(const std::string& shell) {
  fmt::print("{}", read_bytes(Installation::of_this_program().share / "shells" / ("swapgate." + shell)));
  return reports::ExitCode::pass;
}

}  // namespace

void add_completion(Command& program) {
  auto [command, shell] = program.add<std::string>(
      {.name = "completion",
       .about = "Print the script that lets a shell complete these commands",
       .details = "The package puts these scripts where each shell finds them. You need this command only for a "
                  "Swapgate that is unpacked or built elsewhere. Put its line in your shell's start-up file, in zsh "
                  "after compinit.",
       .examples = {{"In bash", "source <(swapgate completion bash)"},
                    {"In zsh", "source <(swapgate completion zsh)"},
                    {"In fish", "swapgate completion fish | source"}}},
      completion_command);
  command.text("SHELL", "NAME", shell, "bash, zsh or fish").required().one_of({"bash", "zsh", "fish"});
}

}  // namespace swapgate::harness
