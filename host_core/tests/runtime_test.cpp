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
  void SetUp() override { ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok()); }

  void expect_refusal(const Outcome& outcome, Step step, Failure code, Verdict verdict = Verdict::refused) {
    EXPECT_EQ(outcome.verdict, verdict);
    EXPECT_EQ(outcome.step, step);
    EXPECT_EQ(name_of(outcome.code), name_of(code)) << outcome.cause;
    puppet.script = {};
    ASSERT_TRUE(puppet.runtime.frame().ok());
    EXPECT_EQ(puppet.running->generation, 1U);
    EXPECT_EQ(puppet.instances_alive, 1);
    EXPECT_FALSE(puppet.resource_went_wrong);
  }

  PuppetRuntime puppet;
};

TEST_F(RuntimeTest, SwapCarriesStateAndResource) {
  ASSERT_TRUE(puppet.swap().ok() && puppet.runtime.frame().ok());
  EXPECT_EQ(puppet.running->generation, 2U);
  EXPECT_EQ(puppet.running->count, 2);
  EXPECT_FALSE(puppet.resource_went_wrong);
  EXPECT_EQ(puppet.notices(), "");
}

TEST_F(RuntimeTest, EachFailingCallIsRefusedAtItsStep) {
  for (const auto& [call, step] : {std::pair{Call::entry, Step::load},
                                   {Call::quiesce, Step::quiesce},
                                   {Call::save, Step::checkpoint},
                                   {Call::stage, Step::stage},
                                   {Call::validate, Step::validate}}) {
    puppet.script = failing(call);
    const Outcome explained = puppet.swap();
    expect_refusal(explained, step, Failure::module_failed);
    EXPECT_THAT(explained.cause, HasSubstr("failed: scripted"));
    puppet.script = failing(call, SWG_NOT_FOUND);
    const Outcome bare = puppet.swap();
    expect_refusal(bare, step, Failure::module_failed);
    EXPECT_THAT(bare.cause, HasSubstr("failed: status 6"));
  }
}

TEST_F(RuntimeTest, BadTablesAreRefused) {
  for (const std::uint32_t size : {8U, 1000U, static_cast<std::uint32_t>(sizeof(swg_module)) - 1}) {
    puppet.edit_table = [=](swg_module& table) { table.size = size; };
    expect_refusal(puppet.swap(), Step::load, Failure::bad_table);
  }
  puppet.edit_table = [](swg_module& table) { table.frame = nullptr; };
  expect_refusal(puppet.swap(), Step::load, Failure::bad_table);
  puppet.edit_table = [](swg_module& table) { table.schema = nullptr; };
  expect_refusal(puppet.swap(), Step::load, Failure::bad_schema);
}

TEST_F(RuntimeTest, CallbacksPastTheFilledSizeAreNeverCalled) {
  puppet.edit_table = [](swg_module& table) { table.size = SWG_MODULE_REQUIRED_SIZE; };
  puppet.script = failing(Call::validate);
  EXPECT_TRUE(puppet.swap().ok());
  puppet.script = failing(Call::quiesce);
  EXPECT_TRUE(puppet.runtime.checkpoint().ok());
}

TEST_F(RuntimeTest, FilesThatAreNoModuleOrAreLoadedAlreadyAreRefused) {
  expect_refusal(puppet.swap({"/nonexistent/module.so", 9}), Step::load, Failure::not_a_library);
  expect_refusal(puppet.swap({ENTRYLESS_MODULE, 9}), Step::load, Failure::missing_entry);
  const ModuleFile file = puppet.next_file();
  auto loaded = puppet.runtime.load(file);
  expect_refusal(puppet.swap(file), Step::load, Failure::invalid_request);
  puppet.runtime.unload(std::move(loaded.value()));
}

TEST_F(RuntimeTest, StopWinsOverACommit) {
  puppet.script = during(Call::validate, [&](PuppetGame&) { puppet.runtime.cancel_swaps(); });
  expect_refusal(puppet.swap(), Step::commit, Failure::called_off, Verdict::cancelled);
}

