// The program as a user runs it.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>

#include "gate/generator/cache.hpp"
#include "gate/scenario/scenario.hpp"
#include "program.hpp"

namespace swapgate::harness {
namespace {

TEST_F(Program, CloseThenOpenPassesACodeChangeAndFailsWhereItShould) {
  EXPECT_EQ(run({"run", "--subject", "close-then-open", "--filter", "swap/code-change", "--filter",
                 "schema/swapped-fields", "--filter", "crash/live-migrate-segfault", "--filter",
                 "crash/playing-later-frame-abort", "--filter", "cleanup/refused-nodelete"}),
            1);
  for (const char* line :
       {"pass swap/code-change", "FAIL schema/swapped-fields  [state-carried]",
        "FAIL cleanup/refused-nodelete  [fresh-code]", "FAIL crash/playing-later-frame-abort  [survives]",
        "skip crash/live-migrate-segfault  (the subject does not support 'migrate')",
        "actor1.health is 416, expected 213 (416 was actor1.mana)"}) {
    EXPECT_THAT(output, HasSubstr(line));
  }
  EXPECT_EQ(results().cases.size(), 5U);
  EXPECT_FALSE(fs::exists(scratch / "swapgate-out/swap/code-change"));
  for (const char* kept : {"timeline.log", "subject.log", "versions.txt", "generations/2-next/module.c",
                           "generations/2-next/commands.txt", "generations/included/dialect.c"}) {
    EXPECT_TRUE(fs::exists(scratch / "swapgate-out/schema/swapped-fields" / kept)) << kept;
  }
  EXPECT_EQ(run({"replay", "swapgate-out/schema/swapped-fields/scenario.toml"}), 1);
  EXPECT_EQ(run({"replay", "swapgate-out/replay/schema/swapped-fields/scenario.toml", "--subject", "host-core"}), 0);
  EXPECT_TRUE(fs::exists(scratch / "swapgate-out/replay/schema/swapped-fields/scenario.toml"));
}

TEST_F(Program, NothingCheckedExitsThree) {
  EXPECT_EQ(run({"run", "--filter", "swap/code-change", "--filter", "no/such"}), 3);
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/junit.xml"), HasSubstr(R"(errors="1")"));
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/results.sarif"), HasSubstr(R"("executionSuccessful": false)"));
  EXPECT_EQ(run({"run", "--subject", "close-then-open", "--filter", "build/success"}), 3);
  EXPECT_THAT(output, HasSubstr("no 'build' verb"));
}

TEST_F(Program, FailuresOfTheToolExitTwoWithTheirCauseAndLeaveNoOldPass) {
  const auto expect_error = [&](const Words& arguments, const std::string& cause) {
    EXPECT_EQ(run(arguments), 2) << output;
    EXPECT_THAT(output, HasSubstr(cause));
  };
  ASSERT_EQ(run({"run", "--filter", "swap/code-change"}), 0);
  expect_error({"replay", scratch.write("bad.toml", "format = 1\nstep = []")}, "bad.toml:2: unknown key 'step'");
  EXPECT_FALSE(fs::exists(scratch / "swapgate-out/results.json"));
  expect_error({"run", "--out", "bad.toml/out"}, "cannot create bad.toml/out");
  expect_error({"run", "--subject", "host-cor"}, "did you mean 'host-core'");
  expect_error({"run", "--shard", "3/2"}, "--shard");
  expect_error({"run", "--no-such-flag"}, "--no-such-flag");
  expect_error(
      {"replay",
       scratch.write("idle.toml",
                     "format = 1\nsteps = ['reload g']\ngenerations.g.fault = { kind = 'abort', at = 'create' }")},
      "never fired");
  environment = {"CC=no-such-compiler"};
  expect_error({"run"}, "is missing or broken: cannot start no-such-compiler");
}

TEST_F(Program, WhatAScenarioNeverPutsToTheTestIsNoPass) {
  for (const char* scenario : {
           "steps = ['resume', { do = 'step 3', expect = 'host-failed' }]",
           "steps = ['kill subject', { do = 'step 3', runs = 'first' }]",
           "steps = [{ do = 'kill subject', resumes_at = 9 }]",
           R"(steps = [{ do = 'reload g', wait = false, expect = 'ok' }, 'reach x', 'kill subject']
              generations.g.gate = { name = 'x', at = 'entry' })",
           "steps = ['reload g']\ngenerations.g.gate = { name = 'x', at = 'migrate' }",
           "steps = ['step 1']\ngenerations.g.traits = ['wrong-major']",
       }) {
    EXPECT_EQ(run({"replay", scratch.write("idle.toml", concat("format = 1\n", scenario))}), 2) << scenario;
    EXPECT_THAT(output, ::testing::ContainsRegex("never put to the test|never reached|no step asks"));
  }
}

TEST_F(Program, AGateThatARefusalHasPassedByIsNotWaitedForBesideAWatcher) {
  for (const char* request : {"do = 'reload g'", "do = 'build g', by = 'saving'"}) {
    scratch.write("refused.toml", concat(R"(format = 1
      steps = [{ do = 'build saved', by = 'saving' }, { )",
                                         request, R"(, wait = false }, 'reach x', 'open x', 'await']
      generations.saved = {}
      generations.g.fault = { kind = 'error', at = 'restore' }
      generations.g.gate = { name = 'x', at = 'validate', optional = true })"));
    EXPECT_EQ(run({"replay", "refused.toml"}), 0) << output;
  }
}

TEST_F(Program, AHandleIsStaleAlsoUnderTheNextSupervisor) {
  for (const char* step : {"{ do = 'switch other', by = 'discarding' }", "'kill subject'"}) {
    scratch.write("careless.toml", concat("format = 1\nsteps = [", step, R"(, 'reload g']
      generations.g.fault = { kind = 'stale-handle', at = 'frame', once = true })"));
    EXPECT_EQ(run({"replay", "careless.toml"}), 0) << output;
  }
}

TEST_F(Program, AGenerationThatCrashesWhileItIsRecoveredMayBeGivenUp) {
  scratch.write("unrecoverable.toml", R"(format = 1
    steps = ['restart fragile', 'reload crashing', 'reload good']
    generations.fragile.fault = { kind = 'segfault', at = 'restore' }
    generations.crashing.fault = { kind = 'segfault', at = 'restore', when = 'live' }
    generations.good = {})");
  EXPECT_EQ(run({"replay", "unrecoverable.toml"}), 0) << output;
}

TEST_F(Program, AKillReachesAHostThatHasBeenRecoveredButHasRunNoFrame) {
  scratch.write("twice.toml", R"(format = 1
    id = 'my/twice'
    steps = ['restart fragile', { do = 'reload next', frames = 0 }, 'kill host']
    generations.fragile.fault = { kind = 'segfault', at = 'quiesce', when = 'live', once = true }
    generations.next = {})");
  EXPECT_EQ(run({"replay", "twice.toml", "--keep"}), 0) << output;
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/replay/my/twice/timeline.log"),
              HasSubstr("the host ended with SIGKILL"));
}

TEST_F(Program, NeverTouchesFilesThatItDidNotCreate) {
  for (const char* name : {"a/results.json", "b/junit.xml", "c/swap/code-change/scenario.toml"}) {
    const Path file = scratch.write(name, "mine");
    EXPECT_EQ(run({"run", "--filter", "swap/code-change", "--out", std::string(1, name[0])}), 2);
    EXPECT_EQ(read_bytes(file), "mine");
  }
  ASSERT_EQ(run({"run", "--filter", "swap/code-change", "--keep"}), 0);
  const Path notes = scratch.write("swapgate-out/swap/code-change/notes.txt", "mine");
  EXPECT_EQ(run({"run", "--filter", "swap/code-change"}), 0);
  EXPECT_EQ(read_bytes(notes), "mine");
  ASSERT_EQ(run({"run", "--filter", "swap/code-change", "--keep"}), 0);
  EXPECT_EQ(run({"run", "--scenarios", "swapgate-out"}), 2);
  EXPECT_TRUE(fs::exists(scratch / "swapgate-out/swap/code-change/scenario.toml"));
}

TEST_F(Program, ShardsPartitionTheCatalogue) {
  const auto ids = [&](const char* shard) {
    return split(run_to_end({{program_path, "list", "--ids", "--shard", shard}}).output, "\n");
  };
  Words joined;
  for (const char* shard : {"1/3", "2/3", "3/3"}) std::ranges::copy(ids(shard), std::back_inserter(joined));
  EXPECT_GT(joined.size(), 180U);
  EXPECT_THAT(joined, ::testing::WhenSorted(ids("1/1")));
}

TEST_F(Program, TheCacheLosesItsOldestEntriesAndNothingElse) {
  const auto entry = [&](char digit, int hours_ago) {
    const std::string name(32, digit);
    scratch.write(name + "/module.so", std::string(1000, 'x'));
    fs::last_write_time(scratch.write(name + "/lock", ""),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return scratch / name;
  };
  const std::array entries{entry('z', 9), entry('a', 3), entry('b', 2), entry('c', 0)};
  const auto left = [&] {
    std::string digits;
    for (const Path& each : entries) digits += fs::exists(each) ? each.native().back() : '-';
    return digits;
  };
  trim_cache(scratch.path(), 3000);
  EXPECT_EQ(left(), "zabc");
  trim_cache(scratch.path(), 2999);
  EXPECT_EQ(left(), "z-bc");
  trim_cache(scratch.path(), 0);
  EXPECT_EQ(left(), "z--c");
}

TEST_F(Program, AnInterruptLeavesNoProcess) {
  own_descendants();
  const Path subject = subject_running("setsid sleep 1000 & sleep 1000 & echo started >\"$READY\"; wait");
  ASSERT_EQ(::mkfifo((scratch / "ready").c_str(), 0600), 0);
  environment = {"READY=" + (scratch / "ready").native()};
  os::Child program = must(os::Child::spawn(command({"run", "--filter", "swap/code-change", "--subject", subject})));
  std::string word;
  std::ifstream(scratch / "ready") >> word;
  EXPECT_GE(descendants_of(program.id()).size(), 3U);
  ::kill(program.id(), SIGINT);
  EXPECT_EQ(program.wait().describe(), "SIGINT");
  EXPECT_THAT(descendants_of(os::process_id()), ::testing::IsEmpty());
}

TEST_F(Program, ExploreShrinksAFailureToAFileThatFailsAgain) {
  EXPECT_EQ(run({"explore", "--runs", "4"}), 0) << output;
  ASSERT_EQ(run({"explore", "--subject", "close-then-open", "--seed", "1", "--runs", "2"}), 1);
  const Path file = scratch / "swapgate-out/explore/seed-1/scenario.toml";
  EXPECT_LE(read_scenarios(file).at(0).actions.size(), 6U);
  EXPECT_EQ(run({"replay", file}), 1);
}

TEST_F(Program, AnInterruptedExplorationWritesWhatItFound) {
  os::Ends channel = must(os::stream_channel());
  os::Command exploration = command({"explore", "--subject", "close-then-open", "--runs", "1000000"});
  exploration.output = channel.theirs.get();
  os::Child program = must(os::Child::spawn(exploration));
  channel.theirs = {};
  std::array<char, 4096> chunk{};
  bool is_interrupted = false;
  while (const std::size_t size = must(os::receive(channel.ours.get(), chunk, os::Blocking::yes)).value_or(0)) {
    output.append(chunk.data(), size);
    if (contains(output, "FAIL") && !std::exchange(is_interrupted, true)) ::kill(program.id(), SIGINT);
  }
  EXPECT_EQ(program.wait().describe(), "SIGINT");
  EXPECT_THAT(output, HasSubstr("the run was interrupted"));
  EXPECT_GE(results().count(reports::Verdict::fail), 1U);
}

TEST_F(Program, GdbStopsInTheFailingGenerationWithSourceLines) {
  const std::string header = "format = 1\nsubject = 'close-then-open'\nsteps = ['reload bad']\n[generations.bad]\n";
  EXPECT_EQ(
      run({"replay", "--gdb", scratch.write("crash.toml", header + "fault = { kind = 'segfault', at = 'restore' }")}),
      1);
  EXPECT_THAT(output, ::testing::ContainsRegex("SIGSEGV.*#0 .*planted_segfault .*faults.c:[0-9]+"));
  EXPECT_EQ(
      run({"replay", "--gdb",
           scratch.write("state.toml",
                         header + "schema.fields = ['2 mana i32', '1 health i32', '3 speed f32', '4 mood mood']")}),
      1);
  EXPECT_THAT(output, ::testing::ContainsRegex("Stopping in generation 2 .*specimen_run_frame .*game.c:[0-9]+"));
}

}  // namespace
}  // namespace swapgate::harness
