#include "tools/play/play.hpp"

#include "cli/command_line.hpp"

namespace swapgate::harness {

void add_play(Command& program) {
  auto [command, request] = program.add<PlayRequest>(
      {.name = "play",
       .about = "Play a project, and edit it while it runs",
       .example = "play my-game --watch\nCommands come from the terminal or from standard input; `help` lists them."},
      play);
  command.text("PROJECT", "PATH", request.project, "A swapgate.toml, or the folder that has it").required();
  command.list("ARGUMENTS", "WORD", request.host_arguments, "For the host, after --");
  command.text("--host", "EXE", request.host, "A host in place of the one that the project builds");
  command.text("--record", "FILE", request.record, "Keep the game's input, for `check --session`").refuse_empty();
  command.flag("--watch", request.watch, "Reload when a source or an image is saved");
  command.flag("--headless", request.headless, "Open no window");
  command.flag("--paused", request.paused, "Run no frame until resume or step");
  command.flag("--gdb", request.gdb, "Give the terminal to gdb, attached to the host; implies --watch");
  command.text("--gdb-script", "FILE", request.gdb_script, "The same, with gdb's commands from a file");
}

}  // namespace swapgate::harness