TEST_F(RuntimeTest, RequestsOutOfTurnAreRefused) {
  expect_refusal(puppet.start(), Step::stage, Failure::invalid_request);
  ASSERT_TRUE(puppet.stop().ok());
  EXPECT_FALSE(puppet.swap().ok() || puppet.runtime.frame().ok() || puppet.runtime.checkpoint().ok());
  const std::array<std::byte, 3> junk{};
  EXPECT_EQ(puppet.start(Origin::recovery, junk).code, Failure::damaged);
}

TEST_F(RuntimeTest, AFailedDestroyRequiresARestartEvenOfACandidateThatIsLoaded) {
  auto waiting = puppet.runtime.load(puppet.next_file());
  puppet.script = failing(Call::destroy);
  ASSERT_TRUE(puppet.swap().ok());
  Handover handover = puppet.runtime.swap(std::move(waiting.value()));
  puppet.runtime.unload(std::move(handover.leftover));
  EXPECT_EQ(handover.outcome.verdict, Verdict::restart_required);
  EXPECT_EQ(puppet.swap().verdict, Verdict::restart_required);
}

TEST_F(RuntimeTest, ReaderAndWriterRejectWrongArguments) {
  puppet.script = during(Call::stage, [&](PuppetGame&) {
    const swg_reader& reader = *puppet.reader;
    std::uint64_t id = 0;
    std::array<swg_value, 2> values{};
    EXPECT_EQ(reader.count(reader.self, 9), 0U);
    EXPECT_EQ(reader.read(reader.self, 9, 0, &id, values.data()), SWG_NOT_FOUND);
    EXPECT_EQ(reader.read(reader.self, 1, 1, &id, values.data()), SWG_NOT_FOUND);
    EXPECT_EQ(reader.read(reader.self, 1, 0, nullptr, values.data()), SWG_INVALID);
    EXPECT_EQ(reader.read(reader.self, 1, 0, &id, nullptr), SWG_INVALID);
  });
  EXPECT_TRUE(puppet.runtime.checkpoint().ok());
  puppet.script = [&, check_reader = puppet.script](Call call, PuppetGame* game) {
    return call == Call::validate ? SWG_FAILED : check_reader(call, game);
  };
  expect_refusal(puppet.swap(), Step::validate, Failure::module_failed);
  puppet.script = [&](Call call, PuppetGame*) {
    return call == Call::save ? puppet.writer->write(puppet.writer->self, 9, 1, nullptr) : SWG_OK;
  };
  expect_refusal(puppet.swap(), Step::checkpoint, Failure::bad_state);
}

TEST_F(RuntimeTest, ARetiredImageFaults) {
  void (*const old_function)(int) = puppet.function_inside;
  old_function(0);
  ASSERT_TRUE(puppet.swap().ok() && puppet.swap().ok());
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
  std::signal(SIGUSR2, puppet.function_inside);
  ASSERT_TRUE(puppet.swap().ok());
  EXPECT_THAT(puppet.notices(), HasSubstr("a signal handler still points into it"));
  std::raise(SIGUSR2);
  std::signal(SIGUSR2, SIG_DFL);
}

TEST_F(RuntimeTest, AModuleThatCleansUpItsKeysIsUnloadedAndOneThatDoesNotStays) {
  std::map<GenerationId, pthread_key_t> keys;
  puppet.script = [&](Call call, PuppetGame* game) {
    if (call == Call::stage) ::pthread_key_create(&keys[game->generation], nullptr);
    if (call == Call::destroy && keys.contains(game->generation) && game->generation != 5)
      ::pthread_key_delete(keys[game->generation]);
    return SWG_OK;
  };
  for (GenerationId generation = 2; generation <= 6; ++generation) {
    EXPECT_EQ(puppet.notices(), "");
    ModuleFile file = puppet.next_file();
    file.may_create_thread_keys = true;
    ASSERT_TRUE(puppet.swap(file).ok());
  }
  EXPECT_THAT(puppet.notices(), HasSubstr("5.so stays mapped: a pthread key"));
  puppet.stop();
}

