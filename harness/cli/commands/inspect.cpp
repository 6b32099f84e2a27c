#include "cli/review.hpp"
#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {
namespace {

struct InspectArguments {
  ReviewArguments review;
  InspectionRequest request;
};

reports::ExitCode inspect_command(const InspectArguments& arguments) {
  return conclude_review("inspect", arguments.review, [&] { return inspect(arguments.request); });
}

}  // namespace

void add_inspect(Command& program) {
  auto [command, arguments] = program.add<InspectArguments>(
      {.name = "inspect",
       .about = "Judge a shared library from its file, running none of its code",
       .example = "inspect new/game.so --against old/game.so --state World --host engine"},
      inspect_command);
  arguments.review.add_to(command);
  InspectionRequest& request = arguments.request;
  command.text("MODULE", "FILE", request.module, "Any Linux shared library").required();
  command.text("--against", "OLD", request.against, "The build that is loaded now");
  command.text("--host", "EXE", request.host, "The program that loads it");
  command.list("--state", "TYPE", request.states, "A type whose bytes outlive a reload");
  command.list("--entry", "SYMBOL", request.entries, "A symbol that the host looks up");
  command.list("--opaque", "NAME", request.opaque, "A type or an export that is not to be compared");
}

}  // namespace swapgate::harness
