#include <optional>

#include "cli/advice.hpp"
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
       .about = "Say whether a library is safe to reload, without running it",
       .details = "It finds statics that a reload resets, threads and handlers that outlive the code, and what keeps "
                  "a library from being unloaded. With --against, it also finds the changes that the running game "
                  "would not survive. Build the library with -g, so that it can see types and lines.",
       .examples = {{"Look for hazards", "swapgate inspect build/libgame.so --host build/engine"},
                    {"Compare the layout of the struct World in two builds",
                     "swapgate inspect new/game.so --against old/game.so --state World"},
                    {"Compare it with the main branch",
                     "swapgate inspect game.so --state World --against main --build 'make game.so'"}}},
      inspect_command);
  InspectionRequest& request = arguments.request;
  command.text("MODULE", "FILE", request.module, "A Linux shared library, a Windows DLL or a WebAssembly module")
      .required()
      .advises(unless_exists("MODULE is the built library that your engine reloads, such as build/libgame.so."));
  command.heading("How the library is used");
  command.text("--host", "EXE", request.host, "The program that loads it, which must have what it imports");
  command.list("--entry", "SYMBOL", request.entries, "A symbol that the host looks up, so it must be exported");
  command.list("--state", "TYPE", request.states, "A type whose objects stay in memory across a reload");
  command
      .text("--memory", "HOW", request.memory,
            "What memory a WebAssembly host gives the new module: same, copied or fresh (default: same, if the "
            "module imports its memory)")
      .one_of({"same", "copied", "fresh"});
  command.list("--third-party", "PATH", request.third_party,
               "Sources that are not yours; their warnings are only counted");
  command.list("--own", "PATH", request.own, "Sources that are yours, even in a folder such as vendor");

  command.heading("Comparing with an older build, with --against");
  const Option against = command.text("--against", "FILE|REV", request.against,
                                      "The build that the running game has loaded, or with --build a git revision");
  const Option build =
      command
          .text("--build", "COMMAND", arguments.build, "A shell command that builds the revision in a temporary copy")
          .refuse_empty()
          .needs(against);
  command.text("--built", "FILE", arguments.built, "Where that command puts the library (default: the path of MODULE)")
      .needs(build);
  command.list("--behind", "MEMBER=TYPE", request.behind, "The type that a void* in the state points to")
      .needs(against);
  command.list("--opaque", "NAME", request.opaque, "A type, member or export to leave out of the comparison");
  command.text("--restarts", "FILE", arguments.restarts_file,
               "Accept the changes whose Needs-Restart lines, as inspect prints them, are in this file");
  arguments.review.add_to(command);
}

}  // namespace swapgate::harness
