#include "tools/check/check.hpp"

#include "cli/advice.hpp"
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
  if (engine.is_given())
    return conclude_review("check", arguments.review,
                           [&] { return check_engine(engine, arguments.request.ignored_lines); });
  const DeferredInterrupt interrupt;
  return conclude_review("check", arguments.review, [&] { return check(arguments.request); });
}

}  // namespace

void add_check(Command& program) {
  auto [command, arguments] = program.add<CheckArguments>(
      {.name = "check",
       .about = "Test that your game plays the same with reloads as without",
       .details = "With --module, the engine's command must end by itself and always print the same, as a test or a "
                  "recorded game does. Reloads must then change neither its output nor its exit code.\n"
                  "Without --module, the libraries are modules for Swapgate's host core or for a --subject. They are "
                  "reloaded at every frame, and each field of their state is compared.",
       .examples = {{"A test run of your engine",
                     "swapgate check --module build/libgame.so -- build/engine --frames 600"},
                    {"The step from the main branch's module to yours",
                     "swapgate check main/game.so build/game.so --host build/engine"}}},
      check_command);
  CheckRequest& request = arguments.request;
  const Option module = add_engine_options(command, arguments.engine);
  const Advise unless_built = unless_exists("OLD and NEW are built shared libraries, such as build/game.so.");
  command.text("OLD", "FILE", request.old_module, "The module before your change")
      .required()
      .advises(unless_built)
      .excludes(module);
  command.text("NEW", "FILE", request.new_module, "The module after it (default: the same as OLD)")
      .advises(unless_built)
      .excludes(module);
  add_host_or_subject(command, request.host, request.subject, module);
  command.heading("How it plays, without --module");
  command.text("--session", "FILE", request.session, "Give the game the input that 'swapgate play --record' kept")
      .refuse_empty()
      .excludes(module);
  command
      .number("--frames", request.frames, {2, check_frames_limit},
              "How many frames to play (default: all of the session, or 120)")
      .excludes(module);
  command
      .text("--tolerance", "SHARE", request.tolerance,
            "Let floats differ by this share, such as 1e-5 (default: they must be equal)")
      .refuse_empty()
      .excludes(module);
  command.number("-j,--jobs", request.jobs, {1, 1024}, "How many runs to play at once (default: one for each core)")
      .excludes(module);
  arguments.review.add_to(command);
  command.list("--ignore-lines", "REGEX", request.ignored_lines,
               "Do not compare the lines of output that match, such as '^reloaded'");
}

}  // namespace swapgate::harness
