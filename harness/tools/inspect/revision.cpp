#include "tools/inspect/revision.hpp"

#include <algorithm>
#include <cstdlib>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"
#include "tools/inspect/authorship.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t log_bytes_shown = 4000;

void throw_if_interrupted() {
  if (DeferredInterrupt::has_come()) throw ToolError("interrupted");
}

// The keeper ends all that the command started, also if this process is killed.
os::Exit run_interruptibly(const os::Command& command) {
  os::Child child = must(os::Child::spawn_tree(command, os::Handle::none));
  while (!os::WaitSet{child.handle()}.wait(std::chrono::milliseconds(100))) throw_if_interrupted();
  throw_if_interrupted();
  return child.wait();
}

// Runs git, with its output in files of a folder.
class Git {
 public:
  explicit Git(const Path& scratch) : answer_(scratch / "git-output"), complaint_(scratch / "git-errors") {}

  // What it prints, without the last line break. Nothing if it fails.
  [[nodiscard]] std::optional<std::string> ask(const Path& folder, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"});
    write_bytes(answer_, "");
    write_bytes(complaint_, "");
    const os::OwnedHandle output = must(os::open_for_append(answer_));
    const os::OwnedHandle errors = must(os::open_for_append(complaint_));
    const os::Exit exit =
        run_interruptibly({.arguments = arguments, .folder = folder, .output = output.get(), .errors = errors.get()});
    std::string text = read_bytes(answer_);
    if (exit.code == 127) throw ToolError("git cannot be started: {}", text);
    if (text.ends_with('\n')) text.pop_back();
    return exit.succeeded() ? std::optional(text) : std::nullopt;
  }

  std::string require(const Path& folder, const std::vector<std::string>& arguments) const {
    const std::optional<std::string> answer = ask(folder, arguments);
    if (!answer)
      throw ToolError("--build takes the old sources from git, but git {} failed: {}", quote(arguments),
                      read_bytes(complaint_));
    return *answer;
  }

 private:
  Path answer_;
  Path complaint_;
};

// Where a working tree keeps its history.
struct Repository {
  Path top;
  Path common_folder;
  std::string object_format;

  static Repository around(const Git& git, const Path& folder) {
    return {.top = git.require(folder, {"rev-parse", "--show-toplevel"}),
            .common_folder = git.require(folder, {"rev-parse", "--path-format=absolute", "--git-common-dir"}),
            .object_format = git.require(folder, {"rev-parse", "--show-object-format"})};
  }
};

// A new repository borrows the objects. A worktree would be noted in the user's, and a clone of a shallow one has
// only its branches.
void check_out(const Git& git, const Repository& source, const std::string& commit, const Path& tree) {
  must(os::make_folders(tree));
  git.require(tree, {"init", "--quiet", "--template=", "--object-format=" + source.object_format});
  must(os::make_folders(tree / ".git/objects/info"));
  write_bytes(tree / ".git/objects/info/alternates", (source.common_folder / "objects").native() + "\n");
  for (const char* name : {"shallow", "packed-refs", "refs/tags"}) {  // For a build that runs `git describe`.
    if (!fs::exists(source.common_folder / name)) continue;
    fs::copy(source.common_folder / name, tree / ".git" / name, fs::copy_options::recursive);
  }
  // Git LFS seldom has the assets of an old revision at hand, and a build can do without them.
  git.require(tree, {"-c", "lfs.skipDownloadErrors=true", "checkout", "--quiet", "--detach", "--no-recurse-submodules",
                     commit});
  if (!git.require(tree, {"ls-files", "--deleted"}).empty()) {
    throw ToolError("{} lacks files of {}, as a partial clone does; `git diff --stat {}` fetches them",
                    source.top.native(), commit, commit);
  }
  // Each is "160000 commit ID\tPATH".
  for (const std::string& entry :
       split(git.require(tree, {"ls-tree", "-r", "-z", commit}), std::string_view("\0", 1))) {
    if (!entry.starts_with("160000 ")) continue;
    const std::string path = entry.substr(entry.find('\t') + 1);
    if (!fs::exists(source.top / path / ".git")) continue;  // The working tree does without it too.
    const std::string wanted = split(entry).at(2);
    if (!git.ask(source.top / path, {"cat-file", "-e", wanted})) {
      throw ToolError("the submodule {} lacks the commit {}; fetch it there", path, wanted);
    }
    check_out(git, Repository::around(git, source.top / path), wanted, tree / path);
  }
}

}  // namespace

BuiltRevision::BuiltRevision(const RevisionRequest& request) {
  const Git git(temporary_.path());
  const Path here = fs::current_path();
  const Repository repository = Repository::around(git, here);
  const auto commit = git.ask(here, {"rev-parse", "--verify", "--end-of-options", request.revision + "^{commit}"});
  if (!commit) throw ToolError("git knows no revision '{}'; a shallow clone may have to fetch it", request.revision);
  commit_messages_ =
      git.ask(here, {"log", "--no-show-signature", "--format=%B", *commit + "..HEAD", "--"}).value_or("");
  // In a git hook, these would lead git and the build back to the user's tree and index.
  for (const std::string& name : split(git.require(here, {"rev-parse", "--local-env-vars"}), "\n")) {
    if (!name.starts_with("GIT_CONFIG")) ::unsetenv(name.c_str());
  }

  top_ = fs::canonical(repository.top);
  tree_ = temporary_.path() / "tree" / top_.filename();
  Path artifact = (here / request.artifact).lexically_normal();
  if (!is_below(artifact, top_)) artifact = fs::weakly_canonical(artifact);
  if (!is_below(artifact, top_)) {
    throw ToolError("{} is outside the repository; say with --built where the command puts the library",
                    request.artifact.native());
  }
  artifact_ = tree_ / artifact.lexically_relative(top_);
  check_out(git, repository, *commit, tree_);
  if (!is_below(fs::weakly_canonical(artifact_.parent_path()), tree_)) {
    throw ToolError("a link leads {} out of the repository, so building it would disturb your own build",
                    request.artifact.native());
  }
  fs::remove(artifact_);  // One that is checked in is not what the sources give.
  build(request, tree_ / here.lexically_relative(top_));
}

void BuiltRevision::build(const RevisionRequest& request, const Path& folder) const {
  must(os::make_folders(folder));
  const Path log = temporary_.path() / "build-output";
  const os::OwnedHandle output = must(os::open_for_append(log));
  const os::Exit exit = run_interruptibly({.arguments = {"sh", "-c", request.command},
                                           .environment = {"PWD=" + folder.native()},
                                           .folder = folder,
                                           .output = output.get()});
  if (!exit.succeeded()) {
    const std::string said = read_bytes(log);
    throw ToolError("the build of {} ended with {}:\n{}", request.revision, exit.describe(),
                    said.substr(said.size() - std::min(said.size(), log_bytes_shown)));
  }
  if (!fs::exists(artifact_) || !is_below(fs::canonical(artifact_), temporary_.path())) {
    throw ToolError(
        "the build of {} did not make {} in its own tree; use relative paths in the command, or give --built",
        request.revision, request.artifact.native());
  }
}

Path BuiltRevision::in_working_tree(const Path& file) const {
  return is_below(file, tree_) ? top_ / file.lexically_relative(tree_) : file;
}

}  // namespace swapgate::harness
