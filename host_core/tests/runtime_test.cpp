#include <gmock/gmock.h>
#include <pthread.h>

#include <csignal>
#include <latch>
#include <map>
#include <sstream>

#include "puppet.hpp"

namespace swapgate::testing {
namespace {

using ::testing::HasSubstr;

class RuntimeTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(theatre.start().ok() && theatre.runtime.frame().ok()); }

  void expect_refusal(const Outcome& outcome, Step step, const std::string& cause, Verdict verdict = Verdict::refused) {
    EXPECT_EQ(outcome.verdict, verdict);
    EXPECT_EQ(outcome.step, step);
    EXPECT_THAT(outcome.cause, HasSubstr(cause));
    theatre.script = {};
    ASSERT_TRUE(theatre.runtime.frame().ok());
    EXPECT_EQ(theatre.running->generation, 1U);
    EXPECT_EQ(theatre.instances_alive, 1);
    EXPECT_FALSE(theatre.resource_went_wrong);
  }

  Theatre theatre;
};

TEST_F(RuntimeTest, SwapCarriesStateAndResource) {
  ASSERT_TRUE(theatre.swap().ok() && theatre.runtime.frame().ok());
  EXPECT_EQ(theatre.running->generation, 2U);
  EXPECT_EQ(theatre.running->count, 2);
  EXPECT_FALSE(theatre.resource_went_wrong);
  EXPECT_EQ(theatre.notices(), "");
}

TEST_F(RuntimeTest, EachFailingCallIsRefusedAtItsStep) {
  for (const auto& [call, step] : {std::pair{Call::entry, Step::load},
                                   {Call::quiesce, Step::quiesce},
                                   {Call::save, Step::checkpoint},
                                   {Call::stage, Step::stage},
                                   {Call::validate, Step::validate}}) {
    theatre.script = failing(call);
    expect_refusal(theatre.swap(), step, "failed: scripted");
    theatre.script = failing(call, SWG_NOT_FOUND);
    expect_refusal(theatre.swap(), step, "failed: status 6");
  }
}

TEST_F(RuntimeTest, BadTablesAreRefused) {
  for (const std::uint32_t size : {8U, 1000U, static_cast<std::uint32_t>(sizeof(swg_module)) - 1}) {
    theatre.edit_table = [=](swg_module& table) { table.size = size; };
    expect_refusal(theatre.swap(), Step::load, concat("a table of ", size, " bytes"));
  }
  theatre.edit_table = [](swg_module& table) { table.frame = nullptr; };
  expect_refusal(theatre.swap(), Step::load, "frame is null");
  theatre.edit_table = [](swg_module& table) { table.schema = nullptr; };
  expect_refusal(theatre.swap(), Step::load, "no schema");
}

TEST_F(RuntimeTest, CallbacksPastTheFilledSizeAreNeverCalled) {
  theatre.edit_table = [](swg_module& table) { table.size = SWG_MODULE_REQUIRED_SIZE; };
  theatre.script = failing(Call::validate);
  EXPECT_TRUE(theatre.swap().ok());
  theatre.script = failing(Call::quiesce);
  EXPECT_TRUE(theatre.runtime.checkpoint().ok());
}

TEST_F(RuntimeTest, FilesThatAreNoModuleOrAreLoadedAlreadyAreRefused) {
  expect_refusal(theatre.swap({"/nonexistent/module.so", 9}), Step::load, "No such file");
  expect_refusal(theatre.swap({ENTRYLESS_MODULE, 9}), Step::load, "does not export");
  const ModuleFile file = theatre.next_file();
  auto loaded = theatre.runtime.load(file);
  expect_refusal(theatre.swap(file), Step::load, "loaded already");
  theatre.runtime.unload(std::move(loaded.value()));
}

TEST_F(RuntimeTest, StopWinsOverACommit) {
  theatre.script = during(Call::validate, [&](PuppetGame&) { theatre.runtime.cancel_swaps(); });
  expect_refusal(theatre.swap(), Step::commit, "stopped", Verdict::cancelled);
}

