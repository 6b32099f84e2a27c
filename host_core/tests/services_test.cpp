#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <atomic>
#include <deque>
#include <latch>

#include "puppet.hpp"

namespace swapgate::testing {
namespace {

void count_up(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

class Services : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
    game = *puppet.running;
    services = *game.services;
    host = services.host;
  }

  PuppetRuntime puppet;
  PuppetGame game{};
  swg_services services{};
  void* host = nullptr;
  swg_handle handle{};
  std::array<char, 16> bytes{};
};

TEST_F(Services, WrongArgumentsAreRejected) {
  const void* table = nullptr;
  for (const swg_status status : {
           services.resource_create(host, 0, 8, nullptr, 0, &handle),
           services.resource_create(host, 9, 8, nullptr, 0, nullptr),
           services.resource_create(host, 9, 8, bytes.data(), 9, &handle),
           services.resource_create(host, 9, SIZE_MAX, nullptr, 0, &handle),
           services.resource_create(host, 9, 8, nullptr, 8, &handle),
           services.resource_create(host, PuppetRuntime::resource_id, 8, nullptr, 0, &handle),
           services.resource_acquire(host, PuppetRuntime::resource_id, nullptr),
           services.resource_read(host, game.resource, 0, nullptr, 1),
           services.resource_read(host, game.resource, 9, bytes.data(), 0),
           services.resource_write(host, game.resource, 1, bytes.data(), SIZE_MAX),
           services.callback_register(host, nullptr, nullptr, 1, &handle),
           services.callback_register(host, count_up, nullptr, 0, &handle),
           services.callback_register(host, count_up, nullptr, 1, nullptr),
           services.job_start(host, nullptr, nullptr, &handle),
           services.extension(host, nullptr, 0, &table),
           services.extension(host, "x", 0, nullptr),
       }) {
    EXPECT_EQ(status, SWG_INVALID);
  }
  EXPECT_EQ(services.resource_acquire(host, 9, &handle), SWG_NOT_FOUND);
  EXPECT_EQ(services.allocate(host, SIZE_MAX), nullptr);
  services.log(host, nullptr);
  services.release(host, nullptr);
  EXPECT_EQ(puppet.notices(), "");
}

TEST_F(Services, AHandleOfAnotherKindOrPlayIsStale) {
  swg_handle earlier_play = game.resource;
  --earlier_play.play;
  EXPECT_EQ(services.resource_read(host, earlier_play, 0, bytes.data(), 1), SWG_STALE_HANDLE);
  EXPECT_EQ(services.callback_unregister(host, game.resource), SWG_STALE_HANDLE);
  EXPECT_EQ(services.job_wait(host, game.resource), SWG_STALE_HANDLE);
}

TEST_F(Services, OnlyADescribedValueThatIsNotInPlayIsDismantled) {
  EXPECT_EQ(services.dismantle(host, bytes.data()), SWG_DENIED);
  std::vector<swg_status> answers;
  puppet.script = during(Call::validate, [&](PuppetGame& candidate) {
    for (void* value : std::array<void*, 2>{nullptr, bytes.data()})
      answers.push_back(candidate.services->dismantle(candidate.services->host, value));
  });
  ASSERT_TRUE(puppet.swap().ok());
  puppet.script = {};
  EXPECT_THAT(answers, ::testing::ElementsAre(SWG_INVALID, SWG_INVALID));
  EXPECT_EQ(services.dismantle(host, bytes.data()), SWG_DENIED);
  EXPECT_THAT(puppet.notices(), ::testing::HasSubstr("after its instance was destroyed"));
}

TEST_F(Services, ABlockReleasedTwiceOrNeverAllocatedIsReported) {
  void* block = services.allocate(host, 24);
  services.release(host, block);
  EXPECT_EQ(puppet.notices(), "");
  services.release(host, block);
  services.release(host, bytes.data());
  EXPECT_EQ(puppet.notices(),
            "misuse: released a block that it does not hold\nmisuse: released a block that it does not hold\n");
}

TEST_F(Services, CallbacksKeepTheirPeriodAndMayRegisterOthers) {
  std::atomic<int> calls = 0;
  ASSERT_EQ(services.callback_register(host, count_up, &calls, 3, &handle), SWG_OK);
  static int generations_of_callbacks = 0;
  static const swg_task breed = [](void* user) {
    const auto& own = *static_cast<swg_services*>(user);
    swg_handle child;
    if (++generations_of_callbacks < 100) own.callback_register(own.host, breed, user, 1000, &child);
  };
  generations_of_callbacks = 0;
  ASSERT_EQ(services.callback_register(host, breed, &services, 1, &handle), SWG_OK);
  for (int frame = 2; frame <= 7; ++frame) puppet.runtime.frame();
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(generations_of_callbacks, 6);
}

TEST_F(Services, JobsThatWaitForJobsDoNotDeadlock) {
  static const swg_task parent = [](void* user) {
    const auto& own = *static_cast<swg_services*>(user);
    swg_handle child;
    own.job_start(own.host, [](void*) {}, nullptr, &child);
    EXPECT_EQ(own.job_wait(own.host, child), SWG_OK);
  };
  std::array<swg_handle, 8> jobs{};
  for (swg_handle& job : jobs) ASSERT_EQ(services.job_start(host, parent, &services, &job), SWG_OK);
  for (const swg_handle job : jobs) EXPECT_EQ(services.job_wait(host, job), SWG_OK);
}

TEST_F(Services, AStagedJobRunsOnlyAfterTheCommit) {
  std::atomic<int> runs = 0;
  puppet.script = [&](Call call, PuppetGame* staged) {
    if (call == Call::stage) staged->services->job_start(staged->services->host, count_up, &runs, &handle);
    EXPECT_TRUE(call != Call::validate || runs == 0);
    return SWG_OK;
  };
  ASSERT_TRUE(puppet.swap().ok() && puppet.runtime.frame().ok());
  EXPECT_EQ(puppet.running->services->job_wait(puppet.running->services->host, handle), SWG_OK);
  EXPECT_EQ(runs, 1);
}

TEST_F(Services, StagingMayWriteItsOwnResourcesAndLogsAreMarked) {
  puppet.script = during(Call::stage, [&](PuppetGame& staged) {
    const swg_services& own = *staged.services;
    own.log(own.host, "hello");
    EXPECT_EQ(own.resource_create(own.host, 9, 8, nullptr, 0, &handle), SWG_OK);
    EXPECT_EQ(own.resource_write(own.host, handle, 0, bytes.data(), 8), SWG_OK);
    EXPECT_EQ(own.resource_acquire(own.host, 9, &handle), SWG_OK);
    EXPECT_EQ(own.resource_write(own.host, handle, 0, bytes.data(), 8), SWG_OK);
  });
  EXPECT_TRUE(puppet.swap().ok());
  EXPECT_EQ(puppet.notices(), "log: [staged] hello\n");
}

TEST_F(Services, TheFirstDeniedCallRefusesTheCandidate) {
  puppet.script = during(Call::stage, [&](PuppetGame& staged) {
    EXPECT_EQ(staged.services->job_wait(staged.services->host, handle), SWG_DENIED);
    EXPECT_EQ(staged.services->resource_write(staged.services->host, staged.resource, 0, bytes.data(), 8), SWG_DENIED);
  });
  EXPECT_EQ(puppet.swap().code, Failure::denied_while_staging);
}

TEST_F(Services, ARetiringInstanceMayOnlyLetGo) {
  puppet.script = during(Call::destroy, [&](PuppetGame&) {
    for (const swg_status status :
         {services.resource_create(host, 9, 8, nullptr, 0, &handle),
          services.resource_acquire(host, PuppetRuntime::resource_id, &handle),
          services.resource_write(host, game.resource, 0, bytes.data(), 8),
          services.callback_register(host, count_up, nullptr, 1, &handle),
          services.job_start(host, count_up, nullptr, nullptr), services.job_wait(host, handle)}) {
      EXPECT_EQ(status, SWG_DENIED);
    }
  });
  Handover handover = puppet.runtime.swap(puppet.runtime.load(puppet.next_file()).value());
  services.log(host, "late");
  EXPECT_EQ(services.resource_read(host, game.resource, 0, bytes.data(), 1), SWG_DENIED);
  EXPECT_EQ(puppet.notices(), "misuse: called the host after its instance was destroyed\n");
  puppet.runtime.unload(std::move(handover.leftover));
}

TEST_F(Services, TheBlackboardListsWhatARecoveryWouldLose) {
  const Blackboard::Page& page = puppet.blackboard.page();
  for (std::uint64_t id = 100; id < 200; ++id)
    ASSERT_EQ(services.resource_create(host, id, 8, nullptr, 0, &handle), SWG_OK);
  EXPECT_EQ(page.changed_resource_count, 101U);
  ASSERT_TRUE(puppet.runtime.checkpoint().ok());
  EXPECT_EQ(page.changed_resource_count, 1U);
  EXPECT_EQ(page.changed_resources[0], PuppetRuntime::resource_id);
}

TEST(Extensions, OnlyThoseWithAStagingRuleReachACandidateAndAllHearOfCommitAndRetirement) {
  std::string heard;
  const int table = 0;
  const auto listen = [&](const char* what) {
    return [&heard, what](const Caller& caller) { heard += concat(what, caller.generation, " "); };
  };
  PuppetRuntime puppet({}, {{"staged", &table, 4, true, listen("commit"), listen("retire")}, {"live-only", &table, 4}});
  const auto look_up = [](PuppetGame& game, const char* id, std::uint32_t size) {
    const void* found = nullptr;
    return game.services->extension(game.services->host, id, size, &found);
  };
  puppet.script = during(Call::stage, [&](PuppetGame& game) {
    EXPECT_EQ(look_up(game, "staged", 4), SWG_OK);
    EXPECT_EQ(look_up(game, "staged", 8), SWG_NOT_FOUND);
    EXPECT_EQ(look_up(game, "unknown", 4), SWG_NOT_FOUND);
    if (game.generation == 2) look_up(game, "live-only", 4);
  });
  ASSERT_TRUE(puppet.start().ok());
  EXPECT_EQ(puppet.swap().code, Failure::denied_while_staging);
  ASSERT_TRUE(puppet.swap().ok() && puppet.runtime.frame().ok());
  EXPECT_EQ(look_up(*puppet.running, "live-only", 4), SWG_OK);
  EXPECT_EQ(heard, "commit1 retire2 commit3 retire1 ");
  puppet.stop();
}

TEST(Extensions, OneWithNoReplyRefusesARequestAndOneWithAReplyNeedsNoGame) {
  const auto echo = [](std::string_view request) -> Result<std::string> { return std::string(request); };
  PuppetRuntime puppet({}, {{.id = "mute"}, {.id = "echo", .reply = echo, .replies_without_jobs = true}});
  for (const char* id : {"mute", "unknown"}) {
    puppet.runtime.prepare_to_ask(id, "hello");
    EXPECT_EQ(puppet.runtime.ask(id, "hello").cause, concat("the host has no ", id));
  }
  EXPECT_EQ(puppet.runtime.ask("echo", "hello").cause, "hello");
  EXPECT_TRUE(puppet.runtime.ask("echo", std::string(8192, 'x')).ok());
  EXPECT_EQ(puppet.runtime.ask("echo", std::string(8193, 'x')).code, Failure::over_limit);
}

TEST(Extensions, AReplyThatTouchesTheGameWaitsForItsJobsOrIsRefused) {
  std::latch release(1);
  std::atomic<int> jobs_ended = 0;
  const auto count = [&](std::string_view) -> Result<std::string> { return concat(jobs_ended.load(), " ended"); };
  PuppetRuntime puppet({.drain_deadline_ms = 60'000}, {{.id = "count", .reply = count, .replies_without_jobs = true}});
  ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
  std::function work = [&] { release.wait(), ++jobs_ended; };
  const swg_services& services = *puppet.running->services;
  swg_handle job;
  ASSERT_EQ(services.job_start(
                services.host, [](void* each) { (*static_cast<decltype(work)*>(each))(); }, &work, &job),
            SWG_OK);
  puppet.script = failing(Call::quiesce);
  EXPECT_EQ(puppet.runtime.ask("count", "").step, Step::quiesce);
  puppet.script = during(Call::quiesce, [&](PuppetGame&) { release.count_down(); });
  EXPECT_EQ(puppet.runtime.ask("count", "").cause, "1 ended");
  puppet.script = {};
  EXPECT_FALSE(puppet.running->quiesced);
  EXPECT_EQ(services.job_wait(services.host, job), SWG_OK);
}

TEST(Extensions, OnlyTheActiveInstanceKeepsAJournalAndEachFindsItsContext) {
  int context = 0;
  for (const std::uint32_t wanted : {0U, 1U}) {
    PuppetRuntime puppet({.keeps_journal = wanted}, {{.id = "board", .context = &context}});
    puppet.script = [&](Call call, PuppetGame* game) {
      if (call != Call::stage && call != Call::frame) return SWG_OK;
      EXPECT_EQ(keeps_journal(game->services->host), call == Call::frame && wanted == 1);
      EXPECT_EQ(context_of(game->services->host, "board"), &context);
      EXPECT_EQ(context_of(game->services->host, "unknown"), nullptr);
      return SWG_OK;
    };
    ASSERT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
    void* retired = puppet.running->services->host;
    ASSERT_TRUE(puppet.swap().ok());
    EXPECT_EQ(context_of(retired, "board"), nullptr);
  }
}

// Whatever is created, released and swapped, a handle reads its own resource or is stale.
RC_GTEST_PROP(Handles, NeverAlias, (const std::vector<std::uint8_t>& moves)) {
  struct Issued {
    swg_handle handle;
    std::uint64_t content;
    bool is_good;
  };
  std::vector<Issued> issued;
  PuppetRuntime puppet;
  RC_ASSERT(puppet.start().ok());
  for (const std::uint8_t move : moves) {
    RC_ASSERT(puppet.runtime.frame().ok());
    const swg_services& services = *puppet.running->services;
    for (const Issued& each : issued) {
      std::uint64_t content = 0;
      RC_ASSERT(services.resource_read(services.host, each.handle, 0, &content, 8) ==
                (each.is_good ? SWG_OK : SWG_STALE_HANDLE));
      RC_ASSERT(!each.is_good || content == each.content);
    }
    if (move % 16 == 0) {
      RC_ASSERT(puppet.swap().ok());
      for (Issued& each : issued) each.is_good = false;
    } else if (move % 2 == 0 && !issued.empty()) {
      Issued& chosen = issued[move % issued.size()];
      RC_ASSERT((services.resource_release(services.host, chosen.handle) == SWG_OK) ==
                std::exchange(chosen.is_good, false));
    } else {
      Issued made{{}, 100 + issued.size(), true};
      RC_ASSERT(services.resource_create(services.host, made.content, 8, &made.content, 8, &made.handle) == SWG_OK);
      issued.push_back(made);
    }
  }
}

RC_GTEST_PROP(Memory, BlocksAreZeroedAlignedAndApart, (const std::vector<std::uint16_t>& sizes)) {
  PuppetRuntime puppet;
  RC_ASSERT(puppet.start().ok() && puppet.runtime.frame().ok());
  const swg_services& services = *puppet.running->services;
  std::deque<std::span<char>> blocks;
  const auto release_oldest = [&] {
    RC_ASSERT(std::ranges::count(blocks.front(), 1) == std::ssize(blocks.front()));
    services.release(services.host, blocks.front().data());
    blocks.pop_front();
  };
  for (const std::uint16_t size : sizes) {
    const std::span block(static_cast<char*>(services.allocate(services.host, size)), size);
    RC_ASSERT(reinterpret_cast<std::uintptr_t>(block.data()) % 16 == 0U);
    RC_ASSERT(std::ranges::count(block, 0) == size);
    std::ranges::fill(blocks.emplace_back(block), 1);
    if (size % 2 == 0) release_oldest();
  }
  while (!blocks.empty()) release_oldest();
  RC_ASSERT(puppet.notices().empty());
}

}  // namespace
}  // namespace swapgate::testing
