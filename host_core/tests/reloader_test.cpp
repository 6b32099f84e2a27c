// reloader.h, as an engine uses it, with modules in plain C.
#include "swapgate/reloader.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <thread>

#include "scratch.hpp"
#include "support/os/file.hpp"
#include "support/text.hpp"

namespace swapgate {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

struct Scoreboard {
  std::pair<int, int> newest;  // The score, and the health behind a pointer.
  int file = -1;               // A call in a rehearsal writes to it.
  int process = ::getpid();
};

void post_score(void* host, int score, int health) {
  auto& board = *static_cast<Scoreboard*>(swg_context_of(host, "scoreboard"));
  if (swg_is_live(host)) board.newest = {score, health};
  if (::getpid() != board.process) [[maybe_unused]]
    const auto written = ::write(board.file, "x", 1);
}

constexpr auto scoreboard_functions = &post_score;

std::string plain(const char* variant) { return concat(PLAIN_MODULES, variant, ".so"); }

class OneProcess : public ::testing::Test {
 protected:
  void open() {
    swg_reason reason{};
    ASSERT_TRUE(game.emplace(options, &reason)) << reason.text;
  }

  // Runs no frame. It returns such as "swapped" or "refused at rehearse: ...".
  std::string await(std::uint64_t request) {
    for (swg_event event;; std::this_thread::yield()) {
      game->poll();
      if (!game->next_event(event) || event.kind == SWG_EVENT_BUILDING) continue;
      if (event.kind == SWG_EVENT_NOTICE || event.kind == SWG_EVENT_HALTED) {
        heard += concat(event.text, "\n");
      } else if (event.request == request) {
        if (event.kind == SWG_EVENT_FAILED) return concat(event.name, " at ", event.detail, ": ", event.text);
        return event.kind == SWG_EVENT_STARTED ? "started" : event.kind == SWG_EVENT_SWAPPED ? "swapped" : "stopped";
      }
    }
  }

  std::string reload(const char* variant) { return await(game->reload(plain(variant).c_str())); }

  std::pair<int, int> play(int frames) {
    for (; frames > 0; --frames) EXPECT_EQ(game->frame(), SWG_OK);
    return board.newest;
  }

  void start(const char* variant = "first") {
    open();
    ASSERT_EQ(reload(variant), "started");
    play(3);
  }

  void deliver(const std::string& from, const char* name) const {
    scratch.write(name, os::read_file(from, 1U << 26U).value());
  }

