// The user's library outlasts whatever ends a run.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>

#include "small_engine.hpp"

namespace swapgate::harness {
namespace {

class LibraryInPlace : public SmallEngine {
 protected:
  LibraryInPlace() {
    shell("mkfifo steps; chmod 741 lib/game.so; touch -d '2001-02-03 04:05:06.7' lib/game.so");
    steps = os::own(::open((scratch / "steps").c_str(), O_RDWR | O_CLOEXEC));
    original = os::own(::open(module.c_str(), O_RDONLY | O_CLOEXEC));
    before = must(os::status_of(module));
  }

  os::Child start(const std::string& first) {
    os::Command started = command(arguments(first, "tells-steps leaves-copies", "lib/game.so"));
    started.own_group = true;
    log = must(os::open_for_append(scratch / "log"));
    started.output = log.get();
    return must(os::Child::spawn(started));
  }

  // Returns the engine's id.
  [[nodiscard]] int await_steps(int count) const {
    int engine = 0;
    for (int step = 0; step < count; ++step) EXPECT_EQ(::read(os::descriptor_of(steps), &engine, sizeof engine), 4);
    return engine;
  }

  // The guardian holds the lock until the file is back.
  void expect_all_as_it_was(int engine) const {
    ASSERT_EQ(::flock(os::descriptor_of(original), LOCK_EX), 0);
    ::flock(os::descriptor_of(original), LOCK_UN);
    EXPECT_TRUE(wait_for_end(engine, {}));
    os::FileStatus now = must(os::status_of(module));
    now.changed_ns = before.changed_ns;
    EXPECT_EQ(now, before);
    EXPECT_EQ(fs::status(module).permissions(), static_cast<fs::perms>(0741));
    EXPECT_EQ(read_bytes(module), read_bytes(SMALL_GAME));
    EXPECT_FALSE(fs::exists(scratch / "lib/.game.so.swapgate-original"));
  }

  Path module = scratch / "lib/game.so";
  os::OwnedHandle steps;
  os::OwnedHandle original;
  os::OwnedHandle log;
  os::FileStatus before;
};

const std::string every_kind_of_step =
    "run --filter file/empty --filter file/deleted --filter file/written-slowly --filter "
    "abi/incompatible-not-a-library "
    "--filter file/truncated-in-the-magic --filter swap/three-hundred-in-a-row";

class KilledAtStep : public LibraryInPlace, public ::testing::WithParamInterface<int> {};

// At odd steps all of Swapgate's processes get it at once, as when a CI job is cancelled.
TEST_P(KilledAtStep, TheLibraryIsBackAndTheEngineGone) {
  os::Child gate = start(every_kind_of_step);
  const int engine = await_steps(GetParam());
  ::kill(GetParam() % 2 == 1 ? -gate.id() : gate.id(), SIGKILL);
  gate.wait();
  expect_all_as_it_was(engine);
}

INSTANTIATE_TEST_SUITE_P(Each, KilledAtStep, ::testing::Range(1, 19));

TEST_F(LibraryInPlace, AnInterruptedCommandHasPutItBackWhenItEnds) {
  for (const char* first : {"run --filter swap/*-in-a-row", "explore", "trace --reloads 1000", "bench --swaps 1000"}) {
    os::Child gate = start(first);
    const int engine = await_steps(7);
    ::kill(-gate.id(), SIGINT);
    EXPECT_EQ(gate.wait().describe(), "SIGINT") << first;
    EXPECT_EQ(read_bytes(module), read_bytes(SMALL_GAME)) << first;
    expect_all_as_it_was(engine);
    shell("dd if=steps iflag=nonblock of=/dev/null 2>&- || true");
  }
}

TEST_F(LibraryInPlace, AKilledTraceLeavesNoFile) {
  shell("mkdir temporary");
  environment = {"TMPDIR=" + (scratch / "temporary").native()};
  os::Child gate = start("trace --reloads 1000");
  const int engine = await_steps(7);
  const std::vector<int> children = descendants_of(gate.id());
  ::kill(gate.id(), SIGKILL);
  gate.wait();
  for (const int child : children) EXPECT_TRUE(wait_for_end(child, std::chrono::minutes(1)));
  expect_all_as_it_was(engine);
  EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
}

TEST_F(LibraryInPlace, ASecondRunIsRefused) {
  os::Child gate = start("explore --runs 100000");
  const int engine = await_steps(1);
  for (const char* path : {"lib/game.so", "{module}"}) {
    EXPECT_EQ(run(arguments("run --out second", "", path)), 2) << output;
    EXPECT_THAT(output, HasSubstr("another swapgate"));
  }
  gate.kill();
  gate.wait();
  expect_all_as_it_was(engine);
}

TEST_F(LibraryInPlace, ABuildsFileStays) {
  shell("gcc -O1 -shared -fPIC $FIXTURES/small_game.c -o built.so; cp built.so newer.so");
  os::Child gate = start("run --filter swap/*-in-a-row --filter swap/code-change");
  const int engine = await_steps(5);
  ::kill(engine, SIGSTOP);  // So that no delivery is under way.
  fs::rename(scratch / "newer.so", module);
  ::kill(engine, SIGCONT);
  EXPECT_EQ(gate.wait().code, 2) << read_bytes(scratch / "log");
  EXPECT_EQ(read_bytes(module), read_bytes(scratch / "built.so"));
  EXPECT_FALSE(fs::exists(scratch / "lib/.game.so.swapgate-original"));
}

TEST_F(LibraryInPlace, TheNextRunPutsItBackAfterAPowerCut) {
  for (const char* left : {"true", "head -c 9000 /dev/zero >game.so", "head -c 3 .game.so.* >game.so"}) {
    shell(concat("cd lib; mv game.so .game.so.swapgate-original; ", left));
    EXPECT_EQ(judge("run --filter swap/code-change"), 0) << output;
    EXPECT_EQ(read_bytes(module), read_bytes(SMALL_GAME));
  }
  shell("cd lib; mv game.so .game.so.swapgate-original; echo 'my own notes' >game.so");
  EXPECT_EQ(judge("run --filter swap/code-change"), 2) << output;
  EXPECT_EQ(read_bytes(module), "my own notes\n");
  EXPECT_EQ(read_bytes(scratch / "lib/.game.so.swapgate-original"), read_bytes(SMALL_GAME));
}

TEST_F(LibraryInPlace, ALinkStaysALink) {
  shell("cd lib; mv game.so game.so.1; ln -s game.so.1 game.so");
  EXPECT_EQ(run(arguments("run --filter file/deleted", "", "lib/game.so")), 0) << output;
  EXPECT_EQ(fs::read_symlink(module), "game.so.1");
  EXPECT_EQ(read_bytes(module), read_bytes(SMALL_GAME));
}

}  // namespace
}  // namespace swapgate::harness
