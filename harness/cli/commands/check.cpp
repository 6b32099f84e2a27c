#include "tools/check/check.hpp"

#include "cli/review.hpp"

namespace swapgate::harness {
namespace {

struct CheckArguments {
  ReviewArguments review;
  CheckRequest request;
};

reports::ExitCode check_command(const CheckArguments& arguments) {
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
  command.text("OLD", "FILE", request.old_module, "The module before the change").required();
  command.text("NEW", "FILE", request.new_module, "The module after it (default: the same)");
  add_host_or_subject(command, request.host, request.subject);
  command.number("--frames", request.frames, {2, 10'000}, "How long a run is; the time grows with its square");
}

}  // namespace swapgate::harness
