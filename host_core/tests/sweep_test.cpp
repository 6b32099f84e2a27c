// For every N, fail the Nth allocation or OS call of an operation, or die there. It must end fully applied or fully
// undone.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.hpp"
#include "injector.hpp"
#include "puppet.hpp"
#include "store/store.hpp"

namespace swapgate::testing {
namespace {

namespace fs = std::filesystem;

// Runs `trial(n)` for n from 1 until the failure no longer strikes.
void sweep(int at_least, const std::function<bool(int)>& trial) {
  int nth = 1;
  for (; !::testing::Test::HasFailure(); ++nth) {
    SCOPED_TRACE(concat("at point ", nth));
    if (!trial(nth)) break;
  }
  EXPECT_GT(nth, at_least) << "the sweep saw too few points to be real";
}

std::string name_of(const ::testing::TestParamInfo<Manner>& info) {
  return std::array{"Once", "FromThenOn", "Kill"}.at(static_cast<std::size_t>(info.param));
}

SupervisorOptions checkpointing_every_frame(const Scratch& scratch) {
  SupervisorOptions options = Client::options_in(scratch);
  options.settings.checkpoint_interval_frames = 1;
  return options;
}

class InProcessSweep : public ::testing::TestWithParam<Manner> {
 protected:
  // The game has run one frame. Returns whether the failure struck.
  static bool try_swap(PuppetRuntime& puppet, int nth, bool can_succeed) {
    EXPECT_TRUE(puppet.start().ok() && puppet.runtime.frame().ok());
    const swg_handle handle = puppet.running->resource;
    puppet.version = 2;
    puppet.script = [=](Call call, PuppetGame*) {
      return call == Call::validate && !can_succeed ? SWG_FAILED : SWG_OK;
    };
    ModuleFile file = puppet.next_file();
    file.may_start_threads = file.may_create_thread_keys = true;
    arm(GetParam(), nth);
    const Outcome outcome = puppet.swap(file);
    const bool struck = disarm();
    puppet.script = {};
    EXPECT_TRUE(struck ? can_succeed || !outcome.ok() : outcome.ok() == can_succeed) << outcome.cause;
    EXPECT_TRUE(outcome.ok() || !outcome.cause.empty());
    expect_frame(puppet, outcome.ok() ? 2 : 1, 2);
    EXPECT_EQ(puppet.running->resource.instance == handle.instance, !outcome.ok());
    EXPECT_TRUE(puppet.swap().ok());
    expect_frame(puppet, 3, 3);
    return struck;
  }

  static void expect_frame(PuppetRuntime& puppet, GenerationId generation, std::int64_t count) {
    ASSERT_TRUE(puppet.runtime.frame().ok());
    EXPECT_EQ(puppet.running->generation, generation);
    EXPECT_EQ(puppet.running->count, count);
    EXPECT_EQ(puppet.instances_alive, 1);
    EXPECT_FALSE(puppet.resource_went_wrong);
  }
};

TEST_P(InProcessSweep, Swap) {
  sweep(50, [](int nth) {
    PuppetRuntime puppet;
    return try_swap(puppet, nth, true);
  });
}

TEST_P(InProcessSweep, Rollback) {
  sweep(50, [](int nth) {
    PuppetRuntime puppet;
    return try_swap(puppet, nth, false);
  });
}

TEST_P(InProcessSweep, Recovery) {
  Snapshot state;
  {
    PuppetRuntime earlier;
    ASSERT_TRUE(earlier.start().ok() && earlier.runtime.frame().ok() && earlier.runtime.checkpoint().ok());
    state = earlier.newest_checkpoint();
  }
  sweep(30, [&](int nth) {
    PuppetRuntime puppet;
    const ModuleFile file = puppet.next_file();
    arm(GetParam(), nth);
    const bool started = puppet.start(file, Origin::recovery, state.bytes).ok();
    const bool struck = disarm();
    EXPECT_EQ(puppet.instances_alive, started ? 1 : 0);
    EXPECT_TRUE(started || puppet.start(Origin::recovery, state.bytes).ok());
    expect_frame(puppet, started ? 1 : 2, 2);
    return struck;
  });
}

// The supervisor's own OS calls. It promises nothing after running out of memory.
TEST_P(InProcessSweep, SupervisorReloadAndRecovery) {
  sweep(100, [](int nth) {
    const Scratch scratch;
    Client client(checkpointing_every_frame(scratch));
    EXPECT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
    EXPECT_EQ(client.next_frame(), "score 1");
    arm(GetParam(), nth, nullptr, Points::os_calls);
    const Outcome outcome = client.await(client.supervisor.reload(COUNTER_BY_10));
    client.kill_host();
    client.await(client.supervisor.step(0));
    const bool struck = disarm();
    std::string frame = client.next_frame();
    const bool was_halted = frame.empty();
    if (was_halted) {
      EXPECT_TRUE(client.await(client.supervisor.reload(outcome.ok() ? COUNTER_BY_10 : COUNTER_BY_1)).ok());
      frame = client.next_frame();
    }
    const bool is_new = client.supervisor.active_generation() > 1 && outcome.verdict != Verdict::refused;
    EXPECT_EQ(frame, outcome.ok() || (is_new && !was_halted) ? "score 11" : "score 2") << outcome.cause;
    EXPECT_TRUE(client.await(client.supervisor.stop()).ok());
    EXPECT_TRUE(fs::is_empty(scratch / "store/generations") && fs::is_empty(scratch / "store/incoming"));
    return struck;
  });
}

INSTANTIATE_TEST_SUITE_P(, InProcessSweep, ::testing::Values(Manner::once, Manner::from_then_on), name_of);

class ProcessSweep : public ::testing::TestWithParam<Manner> {
 protected:
  static std::string order(int nth) { return concat(static_cast<int>(GetParam()), " ", nth); }

