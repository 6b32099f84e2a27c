// `run`, `explore` and `replay` with an unmodified engine.
#include "small_engine.hpp"
#include "swapgate/reports/latency.hpp"

namespace swapgate::harness {
namespace {

using ::testing::ElementsAre;

TEST_F(SmallEngine, ACarefulOnePassesAllThatCanBeDoneToABinary) {
  ASSERT_EQ(judge("run"), 0) << output;
  EXPECT_EQ(results().count(reports::Verdict::pass), 35U);
  EXPECT_THAT(output, AllOf(HasSubstr("holds: survives, fresh-code, recovers, image-released, no-residue"),
                            HasSubstr("an adapter")));
  EXPECT_THAT(must(os::list_folder(scratch / "lib")), ElementsAre("game.so"));
}

// An engine's habits, the scenarios that they are tried in, and what must be found. Nothing means a pass.
struct EngineCase {
  const char* name;
  const char* habits;
  const char* options;
  const char* cause = "";
};

constexpr const char* a_few = "--filter swap/there-and-back --filter file/truncated-at-half --filter *-entry-segfault";

const std::vector<EngineCase> engine_cases{
    {"FromAMemfd", "memfd", "--filter swap/there-and-back"},
    {"CopiedElsewhere", "copies-elsewhere", a_few},
    {"OnAThreadThatBlocksSignals", "frame-thread", a_few},
    {"InANewProcessEachTime", "process-each", a_few},
    {"AsAServerThatRestartsItsWorker", "process-each server on-signal",
     "--reload-signal USR1 --filter swap/same-bytes --filter swap/there-and-back --filter file/empty"},
    {"WithALongTrial", "long-trial", a_few},
    {"WithASlowStart", "slow-start", "--filter swap/there-and-back"},
    {"WithItsOwnCrashHandler", "crash-handler no-trial", a_few},
    {"OnASignal", "on-signal", "--reload-signal usr1 --filter swap/burst --filter file/empty"},
    {"OnALine", "on-line", "--reload-input reload --filter swap/burst --filter file/empty"},
    {"CalledOnRequest", "on-line on-request", "--reload-input reload --exercise-input frame --filter *-entry-segfault"},
    {"ThatGrowsByItself", "grows-by-itself", "--filter swap/hundred-in-a-row"},

    {"SamePath", "same-path", "--filter swap/code-change", "fresh-code: old-code-runs"},
    {"CallsTheOld", "calls-old", "--filter swap/code-change", "fresh-code: old-code-runs"},
    {"CallsTheOldAfterASlowStart", "calls-old slow-start", "--filter swap/code-change", "fresh-code: old-code-runs"},
    {"CallsTheOldAfterALongTrial", "calls-old long-trial", "--filter swap/code-change", "fresh-code: old-code-runs"},
    {"CallsTheOldAfterALongTrialOfWhatItHasLoaded", "calls-old long-trial loads-before-the-trial",
     "--filter swap/code-change", "fresh-code: old-code-runs"},
    {"KeepsACallbackAlive", "keeps-callback never-closes", "--filter swap/code-change", "fresh-code: pointer-kept"},
    {"KeepsACallbackAliveAfterALongTrial", "keeps-callback never-closes long-trial", "--filter swap/code-change",
     "fresh-code: pointer-kept"},
    {"KeepsADeadCallback", "keeps-callback", "--filter swap/code-change", "survives: pointer-kept"},
    {"KeepsADeadCallbackAfterALongTrial", "keeps-callback long-trial", "--filter swap/code-change",
     "survives: pointer-kept"},
    {"WholeSeconds", "whole-seconds", "--filter swap/same-size-and-time", "fresh-code: change-missed"},
    {"Pinned", "same-path closes-first", "--filter cleanup/refused-nodelete", "fresh-code: old-code-runs"},
    {"Overwritten", "same-path closes-first", "--filter file/replaced-overwriting", "survives: mapped-file-changed"},
    {"CutShort", "no-checks", "--filter file/truncated-after-one-page", "survives: partial-file"},
    {"ClosesFirst", "closes-first no-trial", "--filter abi/unloadable-*", "survives: closes-first"},
    {"UntriedCrash", "no-trial", "--filter *-constructor-exit --filter *d-entry-segfault", "survives: crash-untried"},
    {"UntriedHang", "no-trial", "--filter *d-constructor-endless-loop", "survives: hang-untried"},
    {"GivesUp", "gives-up", "--filter abi/incompatible-not-a-library", "recovers: stuck-after-failure"},
    {"NeverCloses", "never-closes", "--filter swap/hundred-in-a-row", "image-released: image-stays"},
    {"LeavesCopies", "leaves-copies copies-elsewhere", "--filter swap/hundred-in-a-row", "no-residue: files-left"},
    {"LeaksDescriptors", "leaks-descriptors", "--filter abi/refused-again-*", "no-residue: descriptors-leak"},
    {"LeaksMemory", "leaks-memory", "--filter swap/hundred-in-a-row", "no-residue: memory-leak"},
    {"LeaksZombies", "leaks-zombies", "--filter swap/hundred-in-a-row", "no-residue: processes-left"},
};

class EngineWithHabits : public SmallEngine, public ::testing::WithParamInterface<EngineCase> {};

TEST_P(EngineWithHabits, GetsItsVerdict) {
  const EngineCase& each = GetParam();
  fs::create_directories(scratch / "elsewhere");
  const std::set<std::string> expected =
      *each.cause != '\0' ? std::set<std::string>{each.cause} : std::set<std::string>();
  EXPECT_EQ(judge(concat("run ", each.options), each.habits), expected.empty() ? 0 : 1) << output;
  EXPECT_EQ(causes(), expected) << output;
  EXPECT_TRUE(fs::is_empty(scratch / "elsewhere"));
}

INSTANTIATE_TEST_SUITE_P(All, EngineWithHabits, ::testing::ValuesIn(engine_cases),
                         [](const auto& each) { return each.param.name; });

TEST_F(SmallEngine, AThreadForEachReloadIsALeak) {
  EXPECT_EQ(judge("run --filter abi/refused-again-*", "leaks-threads"), 1) << output;
  EXPECT_TRUE(causes().contains("no-residue: threads-leak")) << output;
}

TEST_F(SmallEngine, AKnownLeakHasGrownOnlyIfItsRateHas) {
  const std::string gate = "run --filter swap/hundred-in-a-row --baseline known.toml";
  ASSERT_EQ(judge(gate + " --update-baseline", "leaks-descriptors"), 0) << output;
  EXPECT_EQ(judge(gate, "leaks-descriptors and-one-more"), 0) << output;
  EXPECT_EQ(judge(gate, "leaks-descriptors and-another"), 1) << output;
}

TEST_F(SmallEngine, ACommandReachesTheEngineBelowAShell) {
  EXPECT_EQ(run({"run", "--filter", "swap/burst", "--module", "lib/game.so", "--reload-command", "kill -USR1 {pid}",
                 "--", "sh", "-c", "\"$0\" \"$1\" on-signal; exit", SMALL_ENGINE, "{module}"}),
            0)
      << output;
}

TEST_F(SmallEngine, ACommandIsRepeatedOnlyUntilTheFirstReload) {
  const auto judge_with = [&](const char* habit) {
    return run({"run", "--filter", "swap/there-and-back", "--module", "lib/game.so", "--reload-command",
                "kill -USR1 {pid}", "--", SMALL_ENGINE, "{module}", "on-signal", habit});
  };
  EXPECT_EQ(judge_with("misses-the-first"), 0) << output;
  EXPECT_EQ(judge_with("misses-the-second"), 1) << output;
}

TEST_F(SmallEngine, ARepeatedCommandEndsBeforeTheNextOneStarts) {
  EXPECT_EQ(run({"run", "--filter", "swap/code-change", "--module", "lib/game.so", "--reload-command",
                 "echo press >>keys; kill -USR1 {pid}; sleep 0.3; echo release >>keys", "--", SMALL_ENGINE, "{module}",
                 "on-signal", "misses-the-first"}),
            0)
      << output;
  EXPECT_THAT(read_bytes(scratch / "keys"), AllOf(HasSubstr("release\npress"), Not(HasSubstr("press\npress"))));
}

TEST_F(SmallEngine, WhatWasNotSeenIsNoPass) {
  for (const auto& [habits, advice] : {std::pair{"never-reloads", "--reload-signal"},
                                       {"never-loads", "never loaded"},
                                       {"on-line on-request", "--exercise-input"},
                                       {"ends", "ended by itself"}}) {
    const char* timeout = habits == std::string_view("ends") ? "" : "--reload-timeout 0.2";
    EXPECT_EQ(judge(concat("run --filter swap/* ", timeout), habits), 3) << output;
    EXPECT_THAT(output, HasSubstr(advice));
  }
}

TEST_F(SmallEngine, BadUsageIsSaidBeforeAnythingIsTouched) {
  scratch.write("notes.txt", "no library");
  for (const auto& [words, message] : {std::pair{"run --module lib/game.so", "after --"},
                                       {"run --module lib/game.so -- ./absent", "./absent"},
                                       {"run --module notes.txt -- true", "not a whole"},
                                       {"run --module /bin/sh -- true {module}", "not a shared library"},
                                       {"run --module lib/game.so --reload-signal HOP -- true", "such as HUP"},
                                       {"run --module lib/game.so --reload-timeout soon -- true", "seconds"},
                                       {"run --reload-signal HUP", "--module"},
                                       {"run --module lib/game.so --subject patcher -- true", "excludes"}}) {
    EXPECT_EQ(run_line(words), 2) << words;
    EXPECT_THAT(output, HasSubstr(message));
    EXPECT_THAT(must(os::list_folder(scratch / "lib")), ElementsAre("game.so"));
  }
}

TEST_F(SmallEngine, AFailureThatNeedsEarlierScenariosReplaysWithThem) {
  ASSERT_EQ(judge("run -j 1 --filter abi/incompatible-*", "tires"), 1) << output;
  const auto all = results().cases;
  const auto failure = std::ranges::find(all, reports::Verdict::fail, &reports::CaseResult::verdict);
  shell(failure->replay + " >replayed || echo exit $?");
  EXPECT_EQ(output, "exit 1\n");
  EXPECT_THAT(read_bytes(scratch / "replayed"), HasSubstr("SIGABRT"));
}

TEST_F(SmallEngine, ExploreShrinksAHistoryToItsOneBadStep) {
  ASSERT_EQ(judge("explore --runs 4"), 0) << output;
  ASSERT_EQ(judge("explore --runs 6", "no-trial"), 1) << output;
  std::size_t fewest_steps = SIZE_MAX;
  for (const reports::CaseResult& result : results().cases) {
    if (result.verdict != reports::Verdict::fail) continue;
    const std::string text = read_bytes(scratch / "swapgate-out" / result.id / "scenario.toml");
    fewest_steps = std::min(fewest_steps, split(replace_all(text, "reload g", "\x01"), "\x01").size() - 1);
  }
  EXPECT_LE(fewest_steps, 2U) << output;
}

TEST_F(SmallEngine, BaselinesAndShardsServeItAsAnySubject) {
  const std::string run_some = "run --filter abi/unloadable-* --filter swap/code-change --baseline known.toml ";
  ASSERT_EQ(judge(run_some + "--update-baseline", "gives-up"), 0) << output;
  for (const char* shard : {"--shard 1/2 --out one", "--shard 2/2 --out two"})
    EXPECT_NE(judge(run_some + shard, "gives-up"), 1) << output;
  EXPECT_EQ(run_line("report merge one two --out all"), 0) << output;
  EXPECT_EQ(judge(run_some, "closes-first no-trial"), 1) << output;
}

TEST_F(SmallEngine, ALibraryOfAnyLinkerAndASecondBuildWillDo) {
  for (const char* flags : {"-O2 -s -fuse-ld=lld", "-fuse-ld=gold", "-fuse-ld=mold"}) {
    shell(concat("gcc -shared -fPIC $FIXTURES/small_game.c -o lib/game.so ", flags));
    EXPECT_EQ(
        judge(concat("run --filter abi/unloadable-* --filter *d-constructor-exit --next ", SMALL_GAME, " ", a_few)), 0)
        << output;
    EXPECT_EQ(results().count(reports::Verdict::pass), 6U) << flags << output;
  }
}

TEST_F(SmallEngine, APrivatePathKeepsTheLibrariesBesideTheModule) {
  shell(
      "echo 'int helper;' | gcc -shared -fPIC -x c - -o lib/libhelper.so\n"
      "gcc -shared -fPIC $FIXTURES/small_game.c -o lib/game.so -Llib -Wl,--no-as-needed,-rpath,'$ORIGIN' -lhelper");
  EXPECT_EQ(judge("run --filter swap/code-change"), 0) << output;
}

TEST_F(SmallEngine, TraceProvokesTheReloads) {
  EXPECT_EQ(judge("trace --strict"), 0) << output;
  EXPECT_EQ(judge("trace --strict", "frame-thread crash-handler"), 0) << output;
  EXPECT_EQ(judge("trace", "keeps-callback"), 1) << output;
  EXPECT_THAT(output, HasSubstr("add_bonus"));
  EXPECT_EQ(judge("trace --reload-timeout 0.3", "never-reloads"), 3) << output;
}

TEST_F(SmallEngine, CheckComparesTheOutputOfARunThatEnds) {
  EXPECT_EQ(judge("check", "ends"), 0) << output;
  EXPECT_EQ(judge("check", "ends counts-in-a-static"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("of the output is 'frame 1,"), HasSubstr("frames_so_far")));
  EXPECT_EQ(judge("check", "ends announces"), 1) << output;
  EXPECT_EQ(judge("check --ignore-lines ^a.new", "ends announces"), 0) << output;
  EXPECT_EQ(judge("check", "ends prints-its-id"), 3) << output;
  EXPECT_EQ(judge("check", "ends never-reloads"), 3) << output;
  EXPECT_EQ(judge("check", "ends never-loads"), 3) << output;
}

TEST_F(SmallEngine, BenchWritesTheRowsOfTheDashboard) {
  ASSERT_EQ(judge("bench --swaps 5"), 0) << output;
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/bench.json"),
              AllOf(HasSubstr("stall/game/swapgate/p50"), HasSubstr("stall/game/yardstick/p50"),
                    HasSubstr("request-to-frame/game/p50")));
  EXPECT_EQ(judge("bench --reload-timeout 0.3", "calls-old"), 3) << output;
  EXPECT_FALSE(fs::exists(scratch / "swapgate-out/bench.json"));
}

// A sleep is never shorter than was asked for, so this holds on a machine of any speed.
TEST_F(SmallEngine, BenchCountsWhatAHookWaitsForAsPartOfTheStall) {
  build("hooks.c", R"(
    #include <unistd.h>
    int enter(int is_a_hook) { return is_a_hook ? usleep(100000) + usleep(100000) : 0; })");
  scratch.write("engine.c", R"(
    #include <dlfcn.h>
    #include <signal.h>
    #include <unistd.h>
    static void* image;
    static int enter(int is_a_hook) { return ((int (*)(int))dlsym(image, "enter"))(is_a_hook); }
    int main(int count, char** words) {
      sigset_t requests = {0};
      sigaddset(&requests, SIGUSR1);
      sigprocmask(SIG_BLOCK, &requests, 0);
      for (image = dlopen(words[1], RTLD_NOW);; enter(0), usleep(60000)) {
        if (sigtimedwait(&requests, 0, &(struct timespec){0}) < 0) continue;
        enter(1);
        dlclose(image);
        image = dlopen(words[1], RTLD_NOW);
        enter(1);
      }
    })");
  shell("gcc engine.c -o engine");
  ASSERT_EQ(run_line("bench --swaps 3 --module hooks.so --reload-signal USR1 -- ./engine {module}"), 0) << output;
  const reports::Measurements rows = reports::from_bench_json(read_bytes(scratch / "swapgate-out/bench.json"));
  EXPECT_GT(rows.at("stall/hooks/swapgate/p50").value, 4 * 100'000);
}

TEST_F(SmallEngine, BenchCountsATrialThatTheGameWaitsForAsPartOfTheStall) {
  ASSERT_EQ(judge("bench --swaps 3", "long-trial"), 0) << output;
  const reports::Measurements rows = reports::from_bench_json(read_bytes(scratch / "swapgate-out/bench.json"));
  EXPECT_GT(rows.at("stall/game/swapgate/p50").value, 59 * 2'000) << "the trial sleeps for that long";
}

}  // namespace
}  // namespace swapgate::harness
