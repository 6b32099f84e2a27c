#include "tools/play/play.hpp"

#include <unistd.h>

#include <csignal>

#include "reloader/session_file.hpp"
#include "swapgate/reports/writers.hpp"
#include "system/installation.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/play/line_input.hpp"

namespace swapgate::harness {
namespace {

using reports::ExitCode;

volatile std::sig_atomic_t is_interrupted = 0;

EditorOptions options_for(const PlayRequest& request) {
  const Path package = Installation::of_this_program().include.parent_path() / "lib/cmake/swapgate";
  SupervisorOptions supervisor{
      .host = request.host, .host_arguments = request.host_arguments, .start_paused = request.paused};
  supervisor.build = {.configure_arguments = {"--no-warn-unused-cli", "-Dswapgate_DIR=" + package.native()}};
  if (request.headless) supervisor.host_environment = {"SWAPGATE_HEADLESS=1"};
  if (!request.record.empty()) supervisor.host_environment.push_back(must(begin_recording(request.record)));
  return {.supervisor = std::move(supervisor), .shows_status = true};
}

// gdb stays across hosts, so that its breakpoints do. Its command `host` attaches to the present one.
class Debugger {
 public:
  explicit Debugger(const PlayRequest& request) : script_(request.gdb_script) {}

  void follow(const Editor& editor) {
    const int host = editor.supervisor() != nullptr ? editor.supervisor()->host_process().value_or(0) : 0;
    if (host == 0 || std::exchange(host_, host) == host) return;
    const Path attach = folder_.path() / "attach";
    write_bytes(attach, concat("attach ", host, "\n"));
    if (gdb_) return fmt::print("there is a new host; in gdb, `host` attaches to it\n");
    const Path setup = folder_.path() / "setup";
    write_bytes(setup, concat("set debuginfod enabled off\nset breakpoint pending on\ndefine host\nsource ",
                              attach.native(), "\nend\nhost\n"));
    os::Command command{.arguments = {"gdb", "-q", "-x", setup}, .keeps_input = script_.empty()};
    if (!script_.empty()) command.arguments.insert(command.arguments.end(), {"-batch", "-x", script_});
    gdb_.emplace(must(os::Child::spawn(command)));
  }

  [[nodiscard]] os::Handle handle() const { return gdb_ ? gdb_->handle() : os::Handle::none; }
  bool has_ended() { return gdb_ && gdb_->poll(); }

 private:
  std::string script_;
  TemporaryFolder folder_;
  int host_ = 0;
  std::optional<os::Child> gdb_;
};

// The terminal is gdb's, so there is no console: saving a file reloads, as F5 does.
void play_under_gdb(Editor& editor, Console& console, const PlayRequest& request) {
  Debugger debugger(request);
  while (!debugger.has_ended() && is_interrupted != SIGTERM && is_interrupted != SIGHUP) {
    for (const Event& event : editor.wait(std::chrono::milliseconds(200), {static_cast<Waitable>(debugger.handle())}))
      console.show(event);
    if (debugger.handle() == os::Handle::none && is_interrupted != 0) return;
    if (!console.is_busy()) debugger.follow(editor);
    std::fflush(stdout);
  }
}

// A script's next line waits for the one before.
void play_with_console(Editor& editor, Console& console) {
  LineInput input(console);
  const auto takes_input = [&] { return input.is_interactive() || !console.is_busy(); };
  while (is_interrupted == 0 && !console.has_quit()) {
    if (const auto line = takes_input() ? input.take_line() : std::nullopt) {
      input.print([&] { console.obey(*line); });
      continue;
    }
    if (input.has_ended() && takes_input()) return;
    const os::Handle keys = takes_input() ? input.handle() : os::Handle::none;
    for (const Event& event : editor.wait(std::chrono::milliseconds(200), {static_cast<Waitable>(keys)})) {
      input.print([&] { console.show(event); });
    }
  }
}

}  // namespace

ExitCode play(const PlayRequest& request) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int number) { is_interrupted = number; });
  if (!request.gdb_script.empty()) must(os::status_of(request.gdb_script));
  const bool is_debugged = request.gdb || !request.gdb_script.empty();
  Editor editor(options_for(request));
  must(editor.open(must(read_project(request.project))));
  if (request.watch || is_debugged) must(editor.watch());
  Console console(editor);
  console.obey("reload");
  if (is_debugged) {
    play_under_gdb(editor, console, request);
  } else {
    play_with_console(editor, console);
  }

  if (!console.has_quit() && editor.draft() != editor.saved()) {
    fmt::print("the draft was not saved; it was:\n{}", reports::printable(revise_tuning({}, editor.draft())));
  }
  must(editor.close(Unsaved::discard));
  if (is_interrupted != 0 && !is_debugged) return ExitCode::tool_failed;
  return console.has_failed() && ::isatty(STDIN_FILENO) == 0 ? ExitCode::finding : ExitCode::pass;
}

}  // namespace swapgate::harness