TEST(Checkpoints, PeriodicOnesComeAtTheIntervalUnlessTheSupervisorIsReading) {
  PuppetRuntime puppet({.checkpoint_interval_frames = 3});
  ASSERT_TRUE(puppet.start().ok());
  const auto run = [&](int frames) {
    for (; frames > 0; --frames) EXPECT_TRUE(puppet.runtime.frame().ok());
    return puppet.newest_checkpoint().frame;
  };
  EXPECT_EQ(run(2), 0U);
  EXPECT_EQ(run(2), 3U);
  puppet.blackboard.page().checkpoint_wanted = 1;
  EXPECT_EQ(run(4), 3U);
  puppet.blackboard.page().checkpoint_wanted = 0;
  EXPECT_EQ(run(1), 9U);
  puppet.script = failing(Call::save);
  EXPECT_EQ(run(3), 9U);
  EXPECT_THAT(puppet.notices(), HasSubstr("no periodic checkpoint: save failed"));
}

TEST(Checkpoints, NoneArePeriodicAtIntervalZeroAndDamageIsNoticed) {
  PuppetRuntime puppet({.checkpoint_interval_frames = 0});
  ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
  EXPECT_TRUE(puppet.newest_checkpoint().bytes.empty());
  const std::span<std::byte> slot = puppet.blackboard.spare_slot();
  ASSERT_TRUE(puppet.runtime.checkpoint().ok());
  slot[20] ^= std::byte{1};
  EXPECT_FALSE(puppet.blackboard.copy_newest());
}

TEST(Jobs, OneThatRunsOnDelaysCheckpointsAndBlocksSwapAndStop) {
  PuppetRuntime puppet({.checkpoint_interval_frames = 2, .drain_deadline_ms = 1});
  ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
  const swg_services& services = *puppet.running->services;
  std::latch release(1);
  swg_handle job;
  ASSERT_EQ(services.job_start(
                services.host, [](void* latch) { static_cast<std::latch*>(latch)->wait(); }, &release, &job),
            SWG_OK);
  for (int frame = 2; frame <= 4; ++frame) {
    EXPECT_EQ(puppet.notices(), "");
    EXPECT_TRUE(puppet.runtime.frame().ok());
  }
  EXPECT_THAT(puppet.notices(), HasSubstr("did not end"));
  EXPECT_EQ(puppet.swap().verdict, Verdict::restart_required);
  EXPECT_FALSE(puppet.stop().ok());
  release.count_down();
  EXPECT_EQ(services.job_wait(services.host, job), SWG_OK);
  EXPECT_TRUE(puppet.swap().ok());
}

TEST(Rehearsal, RefusesACandidateThatNamesAResourceButDoesNotHoldIt) {
  Snapshot state;
  {
    PuppetRuntime live;
    ASSERT_TRUE(live.start().ok() && live.runtime.checkpoint().ok());
    state = live.newest_checkpoint();
  }
  PuppetRuntime puppet;
  puppet.script = during(Call::stage,
                         [](PuppetGame& game) { game.services->resource_release(game.services->host, game.resource); });
  EXPECT_EQ(puppet.start(Origin::rehearsal, state.bytes).code, Failure::bad_state);
}

TEST(Rehearsal, SavesAndDestroysButNeverCommits) {
  for (const auto& [call, step] : {std::pair{Call::frame, Step::none},
                                   {Call::quiesce, Step::quiesce},
                                   {Call::save, Step::checkpoint},
                                   {Call::destroy, Step::retire}}) {
    PuppetRuntime puppet;
    puppet.script = failing(call);
    EXPECT_EQ(puppet.start(Origin::rehearsal).step, step);
    EXPECT_EQ(puppet.instances_alive, 0);
    EXPECT_FALSE(puppet.runtime.frame().ok());
  }
}

}  // namespace
}  // namespace swapgate::testing
