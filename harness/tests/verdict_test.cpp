// Each defect of a real reloader is found and named, and what only looks like one passes.
#include <sys/shm.h>

#include "broken_subject.hpp"

namespace swapgate::harness {
namespace {

struct Habit {
  const char* name;
  const char* filters;
  int exit_code;
  Words causes;
  const char* message = "";
};

std::ostream& operator<<(std::ostream& out, const Habit& habit) { return out << habit.name; }

class HabitTest : public BrokenSubject, public ::testing::WithParamInterface<Habit> {};

TEST_P(HabitTest, GetsItsVerdict) {
  const Habit& habit = GetParam();
  EXPECT_EQ(judge(habit.name, habit.filters), habit.exit_code) << output;
  EXPECT_EQ(causes(), habit.causes) << output;
  EXPECT_THAT(output, HasSubstr(habit.message));
}

constexpr const char* hundred = "swap/hundred-in-a-row";
constexpr const char* live_crash = "crash/live-restore-segfault";
constexpr const char* unloadable = "abi/unloadable-unresolved-import";

const std::vector<Habit> habits{
    {"none", "swap/state-size-* swap/code-change file/* schema/* cleanup/kept-pointer-in-*", 0, {}},
    {"foreign-pid", "swap/code-change", 3, {}, "none that Swapgate can see"},
    {"starves-the-witness", "swap/code-change", 3, {}, "could not write down an event"},
    {"ignores-abort", "crash/live-restore-abort", 3, {}, "did not come about"},
    {"tries-in-a-clean-child", "file/truncated-by-one-byte", 1, {"partial-file"}, "its constructor ran"},
    {"aborts", "swap/code-change file/empty", 1, {"partial-file", "reload-fails"}, "ended with SIGABRT"},
    {"always-wants-a-restart", "swap/code-change", 1, {"good-module-refused", "stuck-after-failure"}},

    {"keeps-128-bytes", "swap/state-size-4-kib", 1, {"state-cut-short"}, "of its array's 3584 bytes"},
    {"keeps-a-megabyte", "swap/state-size-*", 1, {"state-cut-short"}, "2 passed, 1 failed"},
    {"wipes-at-a-refusal", "*large-state*", 1, {"state-cut-short"}, "0 passed, 2 failed"},
    {"dies-after-a-stop", "swap/stop-and-load", 1, {"reload-fails"}},
    {"never-unloads-at-a-stop", "swap/stop-and-load", 1, {"image-stays"}},
    {"leaves-in-a-child", "swap/code-change", 0, {}},
    {"counts-in-a-byte", "swap/*hundred-in-a-row", 1, {"state-reset"}, "1 passed, 1 failed"},

    {"catches", live_crash, 0, {}},
    {"catches", "crash/live-restore-stdio-lock", 1, {"lock-held"}, "no other thread can log"},
    {"catches-and-starts-afresh", live_crash, 1, {"state-reset"}, "rollback-exact"},
    {"catches-and-stops-leaving", live_crash, 1, {"teardown-order"}, "before its instance was destroyed"},

    {"loses-a-frame", unloadable, 0, {}},
    {"stops-playing", unloadable, 1, {"closes-first"}, "no frame runs any more"},
    {"spins", "file/truncated-at-half", 1, {"partial-file"}, "it spins"},
    {"is-slow", "file/truncated-at-half", 0, {}},
    {"none", "crash/live-restore-deadlock", 1, {"hang-in-play"}, "its only thread is in the module"},

    {"leaves-a-copy", "file/empty", 1, {"files-left"}, "it survived, and only left something behind"},
    {"leaks-memory", hundred, 1, {"memory-leak"}, "KiB of memory grow by 128"},
    {"leaks-late", "swap/*hundred-in-a-row", 1, {"memory-leak"}, "1 passed, 1 failed"},
    {"leaks-shared-memory", hundred, 1, {"memory-leak"}, "/dev/zero"},
    {"leaks-heap", hundred, 1, {"memory-leak"}, "bytes of heap grow by 41"},
    {"leaks-file-mappings", hundred, 1, {"memory-leak"}, "delivery/libgame.so"},
    {"leaks-keys", hundred, 1, {"threads-leak"}, "thread keys grow by 1 "},
    {"leaks-descriptors", "swap/code-change", 1, {"descriptors-leak"}, "subject.log"},
    {"leaks-folders", hundred, 1, {"files-left"}, "unpacked-"},
    {"leaks-temporary-files", "swap/code-change", 1, {"files-left"}, "$TMPDIR/leaked-"},
    {"removes-temporary-file", hundred, 0, {}},
    {"starts-a-logger", "swap/code-change swap/linked-by-lld", 0, {}},
    {"starts-a-logger-at-a-refusal", "file/empty", 0, {}},
    {"leaks-a-descriptor-at-a-refusal", "file/empty", 1, {"descriptors-leak"}},
    {"collects-garbage", hundred, 0, {}},
    {"leaks-at-restart-required", "schema/*again", 1, {"memory-leak"}},
    {"leaks-at-a-crashed-trial", "crash/again-*", 1, {"memory-leak"}, "1 passed, 1 failed"},
    {"fills-a-pool", "swap/code-change swap/hundred-in-a-row", 0, {}},
};

INSTANTIATE_TEST_SUITE_P(Each, HabitTest, ::testing::ValuesIn(habits), [](const auto& each) {
  return concat(replace_all(each.param.name, "-", "_"), "_", each.index);
});

TEST_F(BrokenSubject, SharedMemoryThatOutlastsItIsNamed) {
  EXPECT_EQ(judge("leaks-system-v-memory", "swap/code-change"), 1);
  EXPECT_THAT(output, HasSubstr("System V shared memory"));
  ::shmctl(std::stoi(read_bytes(scratch / "swapgate-out/swap/code-change/subject.log")), IPC_RMID, nullptr);

  EXPECT_EQ(judge("leaks-shm-files", hundred), 1);
  EXPECT_THAT(output, HasSubstr("/dev/shm/leaked-"));
  for (const std::string& file : split(read_bytes(scratch / "swapgate-out" / hundred / "subject.log"), "\n"))
    fs::remove(file);
}

TEST_F(BrokenSubject, LostFramesAreCounted) {
  scratch.write("own/long.toml",
                "format = 1\nsteps = ['reload bad', { repeat = 9, steps = ['step 1'] }]\n"
                "generations.bad.traits = ['unresolved-import']");
  EXPECT_EQ(judge("loses-a-frame", "own/*", {"--scenarios", "own"}), 0) << output;
  EXPECT_EQ(judge("loses-three-frames", "own/*", {"--scenarios", "own"}), 1);
  EXPECT_THAT(output, ::testing::ContainsRegex("3 of [0-9]+ frames were lost"));
}

TEST_F(BrokenSubject, OnlyAPromiseThatWasSeenMakesAPass) {
  describe_subject("supports = ['restore', 'errors']\npromises = ['rollback-exact', 'state-carried', 'fresh-code']");
  EXPECT_EQ(judge("aborts", "swap/code-change crash/error-live-restore"), 3);
  EXPECT_THAT(output, HasSubstr("no promised rule"));
  EXPECT_EQ(run({"report", "merge", "swapgate-out", "--out", "merged"}), 3);
  EXPECT_EQ(judge("leaves-a-copy", "swap/code-change"), 0) << output;
}

TEST_F(BrokenSubject, APlaceThatItClaimsMustBeReached) {
  describe_subject("supports = ['validate', 'destroy', 'services']");
  EXPECT_EQ(judge("none", "swap/code-change crash/live-validate-segfault"), 3);
  EXPECT_THAT(output, HasSubstr("never fired at validate, though the subject supports 'validate'"));
  EXPECT_EQ(judge("none", "swap/code-change cleanup/left-behind-handle"), 3) << "the dialect commits no such fault";
  describe_subject("");
  EXPECT_EQ(judge("none", "swap/code-change crash/live-validate-segfault"), 0);
  EXPECT_THAT(output, HasSubstr("supports 'validate' would unlock 1 scenario"));
}

TEST_F(BrokenSubject, AWaivedCauseIsReportedApartAndNoOtherIs) {
  describe_subject("supports = ['restore']\nwaives = ['crash-in-play']");
  EXPECT_EQ(judge("none", live_crash), 0);
  EXPECT_THAT(output, HasSubstr("never promised: survives"));
  EXPECT_EQ(judge("aborts", live_crash), 1);
}

TEST_F(BrokenSubject, CausesAreRankedByHarmAndCoverEveryFailure) {
  EXPECT_EQ(run({"run", "--subject", "close-then-open", "--filter", "schema/*", "--filter", "file/*", "--filter",
                 "crash/live-restore-*", "--filter", "cleanup/kept-pointer-in-*", "--filter", "cleanup/leaked-*"}),
            1);
  const reports::RunResults all = results();
  std::set<std::string> covered;
  std::vector<reports::Harm> harms;
  for (const reports::RankedCause& cause : reports::rank_causes(all)) {
    covered.insert(cause.results.begin(), cause.results.end());
    if (harms.empty() || harms.back() != cause.harm) harms.push_back(cause.harm);
  }
  using enum reports::Harm;
  EXPECT_THAT(harms, ::testing::ElementsAre(wrong_result, death, hang, leak));
  EXPECT_THAT(causes(), ::testing::IsSupersetOf({"layout-misread", "pointer-kept", "partial-file", "closes-first",
                                                 "crash-untried", "hang-untried", "module-leak"}));
  EXPECT_EQ(covered.size(), all.count(reports::Verdict::fail));
  EXPECT_LT(split(output.substr(output.find("\n\n")), "\n").size(), 45U);
}

TEST_F(BrokenSubject, NoOtherSubjectIsJudgedInItsPlace) {
  ASSERT_EQ(judge("leaves-a-copy", "swap/code-change"), 1);
  const Path failure = scratch / "swapgate-out/swap/code-change/scenario.toml";
  EXPECT_EQ(run({"replay", failure}), 2);
  write_bytes(failure, replace_all(read_bytes(failure), "subject =", "# subject ="));
  EXPECT_EQ(run({"replay", failure}), 2);
  EXPECT_EQ(run({"replay", failure, "--subject", "."}), 1);
  scratch.write("host-core/subject.toml", read_bytes(scratch / "subject.toml"));
  EXPECT_EQ(run({"run", "--subject", "host-core", "--filter", "swap/code-change"}), 2);
  EXPECT_THAT(output, HasSubstr("./host-core"));
}

TEST_F(Program, EachExpectationBindsOnlyASubjectWithItsFeatures) {
  const auto status_with = [&](const char* features, const char* step) {
    scratch.write("subject.toml", concat("format = 1\ncommand = ['{programs}/swapgate-close-then-open']\n"
                                         "dialect = '{share}/subjects/close-then-open/dialect.c'\nsupports = [",
                                         features, "]"));
    scratch.write("own/wish.toml", concat("format = 1\nabout = 'A wish'\nsteps = [", step, "]\n[generations.next]"));
    return run({"run", "--subject", ".", "--scenarios", "own"});
  };
  const char* wrong_verdict = "{ do = 'reload next', expect = 'refused' }";
  EXPECT_EQ(status_with("'causes', 'notices'", wrong_verdict), 0) << output;
  EXPECT_EQ(status_with("'verdicts'", wrong_verdict), 1) << output;
  const char* wrong_words = "{ do = 'reload next', expect = 'ok', cause = 'other words' }";
  EXPECT_EQ(status_with("'verdicts'", wrong_words), 0) << output;
  EXPECT_EQ(status_with("'causes'", wrong_words), 1) << output;
  EXPECT_EQ(status_with("'notices'", "'reload next', 'notice crash'"), 0) << output;
  EXPECT_EQ(status_with("'notices'", "'reload next', 'notice leak'"), 1) << output;
}

TEST_F(Program, APatcherIsGivenSourceAndIsNotAskedToUnload) {
  EXPECT_EQ(run({"run", "--subject", "patcher", "--filter", "swap/there-and-back", "--filter", "cleanup/*", "--filter",
                 "abi/*-not-a-library"}),
            0)
      << output;
  EXPECT_THAT(output, ::testing::ContainsRegex("pass cleanup/kept-pointer-in-state-function.*4 passed"));
  EXPECT_THAT(output, ::testing::ContainsRegex("not observable: .*retire-order, image-released"));
  scratch.write("subject.toml",
                "format = 1\ncommand = ['{programs}/swapgate-patcher']\ndelivery = 'source'\n"
                "dialect = '{share}/subjects/patcher/dialect.c'");
  EXPECT_EQ(run({"run", "--subject", ".", "--filter", "swap/there-and-back"}), 1) << "as a loader it would fail";
}

}  // namespace
}  // namespace swapgate::harness
