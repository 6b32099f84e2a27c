#include "tools/check/check.hpp"

#include "cli/review.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

struct CheckArguments {
  ReviewArguments review;
  CheckRequest request;
  EngineOptions engine;
};

reports::ExitCode check_command(const CheckArguments& arguments) {
  const EngineOptions& engine = arguments.engine;
  if (!engine.is_given() && arguments.request.old_module.empty())
    throw ToolError("check needs a module's file, or --module and an engine's command");
  if (engine.is_given())
    return conclude_review("check", arguments.review,
                           [&] { return check_engine(engine, arguments.request.ignored_lines); });
  const DeferredInterrupt interrupt;
  return conclude_review("check", arguments.review, [&] { return check(arguments.request); });
}

}  // namespace

void add_check(Command& program) {
  auto [command, arguments] =
      program.add<CheckArguments>({.name = "check",
                                   .about = "Play your own modules, with a reload at every frame",
                                   .example = "check main/game.so build/game.so --host build/engine"},
                                  check_command);
  arguments.review.add_to(command);
  CheckRequest& request = arguments.request;
  const Option module = add_engine_options(command, arguments.engine);
  command.list("--ignore-lines", "REGEX", request.ignored_lines, "Lines on stdout to leave out");
  command.text("OLD", "FILE", request.old_module, "The module before the change").excludes(module);
  command.text("NEW", "FILE", request.new_module, "The module after it (default: the same)");
  add_host_or_subject(command, request.host, request.subject, module);
  command.text("--session", "FILE", request.session, "Give the game the input that `play --record` kept")
      .refuse_empty()
      .excludes(module);
  command
      .number("--frames", request.frames, {2, check_frames_limit}, "How long a run is (default: the session, or 120)")
      .excludes(module);
  command
      .text("--tolerance", "SHARE", request.tolerance, "How far floats may differ, such as 1e-5 (default: not at all)")
      .refuse_empty()
      .excludes(module);
  command.number("-j,--jobs", request.jobs, {1, 1024}, "How many runs to play at once (default: one per core)")
      .excludes(module);
}

}  // namespace swapgate::harness