  testing::Scratch scratch;
  std::string library = scratch / "out/game.so";
  std::string work_folder = scratch / "work";
  Scoreboard board;
  swg_table table{.id = "scoreboard",
                  .functions = &scoreboard_functions,
                  .size = sizeof scoreboard_functions,
                  .has_staging_rule = true,
                  .context = &board};
  swg_reloader_options options{.library = library.c_str(),
                               .sdk_id = "tests",
                               .tables = &table,
                               .table_count = 1,
                               .work_folder = work_folder.c_str(),
                               .is_quiet = true,
                               .only_on_request = true};
  std::string heard;
  std::optional<ReloadedGame> game;
};

TEST_F(OneProcess, AStructInCCrossesByItsNamesWithItsPointers) {
  start();
  EXPECT_EQ(reload("edited"), "swapped");
  EXPECT_EQ(play(1), std::pair(13, 4));
  EXPECT_THAT(heard, HasSubstr("added game.bonus"));
  EXPECT_THAT(heard, HasSubstr("added point.z"));
  EXPECT_EQ(reload("first"), "swapped");
  EXPECT_THAT(reload("renamed"), ContainsRegex("^restart-required.*lost score and gained points"));
  EXPECT_EQ(reload("rename_declared"), "swapped");
  EXPECT_EQ(play(1), std::pair(14, 5));
  EXPECT_THAT(heard, ::testing::Not(HasSubstr("destroy left")));
}

TEST_F(OneProcess, APointerThatCForgotIsNamed) {
  start("forgetful");
  EXPECT_THAT(heard, HasSubstr("game.units.follows is a pointer"));
  EXPECT_THAT(reload("first"), ::testing::StartsWith("restart-required"));
}

TEST_F(OneProcess, ARehearsalTakesTheCrashAndReachesNoFileOfTheEngines) {
  const os::OwnedHandle file = os::open_for_append(scratch / "log").value();
  board.file = static_cast<int>(file.get());
  start();
  EXPECT_THAT(reload("crashing"), ContainsRegex("^refused at rehearse.*SIGABRT.*plain_module.c"));
  EXPECT_EQ(play(1), std::pair(4, 4));
  EXPECT_EQ(os::status_of(scratch / "log")->size, 0U);
}

TEST_F(OneProcess, RestartsAndStopsInPlaceAndLeavesNoCopy) {
  start();
  EXPECT_EQ(await(game->restart()), "started");
  EXPECT_EQ(play(1), std::pair(1, 1));
  EXPECT_EQ(await(game->stop()), "stopped");
  EXPECT_EQ(game->frame(), SWG_NOT_FOUND);
  EXPECT_EQ(reload("edited"), "started");
  EXPECT_EQ(play(1), std::pair(10, 1));
  game.reset();
  EXPECT_THAT(os::list_folder(scratch / "work/store/generations").value(), ::testing::IsEmpty());
}

TEST_F(OneProcess, ARestartThatFailsAfterItsRehearsalLeavesTheGameAsItWas) {
  start();
  EXPECT_THAT(await(game->restart(plain("refusing").c_str())), ContainsRegex("^refused at stage.*planted error"));
  EXPECT_EQ(play(1), std::pair(4, 4));
  EXPECT_EQ(reload("edited"), "swapped");
  EXPECT_EQ(play(1), std::pair(14, 5));
}

TEST_F(OneProcess, AFailedFrameHaltsUntilAReloadGoesOnFromTheCheckpoint) {
  start();
  EXPECT_EQ(reload("failing"), "swapped");
  EXPECT_EQ(game->frame(), SWG_FAILED);
  EXPECT_EQ(game->frame(), SWG_NOT_FOUND);
  EXPECT_EQ(reload("edited"), "started");
  EXPECT_THAT(heard, HasSubstr("planted error"));
  EXPECT_EQ(play(1), std::pair(13, 4));
}

TEST_F(OneProcess, GoesOnAfterACrashOnlyIfAskedToAndOnlyOnce) {
  options.resumes = true;
  options.checkpoint_interval_frames = 2;
  EXPECT_EXIT((start(), ::raise(SIGKILL)), ::testing::KilledBySignal(SIGKILL), "");
  const auto score_after_a_start = [&](bool resumes) {
    options.resumes = resumes;
    start();
    game.reset();
    return board.newest.first;
  };
  EXPECT_EQ(score_after_a_start(false), 3);
  EXPECT_EQ(score_after_a_start(true), 5);
  EXPECT_EQ(score_after_a_start(true), 3);
}

TEST_F(OneProcess, ADeadHelperFailsEachRequestUnderWayAndTheGamePlaysOn) {
  start();
  const auto children = split(os::read_file("/proc/thread-self/children", 4096).value());
  ASSERT_EQ(children.size(), 1U);
  const int helper = std::stoi(children.front());
  ASSERT_EQ(::kill(helper, SIGSTOP), 0);
  siginfo_t stop{};
  ASSERT_EQ(::waitid(P_PID, static_cast<id_t>(helper), &stop, WSTOPPED), 0);
  const std::uint64_t swap = game->reload(plain("edited").c_str());
  const std::uint64_t restart = game->restart();
  ASSERT_EQ(::kill(helper, SIGKILL), 0);

  const auto tells_of_the_helper = ContainsRegex("^refused at build.*helper has ended");
  EXPECT_THAT(await(swap), tells_of_the_helper);
  EXPECT_THAT(await(restart), tells_of_the_helper);
  EXPECT_THAT(heard, HasSubstr("helper has ended"));
  EXPECT_THAT(reload("edited"), tells_of_the_helper);
  EXPECT_EQ(play(1), std::pair(4, 4));
}

TEST_F(OneProcess, WatchesALibraryThatDoesNotExistYet) {
  options.only_on_request = false;
  open();
  EXPECT_THAT(await(0), HasSubstr("game.so"));
  deliver(plain("first"), "out/game.so");
  EXPECT_EQ(await(0), "started");
  play(1);
  deliver(plain("edited"), "out/game.so");
  EXPECT_EQ(await(0), "swapped");
  EXPECT_EQ(play(1), std::pair(11, 2));
}

TEST_F(OneProcess, BuildsWhenASourceIsSavedAndPassesALongLogOnWhole) {
  const std::string script = scratch.write("source/build.c", concat("cp '", plain("first"), "' \"$1\""));
  const std::string folder = scratch / "source";
  const std::array<const char*, 4> build{"sh", script.c_str(), library.c_str(), nullptr};
  const std::array<const char*, 2> watch{folder.c_str(), nullptr};
  scratch.write("out/game.so", "");
  options.build = build.data();
  options.watch = watch.data();
  options.only_on_request = false;
  open();
  EXPECT_EQ(await(0), "started");
  scratch.write("source/build.c", "seq 9999; false");
  EXPECT_THAT(await(0), ContainsRegex("^refused at build.*\n1\n.*\n9999\n"));
  EXPECT_EQ(play(1), std::pair(1, 1));
}

TEST_F(OneProcess, NamesARebuiltLibraryOfTheModulesThatOnlyANewProcessCanLoad) {
  ::setenv("HUNTER_DIARY", (scratch / "diary").c_str(), 1);
  deliver(HUNTER, "out/game.so");
  deliver(HUNTER_RULES_1, "out/libhunter_rules.so");
  open();
  EXPECT_EQ(await(game->reload()), "started");
  EXPECT_EQ(await(game->reload()), "swapped");
  deliver(HUNTER_RULES_10, "out/libhunter_rules.so");
  EXPECT_THAT(await(game->reload()), ContainsRegex("^restart-required.*libhunter_rules.so.*new process"));
  EXPECT_THAT(await(game->restart()), HasSubstr("new process"));
}

TEST_F(OneProcess, ARestartDoesNotLiftTheCapOnResidentImages) {
  options.resident_image_cap = 1;
  start("sticky");
  EXPECT_EQ(reload("first"), "swapped");
  EXPECT_THAT(heard, HasSubstr("stays mapped"));
  EXPECT_THAT(reload("edited"), ::testing::StartsWith("restart-required"));
  EXPECT_THAT(await(game->restart(plain("first").c_str())), HasSubstr("only a new process"));
  EXPECT_EQ(play(1), std::pair(1, 4));
}

TEST_F(OneProcess, ItsThreadsLeaveASignalToTheEngine) {
  start();
  sigset_t awaited;
  ::sigemptyset(&awaited);
  ::sigaddset(&awaited, SIGUSR1);
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  ::kill(::getpid(), SIGUSR1);
  EXPECT_EQ(::sigwaitinfo(&awaited, nullptr), SIGUSR1);
}

TEST_F(OneProcess, SaysWhyItCannotOpenAndRefusesAnotherSdk) {
  const auto failure_with = [&](auto change) {
    swg_reloader_options changed = options;
    change(changed);
    swg_reason reason{};
    EXPECT_FALSE(ReloadedGame(changed, &reason));
    return std::string(reason.text);
  };
  EXPECT_THAT(failure_with([](auto& it) { it.library = nullptr; }), HasSubstr("need a library"));
  EXPECT_THAT(failure_with([](auto& it) { it.sdk_id = ""; }), HasSubstr("sdk_id"));
  EXPECT_THAT(failure_with([](auto& it) { it.table_count = 0; }), HasSubstr("no table_count"));
  const std::string taken = scratch.write("taken/store/mine", "").parent_path().parent_path();
  EXPECT_THAT(failure_with([&](auto& it) { it.work_folder = taken.c_str(); }), HasSubstr("not a Swapgate store"));
  options.sdk_layout = 1;
  open();
  EXPECT_THAT(reload("first"), ::testing::StartsWith("refused at verify"));
}

}  // namespace
}  // namespace swapgate
