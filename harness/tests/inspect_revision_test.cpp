// The old build is a git revision, which inspect builds itself.
#include <csignal>

#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* build_game = "mkdir -p out && cc -g -shared -fPIC game.c -o out/game.so";

// A repository whose tag `first` has World with one member, and whose working tree has it with two.
class InspectRevision : public Workshop {
 protected:
  void SetUp() override {
    environment = {concat("TMPDIR=", (scratch / "temporary").native())};
    git("mkdir temporary; git init -q sdk; echo 'typedef int Points;' >sdk/sdk.h\n"
        "git -C sdk add .; git -C sdk commit -qm sdk\n"
        "git init -q project; cd project; git -c protocol.file.allow=always submodule add -q ../sdk sdk\n"
        "printf '#include \"sdk/sdk.h\"\\nstruct World { Points health; };\\nvoid tick(struct World* w) {}' >game.c\n"
        "git add .; git commit -qm first; git tag first; sed -i 's/health;/health, armour;/' game.c\n" +
        std::string(build_game));
  }

  void git(const std::string& script) {
    shell("export GIT_{AUTHOR,COMMITTER}_NAME=a GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.org\n" + script);
  }

  [[nodiscard]] os::Command against(const std::string& revision, const std::string& build) const {
    os::Command inspect =
        command({"inspect", "out/game.so", "--state", "World", "--against", revision, "--build", build});
    inspect.folder = scratch / "project";
    return inspect;
  }

  int finish(const os::Command& inspect) {
    const Finished finished = run_to_end(inspect);
    output = finished.output;
    EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
    return finished.exit.code;
  }

  std::string everything_in_the_project() {
    shell("find project -printf '%p %s %T@\\n' | sort");
    return output;
  }
};

TEST_F(InspectRevision, BuildsItApartAndLeavesTheRepositoryAlone) {
  const std::string before = everything_in_the_project();
  // As in a hook.
  environment.push_back(concat("GIT_DIR=", (scratch / "project/.git").native()));
  environment.push_back(concat("GIT_INDEX_FILE=", (scratch / "project/.git/index").native()));
  EXPECT_EQ(finish(against("HEAD", concat("git describe --tags && ", build_game))), 1);
  EXPECT_THAT(output, HasSubstr("game.c:2: error: World.armour is new"));
  EXPECT_EQ(everything_in_the_project(), before);
}

TEST_F(InspectRevision, ACommitMayDeclareItsRestart) {
  ASSERT_EQ(finish(against("first", build_game)), 1) << output;
  const std::string line = split(output.substr(output.find("Needs-Restart:")), "\n").front();
  git("cd project; git commit -qam 'Add armour' -m " + quote(line));
  EXPECT_EQ(finish(against("first", build_game)), 0) << output;
  EXPECT_THAT(output, HasSubstr("as declared"));
  EXPECT_EQ(finish(against("HEAD", build_game)), 0) << output;
  EXPECT_THAT(output, Not(HasSubstr("as declared")));
}

TEST_F(InspectRevision, WhatCannotBeBuiltIsAFailureOfTheTool) {
  EXPECT_EQ(finish(against("$(touch typed)", build_game)), 2);
  EXPECT_THAT(output, HasSubstr("git knows no revision"));
  EXPECT_FALSE(fs::exists(scratch / "project/typed"));
  EXPECT_EQ(finish(against("first", "echo no compiler; false")), 2);
  EXPECT_THAT(output, HasSubstr("no compiler"));
  git("cd project; git add out; git commit -qm binary");
  EXPECT_EQ(finish(against("HEAD", "true")), 2);
  EXPECT_THAT(output, HasSubstr("did not make out/game.so"));
}

TEST_F(InspectRevision, APartialCloneMustHaveTheFilesOfTheRevision) {
  git("cd project; git commit -qam armour; git config uploadpack.allowFilter true; cd ..; mv project origin\n"
      "git clone -q --filter=blob:none \"file://$PWD/origin\" project; cd project\n"
      "git clone -q ../sdk sdk\n" +
      std::string(build_game));
  EXPECT_EQ(finish(against("first", build_game)), 2);
  EXPECT_THAT(output, HasSubstr("as a partial clone does"));
  git("git -C project diff --stat first");
  EXPECT_EQ(finish(against("first", build_game)), 1) << output;
}

TEST_F(InspectRevision, AnInterruptEndsTheBuildAndLeavesNothing) {
  shell("mkfifo started");
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string build = concat("echo $$ >", quote((scratch / "started").native()), "; exec sleep 600");
    os::Child child = must(os::Child::spawn(against("first", build)));
    shell("cat started");
    ::kill(child.id(), signal);
    const os::Exit exit = child.wait();
    EXPECT_EQ(std::tuple(exit.cause, exit.code), std::tuple(os::Exit::Cause::killed, signal));
    EXPECT_TRUE(wait_for_end(std::stoi(output), {}));
    EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
  }
}

using InspectManual = ManualPage;

TEST_F(InspectManual, ItsCommandsPrintWhatItShows) {
  const std::string text = page("inspect.md");
  follow(text.substr(0, text.find("## Windows DLLs")),
         "export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.org");
}

}  // namespace
}  // namespace swapgate::harness
