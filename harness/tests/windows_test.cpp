// Subjects for Windows: each rule that can be observed under Wine is seen to break, and to hold.
#include <array>

#include "broken_subject.hpp"
#include "results/rules.hpp"
#include "system/packages.hpp"
#include "targets/wine/server.hpp"

namespace swapgate::harness {
namespace {

using ::testing::AllOf;
using ::testing::Contains;

bool has_program(const char* name) {
  return run_to_end({.arguments = {"sh", "-c", "command -v \"$0\"", name}}).exit.succeeded();
}

class UnderWine : public BrokenSubject {
 protected:
  void SetUp() override {
    if (!Wine::find() || !has_program("x86_64-w64-mingw32-g++-posix")) GTEST_SKIP() << "Wine or MinGW is not installed";
    subject = FIXTURES "/broken_windows_subject.toml";
  }

  [[nodiscard]] std::set<std::string> broken_rules() const {
    std::set<std::string> rules;
    for (const reports::CaseResult& result : results().cases) rules.merge(result.broken_rules());
    return rules;
  }
};

struct WindowsDefect {
  const char* habit;
  const char* filter;
  const char* rule;
  const char* cause;
  const char* message;
};

std::ostream& operator<<(std::ostream& out, const WindowsDefect& defect) { return out << defect.habit; }

constexpr const char* one_swap = "swap/code-change";
constexpr const char* many_swaps = "swap/hundred-in-a-row";

constexpr auto windows_defects = std::to_array<WindowsDefect>({
    {"none", "crash/live-restore-deadlock", "survives", "hang-untried", "its only thread is in the module"},
    {"none", "crash/live-constructor-stdio-lock", "survives", "lock-held", "no other thread can log"},
    {"scribbles-at-a-refusal", "file/empty", "rollback-exact", "rollback-inexact", "random"},
    {"refuses-without-a-word", "file/empty", "refusal-explained", "refusal-unclear", "no step or no cause"},
    {"none", "abi/incompatible-hidden-entry", "early-refusal", "unfit-library", "its constructor ran"},
    {"does-not-check", "file/truncated-by-one-byte", "fresh-code", "partial-file",
     "was accepted, though its file was cut short"},
    {"keeps-old-code", one_swap, "fresh-code", "old-code-runs", "LoadLibrary returns"},
    {"loads-in-place", "file/replaced-overwriting", "fresh-code", "output-locked", "cannot be linked"},
    {"keeps-the-output-open", one_swap, "fresh-code", "output-locked", "cannot be linked"},
    {"shares-symbols", "windows/debugger-attached", "fresh-code", "symbols-shared", "a debugger holds"},
    {"shares-symbols", "windows/debugger-after-a-build", "generation-immutable", "symbols-shared", "finds no PDB"},
    {"starts-afresh", one_swap, "state-carried", "state-reset", "afresh"},
    {"never-recovers", "windows/linker-holds-output", "recovers", "stuck-after-failure", "went wrong earlier"},
    {"ignores-leases", "lease/holder-plain", "lease-kept", "store-unsafe", "collected under a lease"},
    {"none", "lease/builder-killed", "one-writer", "builds-overlap", "another compiler"},
    {"never-leaves", one_swap, "retire-order", "teardown-order", "before its instance was destroyed"},
    {"none", "cleanup/resident-key-destructor", "retire-order", "unloaded-in-use", "an FLS callback"},
    {"never-frees", one_swap, "image-released", "image-stays", "is still mapped"},
    {"copies-attributes", "windows/read-only-output", "no-residue", "files-left", "game.dll"},
    {"leaks-handles", one_swap, "no-residue", "descriptors-leak", "handles of Windows"},
    {"leaks-threads", one_swap, "no-residue", "threads-leak", "threads in the host grew"},
    {"leaks-temporary-files", one_swap, "no-residue", "files-left", "TMPDIR/lkd"},
    {"leaks-children", one_swap, "no-residue", "processes-left", "child.exe"},
    {"leaks-heap", many_swaps, "no-residue", "memory-leak", "bytes of heap grow by 4"},
    {"leaks-memory", many_swaps, "no-residue", "memory-leak", "memory grow by 1[23]"},
    {"leaks-keys", many_swaps, "no-residue", "threads-leak", "thread keys grow by 1 "},
});

class WindowsDefectTest : public UnderWine, public ::testing::WithParamInterface<WindowsDefect> {};

TEST_P(WindowsDefectTest, BreaksItsRule) {
  const WindowsDefect& defect = GetParam();
  EXPECT_EQ(judge(defect.habit, defect.filter), 1) << output;
  EXPECT_THAT(broken_rules(), Contains(defect.rule)) << output;
  EXPECT_THAT(causes(), Contains(defect.cause)) << output;
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/results.json"), ::testing::ContainsRegex(defect.message));
}

INSTANTIATE_TEST_SUITE_P(Each, WindowsDefectTest, ::testing::ValuesIn(windows_defects), [](const auto& each) {
  return concat(replace_all(each.param.habit, "-", "_"), "_", each.index);
});

TEST_F(UnderWine, EachRuleHoldsAndIsBrokenAboveOrIsSaidToBeUnobservable) {
  ASSERT_EQ(
      judge("none",
            "swap/code-change swap/odd-path swap/hundred-in-a-row swap/same-size-and-time file/truncated-* "
            "file/replaced-* file/deleted abi/incompatible-wrong-* abi/unloadable-missing-library build/success "
            "crash/live-constructor-segfault lease/holder-plain windows/debugger-* windows/dll-* windows/linker-* "
            "windows/read-only-* windows/stale-*"),
      0)
      << output;
  const reports::RunResults all = results();
  const std::string announced = output.substr(0, output.find("\npass"));
  for (const std::string& rule : names_in(rule_texts())) {
    const bool is_broken_above = std::ranges::count(windows_defects, rule, &WindowsDefect::rule) > 0;
    EXPECT_EQ(all.checked(rule), is_broken_above) << rule;
    EXPECT_NE(contains(announced, rule), is_broken_above) << rule;
  }
}

TEST_F(UnderWine, WhatOnlyLooksLikeADefectPasses) {
  EXPECT_EQ(judge("waits-for-the-linker", "windows/linker-holds-output"), 0) << output;
  EXPECT_EQ(judge("waits-for-a-child", one_swap), 0) << output;
  EXPECT_EQ(judge("opens-a-window", "swap/code-change swap/there-and-back file/empty"), 0) << output;
}

TEST_F(UnderWine, APinnedDllThatIsReportedIsReleased) {
  judge("none", "windows/pinned");
  EXPECT_TRUE(results().cases.at(0).holds("image-released")) << output;
}

TEST_F(UnderWine, EachCrashHasItsName) {
  EXPECT_EQ(judge("none", "crash/live-restore-[aei]*[^p] crash/live-restore-segfault crash/live-restore-stack-*"), 1);
  const std::map<std::string, std::string> names{
      {"abort", "an abort"},      {"exception", "an exception"},
      {"exit", "exit status 0"},  {"illegal-instruction", "an illegal instruction"},
      {"segfault", "a segfault"}, {"stack-overflow", "a stack overflow"}};
  const reports::RunResults all = results();
  for (const auto& [kind, name] : names) {
    const auto result = std::ranges::find(all.cases, "crash/live-restore-" + kind, &reports::CaseResult::id);
    ASSERT_NE(result, all.cases.end()) << kind;
    EXPECT_THAT(result->findings.at(0).message, HasSubstr("ended with " + name));
  }
}

TEST_F(UnderWine, ClangMakesTheModulesToo) {
  if (!has_program("clang-19") || !has_program("ld.lld-19")) GTEST_SKIP() << "clang-19 or lld-19 is not installed";
  subject =
      scratch.write("subject.toml", replace_all(read_bytes(subject), "[\"broken", "[\"" FIXTURES "/broken") +
                                        "compiler = ['clang-19', '--target=x86_64-w64-mingw32', '-gcodeview']\n"
                                        "link_flags = ['-fuse-ld=lld', '-L/usr/lib/gcc/x86_64-w64-mingw32/12-posix']");
  EXPECT_EQ(judge("does-not-check", "swap/code-change windows/debugger-* windows/dll-main-fails"), 0) << output;
}

// This process adopts the keeper, and so sees all that is left.
TEST_F(UnderWine, NoProcessAndNoPrefixOutlastsARunThatEndsOrIsKilled) {
  own_descendants();
  fs::create_directory(scratch / "temporary");
  environment = {"TMPDIR=" + (scratch / "temporary").native()};
  EXPECT_EQ(run({"run", "--subject", subject, "--filter", one_swap}), 0) << output;
  EXPECT_TRUE(fs::is_empty(scratch / "temporary"));

  const os::Ends said = must(os::stream_channel());
  os::Command long_run = command({"run", "--subject", subject, "--filter", "swap/*"});
  long_run.output = said.theirs.get();
  os::Child child = must(os::Child::spawn(long_run));
  ASSERT_TRUE(os::WaitSet{said.ours.get()}.wait(std::chrono::minutes(5)));
  EXPECT_FALSE(fs::is_empty(scratch / "temporary"));
  child.kill();
  for (const int process : descendants_of(os::process_id()))
    EXPECT_TRUE(wait_for_end(process, std::chrono::minutes(1)));
  for (const fs::directory_entry& left : fs::directory_iterator(scratch / "temporary"))
    EXPECT_FALSE(fs::exists(left.path() / "prefix")) << left;
}

TEST_F(UnderWine, TheEditorHasTheCausesThatTheManualGives) {
  EXPECT_EQ(run({"run", "--subject", "windows-editor", "--filter", "windows/*", "--filter", "swap/code-change",
                 "--filter", "crash/live-restore-segfault", "--filter", "schema/carried-renamed"}),
            1);
  EXPECT_THAT(causes(), ::testing::UnorderedElementsAre("layout-misread", "closes-first", "crash-untried",
                                                        "symbols-shared", "files-left", "image-stays"))
      << output;
}

TEST_F(UnderWine, TheEditorBuildsWithMsBuild) {
  if (!has_program("dotnet")) GTEST_SKIP() << "dotnet is not installed";
  EXPECT_EQ(run({"run", "--subject", "windows-editor", "--filter", "build/fails-syntax-error", "--filter",
                 "build/stop-meanwhile"}),
            0);
  EXPECT_THAT(output, HasSubstr("2 passed"));
}

TEST_F(UnderWine, TheManualsCommandsWork) {
  environment = {"PATH=" BUILD_PREFIX "/bin:" + std::string(std::getenv("PATH")),
                 "XDG_CACHE_HOME=" + scratch.path().native()};
  fs::create_directories(BUILD_PREFIX "/cache");
  fs::create_directory_symlink(BUILD_PREFIX "/cache", scratch / "swapgate");
  const Finished finished =
      run_to_end({.arguments = {FIXTURES "/../windows_manual"}, .environment = environment, .folder = scratch.path()});
  EXPECT_TRUE(finished.exit.succeeded()) << finished.output;
}

class WithoutWine : public Program {};

TEST_F(WithoutWine, AWindowsCommandNamesThePackages) {
  environment = {"WINELOADER=/nonexistent", "PATH=/nonexistent"};
  EXPECT_EQ(run({"run", "--subject", "windows-editor"}), 2);
  EXPECT_THAT(output, HasSubstr(how_to_install({Software::wine, Software::mingw})));
  EXPECT_EQ(run({"list", "--ids", "--target", "windows"}), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("windows/pinned"), HasSubstr("swap/code-change")));
  EXPECT_EQ(run({"list", "--ids"}), 0);
  EXPECT_THAT(output, ::testing::Not(HasSubstr("windows/")));
}

TEST_F(WithoutWine, WhatIsForWindowsIsRefusedElsewhere) {
  scratch.write("debug.toml", "format = 1\nsteps = ['debug']");
  EXPECT_EQ(run({"replay", "debug.toml"}), 2);
  EXPECT_THAT(output, HasSubstr("debug.toml:2: this step needs targets = [\"windows\"]"));
  EXPECT_EQ(run({"replay", BUILD_PREFIX "/share/swapgate/scenarios/windows/pinned.toml"}), 3);
  EXPECT_THAT(output, HasSubstr("for another target"));
  scratch.write("subject.toml", "format = 1\ncommand = ['{program}']\nprogram = ['main.c']");
  EXPECT_EQ(run({"run", "--subject", "."}), 2);
  EXPECT_THAT(output, HasSubstr("subject.toml:3: 'program' is only for the target 'windows'"));
}

}  // namespace
}  // namespace swapgate::harness
