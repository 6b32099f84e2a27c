#include "tools/play/play.hpp"

#include "cli/advice.hpp"
#include "cli/command_line.hpp"

namespace swapgate::harness {

void add_play(Command& program) {
  auto [command, request] = program.add<PlayRequest>(
      {.name = "play",
       .about = "Build and play a game on Swapgate's host core, and reload as you edit",
       .details = "The terminal takes commands such as reload, pause and set while the game runs; 'help' lists them. "
                  "They may also come from a pipe. There is a sample project to copy in share/swapgate/sample, under "
                  "the folder in which Swapgate is installed or built.",
       .examples = {{"Reload whenever a source is saved", "swapgate play my-game --watch"}}},
      play);
  command.text("PROJECT", "PATH", request.project, "A project's swapgate.toml, or the folder that has it")
      .required()
      .advises(unless_is_or_has("swapgate.toml",
                                "play takes a project on Swapgate's host core, which has a "
                                "swapgate.toml. For any other engine, see 'swapgate run --help'."));
  command.list("ARGUMENTS", "WORD", request.host_arguments, "Arguments for the game's host program, after --");
  command.flag("--watch", request.watch, "Reload when a source or an image is saved");
  command.flag("--headless", request.headless, "Open no window");
  command.flag("--paused", request.paused, "Run no frame until you type resume or step");
  command.text("--host", "EXE", request.host, "Start this host program, and not the one that the project builds");
  command.text("--record", "FILE", request.record, "Keep the game's input in this file, for 'swapgate check --session'")
      .refuse_empty();
  command.flag("--gdb", request.gdb, "Give the terminal to gdb, attached to the game; this implies --watch");
  command.text("--gdb-script", "FILE", request.gdb_script, "Like --gdb, but gdb takes its commands from this file");
}

}  // namespace swapgate::harness
