// Trouble of the machine is no finding, and a cache or a merge never stands in for the subject that was meant.
#include "subjects/hang_detector.hpp"
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

class Machine : public Workshop {
 protected:
  void SetUp() override { environment = {concat("SWAPGATE=", program_path), "CACHE=" BUILD_PREFIX "/cache"}; }

  // Runs a scenario with its output on a file system that has these mount options.
  int run_on_mount(const std::string& options, const std::string& filter) {
    const Finished finished = run_to_end(
        {.arguments =
             {"unshare", "-rm", "sh", "-ec",
              R"(mkdir -p disk; mount -t tmpfs -o "$0" none disk; "$SWAPGATE" run --cache "$CACHE" --filter "$1" --out disk/out)",
              options, filter},
         .environment = environment,
         .folder = scratch.path()});
    output = finished.output;
    return finished.exit.code;
  }
};

TEST_F(Machine, ANoexecOrFullDiskIsAnError) {
  if (run_on_mount("rw", "swap/code-change") != 0) GTEST_SKIP() << "it needs user namespaces: " << output;
  EXPECT_EQ(run_on_mount("noexec", "swap/code-change"), 2);
  EXPECT_THAT(output, HasSubstr("noexec"));
  EXPECT_EQ(run_on_mount("size=16m", "swap/image-grows"), 2);
  EXPECT_THAT(output, HasSubstr("is full"));
}

TEST_F(Machine, AnEmptyReportBlocksNoRun) {
  scratch.write("swapgate-out/junit.xml", "");
  EXPECT_EQ(run_line("run --filter swap/code-change"), 0) << output;
}

TEST_F(Machine, APathThatCMakeCannotTakeIsAnError) {
  EXPECT_EQ(run({"run", "--filter", "build/success", "--out", "a;b"}), 2);
  EXPECT_THAT(output, HasSubstr("even without the subject"));
}

TEST_F(Machine, ACompilersServerIsNotTheSubjects) {
  shell(R"(printf '#!/bin/sh\nsetsid sleep 999 >/dev/null 2>&1 &\nexec cc "$@"\n' >cached-cc; chmod +x cached-cc)");
  environment = {"CC=cached-cc", extended("PATH", scratch.path())};
  own_descendants();
  EXPECT_EQ(run_line("run --subject versioned-copy --filter build/success --cache cache"), 0) << output;
  os::end_descendants();
}

TEST_F(Machine, TheCacheNoticesSystemHeadersResponseFilesAndHeadersThatHideOthers) {
  ASSERT_EQ(run_line("subject init ."), 0);
  shell(R"(mkdir near far; : >far/sdk.h; echo -DFINE >flags
           echo '#include <sdk.h>' >>dialect.c; printf '#ifndef FINE\n#error flags\n#endif\n' >>dialect.c
           echo "compile_flags = ['@{here}/flags', '-isystem', '{here}/near', '-isystem', '{here}/far']" >>subject.toml)");
  const std::string command = "run --subject . --filter swap/same-bytes --cache cache";
  for (const auto& [edit, undo] : {std::pair{"echo '#error edited' >far/sdk.h", ": >far/sdk.h"},
                                   {"echo '#error hidden' >near/sdk.h", "rm near/sdk.h"},
                                   {"echo -DOTHER >flags", "echo -DFINE >flags"}}) {
    ASSERT_EQ(run_line(command), 0) << output;
    shell(edit);
    EXPECT_EQ(run_line(command), 2) << edit;
    shell(undo);
  }
}

TEST_F(Machine, WhatASubjectsOwnCommandBuildsIsDeliveredUnchanged) {
  ASSERT_EQ(run_line("subject init ."), 0);
  scratch.write("link.sh", R"(cc -shared "$1" -o "$2"; cksum <"$2" >>"$(dirname "$0")/built")");
  shell(R"(echo "build = ['sh', '{here}/link.sh', '{object}', '{output}']" >>subject.toml)");
  const std::string was_built =
      R"sh(grep -c "$(cksum <swapgate-out/swap/code-change/work/delivery/libgame.so)" built || :)sh";
  ASSERT_EQ(run_line("run --subject . --filter swap/code-change --keep"), 0) << output;
  shell(was_built);
  EXPECT_EQ(output, "1\n");
  shell("echo 'restamp = true' >>subject.toml; rm built");
  ASSERT_EQ(run_line("run --subject . --filter swap/code-change --keep"), 0) << output;
  shell(was_built);
  EXPECT_EQ(output, "0\n");
}

TEST_F(Machine, ShardsOfDifferentBuildsDoNotMerge) {
  for (const char* folder : {"here", "there"}) ASSERT_EQ(run_line(concat("subject init ", folder, "/engine")), 0);
  const auto run_shard = [&](const char* folder, const char* part) {
    shell(concat("cd ", folder, "; ", program_path,
                 " run --subject engine --filter 'file/*' --cache " BUILD_PREFIX "/cache --shard ", part,
                 "/2 --out ../", part));
  };
  run_shard("here", "1");
  run_shard("there", "2");
  EXPECT_EQ(run_line("report merge 1 2"), 0) << output;
  shell("sed -i 's/TRIAL_SECONDS = 5/TRIAL_SECONDS = 6/' there/engine/reloader.c");
  run_shard("there", "2");
  EXPECT_EQ(run_line("report merge 1 2"), 2);
  EXPECT_THAT(output, HasSubstr("different builds"));
}

TEST(Hangs, AreProvenOnlyWhereNothingCouldStillHappen) {
  const auto is_proven = [](ProcessActivity activity, HangDetector::Circumstances circumstances, auto change) {
    HangDetector detector;
    circumstances.patience = 1h;
    for (int look = 0; look < 4; ++look, change(activity)) {
      if (detector.look(activity, circumstances)) return true;
    }
    return false;
  };
  const auto stays = [](ProcessActivity&) {};
  const auto spins = [](ProcessActivity& activity) { activity.processor_time += 300ms; };
  const auto works = [&](ProcessActivity& activity) { spins(activity), ++activity.effects; };
  const ProcessActivity alone{.processes = 1, .threads = 1};
  EXPECT_TRUE(is_proven(alone, {.is_in_planted_hang = true}, stays));
  EXPECT_FALSE(is_proven({.processes = 1, .threads = 2}, {.is_in_planted_hang = true}, stays));
  EXPECT_FALSE(is_proven({.processes = 1, .threads = 1, .has_alarm = true}, {.is_in_planted_hang = true}, stays));
  EXPECT_TRUE(is_proven({.processes = 1, .threads = 2, .is_deadlocked = true}, {}, stays));
  EXPECT_TRUE(is_proven(alone, {.is_provoked = true}, spins));
  EXPECT_FALSE(is_proven(alone, {.is_provoked = true}, works));
  EXPECT_FALSE(is_proven(alone, {.is_provoked = true}, stays)) << "it waits for a core";
  EXPECT_FALSE(is_proven(alone, {.is_provoked = true, .slowest_answer = 100ms}, spins)) << "it is always slow";
}

}  // namespace
}  // namespace swapgate::harness