  // The live host is armed after its first frame.
  static bool try_reload(int nth, const char* module, bool can_succeed) {
    const Scratch scratch;
    Client client(Client::options_in(scratch));
    EXPECT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
    scratch.write("after-frame", order(nth));
    EXPECT_EQ(client.next_frame(), "score 1");
    const Outcome outcome = client.await(client.supervisor.reload(module));
    // The host may have died, and been recovered, before the reload began.
    const std::size_t recoveries_before_answer = client.recoveries.size();
    const std::string frame = client.next_frame();
    // Not by the active generation: a host may run its frame while another of its threads is ending it.
    const bool stayed_swapped = outcome.ok() && client.recoveries.size() == recoveries_before_answer;
    const bool is_new = stayed_swapped || (!client.recoveries.empty() && client.recoveries.back().generation == 2);
    const std::uint64_t kept = client.recoveries.empty() ? 1 : client.recoveries.back().frame;
    EXPECT_EQ(frame, concat("score ", kept + (is_new ? 10 : 1)));
    EXPECT_TRUE(can_succeed || !is_new);

    return fs::exists(scratch / "struck");
  }
};

TEST_P(ProcessSweep, LiveHostSwap) {
  sweep(50, [](int nth) { return try_reload(nth, COUNTER_BY_10, true); });
}

TEST_P(ProcessSweep, LiveHostRollback) {
  sweep(50, [](int nth) { return try_reload(nth, COUNTER_FAILING_LIVE, false); });
}

TEST_P(ProcessSweep, RecoveringHost) {
  sweep(50, [](int nth) {
    const Scratch scratch;
    SupervisorOptions options = checkpointing_every_frame(scratch);
    options.keeps_spare_host = false;  // It might take the order.
    Client client(options);
    EXPECT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
    EXPECT_EQ(client.next_frame(), "score 1");
    scratch.write("at-start", order(nth));
    client.kill_host();
    EXPECT_EQ(client.next_frame(), "score 2");
    return fs::exists(scratch / "struck");
  });
}

// In a child, so that it can be killed.
TEST_P(ProcessSweep, PublishAndCollect) {
  const ImageFacts host = os::read_file(TEST_HOST, SIZE_MAX).and_then(read_image).value();
  const std::string module = os::read_file(COUNTER_STRIPPED, SIZE_MAX).value();
  sweep(100, [&](int nth) {
    const Scratch scratch;
    const std::string struck = scratch / "struck";
    const os::Path root = scratch / "store";
    const os::Path artifact = COUNTER_STRIPPED;
    const pid_t child = ::fork();
    if (child == 0) {
      arm(GetParam(), nth, struck.c_str());
      try {
        const auto done = Store::open(root).and_then([&](const Store& store) {
          return store.publish(artifact, host)
              .and_then([&](const GenerationRef& generation) {
                return Store::verify(*generation)
                    .and_then([&] { return store.lease(1).map([](const Lease&) {}); })
                    .and_then([&] { return store.collect(); });
              })
              .and_then([&] { return store.collect(); });
        });
        ::_exit(done ? 0 : 1);
      } catch (const std::bad_alloc&) {
        ::_exit(1);
      }
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    EXPECT_TRUE(WIFEXITED(status) || WTERMSIG(status) == SIGKILL) << status;
    EXPECT_TRUE(status == 0 || fs::exists(struck));
    const bool is_published = fs::exists(root / "generations/1");
    if (is_published) {
      EXPECT_EQ(os::read_file(root / "generations/1" / artifact.filename(), SIZE_MAX).value_or(""), module);
      EXPECT_EQ(os::list_folder(root / "generations/1").value().size(), 3U);
    }
    const Store store = Store::open(root).value();
    EXPECT_GT(store.publish(artifact, host).value()->id, is_published ? 1U : 0U);
    EXPECT_TRUE(store.collect());
    for (const char* folder : {"generations", "incoming", "leases"}) EXPECT_TRUE(fs::is_empty(root / folder)) << folder;
    return fs::exists(struck);
  });
}

INSTANTIATE_TEST_SUITE_P(, ProcessSweep, ::testing::Values(Manner::once, Manner::from_then_on, Manner::kill), name_of);

// From the end of validate to the start of the old instance's destroy, with a held job and callback to hand over.
TEST(Commit, AllocatesNothingAndCallsNoOs) {
  PuppetRuntime puppet;
  ASSERT_TRUE(puppet.start().ok());
  long before = 0;
  long after = -1;
  puppet.script = [&](Call call, PuppetGame* game) {
    if (call == Call::validate) {
      swg_handle handle;
      EXPECT_EQ(game->services->job_start(game->services->host, [](void*) {}, nullptr, nullptr), SWG_OK);
      EXPECT_EQ(game->services->callback_register(game->services->host, [](void*) {}, nullptr, 1, &handle), SWG_OK);
      before = points_passed();
    }
    if (call == Call::destroy) after = points_passed();
    return SWG_OK;
  };
  ASSERT_TRUE(puppet.swap().ok());
  EXPECT_GT(before, 0);
  EXPECT_EQ(after, before);
}

TEST(Frame, AllocatesNothingAndCallsNoOs) {
  PuppetRuntime puppet;
  ASSERT_TRUE(puppet.start().ok());
  const long before = points_passed();
  for (int frame = 0; frame < 100; ++frame) puppet.runtime.frame();
  EXPECT_EQ(points_passed(), before);
  EXPECT_EQ(puppet.running->count, 100);
}

}  // namespace
}  // namespace swapgate::testing