TEST_F(RuntimeTest, RequestsOutOfTurnAreRefused) {
  expect_refusal(theatre.start(), Step::stage, "running already");
  ASSERT_TRUE(theatre.stop().ok());
  EXPECT_FALSE(theatre.swap().ok() || theatre.runtime.frame().ok() || theatre.runtime.checkpoint().ok());
  const std::array<std::byte, 3> junk{};
  EXPECT_THAT(theatre.start(Origin::recovery, junk).cause, HasSubstr("damaged"));
}

TEST_F(RuntimeTest, AFailedDestroyRequiresARestartEvenOfACandidateThatIsLoaded) {
  auto waiting = theatre.runtime.load(theatre.next_file());
  theatre.script = failing(Call::destroy);
  ASSERT_TRUE(theatre.swap().ok());
  Handover handover = theatre.runtime.swap(std::move(waiting.value()));
  theatre.runtime.unload(std::move(handover.leftover));
  EXPECT_EQ(handover.outcome.verdict, Verdict::restart_required);
  EXPECT_EQ(theatre.swap().verdict, Verdict::restart_required);
}

TEST_F(RuntimeTest, ReaderAndWriterRejectWrongArguments) {
  theatre.script = during(Call::stage, [&](PuppetGame&) {
    const swg_reader& reader = *theatre.reader;
    std::uint64_t id = 0;
    std::array<swg_value, 2> values{};
    EXPECT_EQ(reader.count(reader.self, 9), 0U);
    EXPECT_EQ(reader.read(reader.self, 9, 0, &id, values.data()), SWG_NOT_FOUND);
    EXPECT_EQ(reader.read(reader.self, 1, 1, &id, values.data()), SWG_NOT_FOUND);
    EXPECT_EQ(reader.read(reader.self, 1, 0, nullptr, values.data()), SWG_INVALID);
    EXPECT_EQ(reader.read(reader.self, 1, 0, &id, nullptr), SWG_INVALID);
  });
  EXPECT_TRUE(theatre.runtime.checkpoint().ok());
  theatre.script = [&, check_reader = theatre.script](Call call, PuppetGame* game) {
    return call == Call::validate ? SWG_FAILED : check_reader(call, game);
  };
  expect_refusal(theatre.swap(), Step::validate, "scripted");
  theatre.script = [&](Call call, PuppetGame*) {
    return call == Call::save ? theatre.writer->write(theatre.writer->self, 9, 1, nullptr) : SWG_OK;
  };
  expect_refusal(theatre.swap(), Step::checkpoint, "undeclared type");
}

TEST_F(RuntimeTest, ARetiredImageFaults) {
  void (*const old_function)(int) = theatre.function_inside;
  old_function(0);
  ASSERT_TRUE(theatre.swap().ok() && theatre.swap().ok());
  const std::string maps = os::read_file("/proc/self/maps", SIZE_MAX).value();
  bool is_guarded = false;
  std::istringstream lines(maps);
  for (std::string line; std::getline(lines, line);) {
    const os::AddressRange range{std::stoull(line, nullptr, 16),
                                 std::stoull(line.substr(line.find('-') + 1), nullptr, 16)};
    if (range.contains(reinterpret_cast<std::uintptr_t>(old_function)))
      is_guarded = line.find(" ---p ") != std::string::npos;
  }
  EXPECT_TRUE(is_guarded);
}

TEST_F(RuntimeTest, AnImageWithASignalHandlerStaysCallable) {
  std::signal(SIGUSR2, theatre.function_inside);
  ASSERT_TRUE(theatre.swap().ok());
  EXPECT_THAT(theatre.notices(), HasSubstr("a signal handler still points into it"));
  std::raise(SIGUSR2);
  std::signal(SIGUSR2, SIG_DFL);
}

TEST_F(RuntimeTest, AModuleThatCleansUpItsKeysIsUnloadedAndOneThatDoesNotStays) {
  std::map<GenerationId, pthread_key_t> keys;
  theatre.script = [&](Call call, PuppetGame* game) {
    if (call == Call::stage) ::pthread_key_create(&keys[game->generation], nullptr);
    if (call == Call::destroy && keys.contains(game->generation) && game->generation != 5)
      ::pthread_key_delete(keys[game->generation]);
    return SWG_OK;
  };
  for (GenerationId generation = 2; generation <= 6; ++generation) {
    EXPECT_EQ(theatre.notices(), "");
    ModuleFile file = theatre.next_file();
    file.may_create_thread_keys = true;
    ASSERT_TRUE(theatre.swap(file).ok());
  }
  EXPECT_THAT(theatre.notices(), HasSubstr("5.so stays mapped: a pthread key"));
  theatre.stop();
}

