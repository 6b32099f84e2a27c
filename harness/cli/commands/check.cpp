#include "tools/check/check.hpp"

#include "cli/review.hpp"

namespace swapgate::harness {
namespace {

struct CheckArguments {
  ReviewArguments review;
  CheckRequest request;
  EngineOptions engine;
  std::vector<std::string> ignored_lines;
};

reports::ExitCode check_command(const CheckArguments& arguments) {
  const EngineOptions& engine = arguments.engine;
  if (!engine.is_given() && arguments.request.old_module.empty())
    throw ToolError("check needs a module's file, or --module and an engine's command");
  const auto judge = [&] {
    return engine.is_given() ? check_engine(engine, arguments.ignored_lines) : check(arguments.request);
  };
  return conclude_review("check", arguments.review, judge);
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
  command.list("--ignore-lines", "REGEX", arguments.ignored_lines, "Lines of the engine's output to leave out")
      .needs(module);
  command.text("OLD", "FILE", request.old_module, "The module before the change").excludes(module);
  command.text("NEW", "FILE", request.new_module, "The module after it (default: the same)");
  add_host_or_subject(command, request.host, request.subject, module);
  command.number("--frames", request.frames, {2, 10'000}, "How long a run is; the time grows with its square")
      .excludes(module);
}

}  // namespace swapgate::harness
