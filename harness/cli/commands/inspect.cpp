#include <algorithm>

#include "cli/review.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/inspect/inspection.hpp"
#include "tools/inspect/revision.hpp"

namespace swapgate::harness {
namespace {

struct InspectArguments {
  ReviewArguments review;
  InspectionRequest request;
  std::string build;
  std::string built;
  std::string restarts_file;
};

Review inspect_against_revision(const InspectArguments& arguments, InspectionRequest request) {
  const LibraryFile readable(request.module);  // Before the long build.
  const DeferredInterrupt until_the_tree_is_gone;
  const BuiltRevision old({.revision = request.against,
                           .command = arguments.build,
                           .artifact = arguments.built.empty() ? request.module : arguments.built});
  request.against = old.artifact();
  request.restarts += "\n" + old.commit_messages();
  Review review = inspect(request);
  review.revise([&](reports::Finding& finding) {
    finding.source = source_line_at(old.in_working_tree(finding.source.file), finding.source.line);
  });
  return review;
}

Review inspect_as_asked(const InspectArguments& arguments) {
  InspectionRequest request = arguments.request;
  if (const std::vector<std::string> uses{"same", "copied", "fresh"};
      !request.memory.empty() && std::ranges::count(uses, request.memory) == 0) {
    throw ToolError("--memory takes same, copied or fresh, and not '{}'", request.memory);
  }
  if (!arguments.restarts_file.empty()) request.restarts = read_bytes(arguments.restarts_file);
  if (!arguments.build.empty()) return inspect_against_revision(arguments, request);
  if (!request.against.empty() && !fs::exists(request.against)) {
    throw ToolError("there is no file {}; if that is a git revision, give --build too", request.against);
  }
  return inspect(request);
}

reports::ExitCode inspect_command(const InspectArguments& arguments) {
  own_descendants();
  ReviewArguments review = arguments.review;
  review.module = module_name(arguments.request.module);
  std::optional<DeferredInterrupt> until_all_is_written;
  return conclude_review("inspect", review, [&] {
    Review found = inspect_as_asked(arguments);
    until_all_is_written.emplace();
    return found;
  });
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
  command.text("MODULE", "FILE", request.module, "A Linux shared library, a Windows DLL or a WebAssembly module")
      .required();
  const Option against =
      command.text("--against", "OLD", request.against, "The build that is loaded now; with --build, a git revision");
  const Option build = command.text("--build", "COMMAND", arguments.build, "Builds that revision, in a temporary copy")
                           .refuse_empty()
                           .needs(against);
  command.text("--built", "FILE", arguments.built, "Where that command puts the library (default: MODULE)")
      .needs(build);
  command.text("--host", "EXE", request.host, "The program that loads it");
  command.list("--state", "TYPE", request.states, "A type whose bytes outlive a reload");
  command.list("--entry", "SYMBOL", request.entries, "A symbol that the host looks up");
  command.list("--opaque", "NAME", request.opaque, "A type, member or export that is not to be compared");
  command.list("--behind", "MEMBER=TYPE", request.behind, "The type that a void* of the state points to")
      .needs(against);
  command.text("--memory", "same|copied|fresh", request.memory,
               "What a WebAssembly host does with the old memory (default: same, if the module imports it)");
  command.text("--restarts", "FILE", arguments.restarts_file, "Has the lines that declare a change to need a restart");
  command.list("--third-party", "PATH", request.third_party, "Sources that are a library's, and not yours");
  command.list("--own", "PATH", request.own, "Sources that are yours, whatever their folder is called");
}

}  // namespace swapgate::harness