TEST(Checkpoints, PeriodicOnesComeAtTheIntervalUnlessTheSupervisorIsReading) {
  Theatre theatre({.checkpoint_interval_frames = 3});
  ASSERT_TRUE(theatre.start().ok());
  const auto run = [&](int frames) {
    for (; frames > 0; --frames) EXPECT_TRUE(theatre.runtime.frame().ok());
    return theatre.newest_checkpoint().frame;
  };
  EXPECT_EQ(run(2), 0U);
  EXPECT_EQ(run(2), 3U);
  theatre.blackboard.page().checkpoint_wanted = 1;
  EXPECT_EQ(run(4), 3U);
  theatre.blackboard.page().checkpoint_wanted = 0;
  EXPECT_EQ(run(1), 9U);
  theatre.script = failing(Call::save);
  EXPECT_EQ(run(3), 9U);
  EXPECT_THAT(theatre.notices(), HasSubstr("no periodic checkpoint: save failed"));
}

TEST(Checkpoints, NoneArePeriodicAtIntervalZeroAndDamageIsNoticed) {
  Theatre theatre({.checkpoint_interval_frames = 0});
  ASSERT_TRUE(theatre.start().ok() && theatre.runtime.frame().ok());
  EXPECT_TRUE(theatre.newest_checkpoint().bytes.empty());
  const std::span<std::byte> slot = theatre.blackboard.spare_slot();
  ASSERT_TRUE(theatre.runtime.checkpoint().ok());
  slot[20] ^= std::byte{1};
  EXPECT_FALSE(theatre.blackboard.copy_newest());
}

TEST(Jobs, OneThatRunsOnDelaysCheckpointsAndBlocksSwapAndStop) {
  Theatre theatre({.checkpoint_interval_frames = 2, .drain_deadline_ms = 1});
  ASSERT_TRUE(theatre.start().ok() && theatre.runtime.frame().ok());
  const swg_services& services = *theatre.running->services;
  std::latch release(1);
  swg_handle job;
  ASSERT_EQ(services.job_start(
                services.host, [](void* latch) { static_cast<std::latch*>(latch)->wait(); }, &release, &job),
            SWG_OK);
  for (int frame = 2; frame <= 4; ++frame) {
    EXPECT_EQ(theatre.notices(), "");
    EXPECT_TRUE(theatre.runtime.frame().ok());
  }
  EXPECT_THAT(theatre.notices(), HasSubstr("did not end"));
  EXPECT_EQ(theatre.swap().verdict, Verdict::restart_required);
  EXPECT_FALSE(theatre.stop().ok());
  release.count_down();
  EXPECT_EQ(services.job_wait(services.host, job), SWG_OK);
  EXPECT_TRUE(theatre.swap().ok());
}

TEST(Rehearsal, RefusesACandidateThatNamesAResourceButDoesNotHoldIt) {
  Snapshot state;
  {
    Theatre live;
    ASSERT_TRUE(live.start().ok() && live.runtime.checkpoint().ok());
    state = live.newest_checkpoint();
  }
  Theatre theatre;
  theatre.script = during(
      Call::stage, [](PuppetGame& game) { game.services->resource_release(game.services->host, game.resource); });
  EXPECT_THAT(theatre.start(Origin::rehearsal, state.bytes).cause, HasSubstr("which no instance holds"));
}

TEST(Rehearsal, SavesAndDestroysButNeverCommits) {
  for (const auto& [call, step] : {std::pair{Call::frame, Step::none},
                                   {Call::quiesce, Step::quiesce},
                                   {Call::save, Step::checkpoint},
                                   {Call::destroy, Step::retire}}) {
    Theatre theatre;
    theatre.script = failing(call);
    EXPECT_EQ(theatre.start(Origin::rehearsal).step, step);
    EXPECT_EQ(theatre.instances_alive, 0);
    EXPECT_FALSE(theatre.runtime.frame().ok());
  }
}

}  // namespace
}  // namespace swapgate::testing
