#include <elf.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "../supervisor/build_log.hpp"
#include "../supervisor/watchdog.hpp"
#include "client.hpp"
#include "store/store.hpp"
#include "support/os/census.hpp"
#include "support/os/interception.hpp"
#include "swapgate/host.hpp"

namespace swapgate::testing {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

class StoreTest : public ::testing::Test {
 protected:
  Failure problem_publishing(const os::Path& file) const {
    const auto generation = store.publish(file, host);
    return generation ? Failure::none : generation.error().code;
  }

  Scratch scratch;
  Store store = Store::open(scratch / "store").value();
  ImageFacts host = os::read_file(TEST_HOST, SIZE_MAX).and_then(read_image).value();
  std::string module = os::read_file(COUNTER_STRIPPED, SIZE_MAX).value();
};

TEST_F(StoreTest, NeverTouchesFilesThatItDidNotMake) {
  scratch.write("documents/thesis.txt", "mine");
  EXPECT_EQ(Store::open(scratch / "documents").error().code, Failure::invalid_request);
  for (const char* name : {"generations/notes", "generations/007", "incoming/notes", "leases/notes"}) {
    const os::Path file = scratch.write(os::Path("store") / name, "mine");
    ASSERT_TRUE(store.collect());
    EXPECT_TRUE(fs::exists(file)) << name;
  }
}

TEST_F(StoreTest, AnIdIsNeverUsedAgainAndALeaseKeepsItsGeneration) {
  GenerationRef first = store.publish(COUNTER_BY_1, host).value();
  const os::Path file = first->path;
  std::optional<Lease> lease(store.lease(1).value());
  first.reset();
  ASSERT_TRUE(store.collect());
  EXPECT_TRUE(fs::exists(file));
  lease.reset();
  ASSERT_TRUE(store.collect());
  EXPECT_FALSE(fs::exists(file));
  EXPECT_FALSE(store.lease(1));
  EXPECT_EQ(Store::open(scratch / "store").value().publish(COUNTER_BY_1, host).value()->id, 2U);
  fs::remove(scratch / "store/last-id/2");
  EXPECT_EQ(problem_publishing(COUNTER_BY_1), Failure::damaged);
}

TEST_F(StoreTest, RefusesWhatIsNoFileOrTooLarge) {
  EXPECT_EQ(problem_publishing(scratch / "missing.so"), Failure::not_found);
  EXPECT_EQ(problem_publishing(scratch.path()), Failure::not_a_library);
  fs::resize_file(scratch.write("huge.so", ""), Store::file_limit_bytes + 1);
  EXPECT_EQ(problem_publishing(scratch / "huge.so"), Failure::over_limit);
}

TEST_F(StoreTest, NoticesAnArtifactOrACopyThatChangesMeanwhile) {
  static std::function<void(std::string_view)> meddle;
  os::set_interceptor([](const char* call) { return meddle(call), 0; });
  const os::Path artifact = scratch.write("game.so", module);
  meddle = [&](std::string_view call) {
    if (call == "read") fs::last_write_time(artifact, fs::last_write_time(artifact) + 1s);
  };
  EXPECT_EQ(problem_publishing(artifact), Failure::file_changing);
  // Of the same size, and as good a module.
  const auto damage = [&](const char* copy, const char* original) {
    meddle = [this, copy, original](std::string_view call) {
      if (call != "stat" || !fs::exists(scratch / copy)) return;
      std::ostringstream bytes;
      bytes << std::ifstream(scratch / original).rdbuf();
      scratch.write(copy, bytes.str().replace(EI_PAD, 1, "x"));
    };
  };
  damage("store/incoming/2/game.so", "game.so");
  EXPECT_EQ(Store::verify(*store.publish(artifact, host).value()).error().code, Failure::damaged);
  scratch.write("counter.debug", "the symbols of the game");
  damage("store/incoming/3/counter.debug", "counter.debug");
  EXPECT_EQ(problem_publishing(artifact), Failure::damaged);
  os::set_interceptor(nullptr);
}

TEST_F(StoreTest, AModulesOwnLibraryIsPublishedWholeOrNotAtAllAndStaysSo) {
  fs::copy_file(HUNTER, scratch / "hunter.so");
  fs::copy_file(HUNTER_RULES_1, scratch / "libhunter_rules.so");
  static int calls_until_failure = 0;
  GenerationRef generation;
  for (int nth = 1; calls_until_failure <= 0; ++nth) {
    calls_until_failure = nth;
    // A folder that cannot be looked into is passed over, as the loader does.
    os::set_interceptor(
        [](const char* call) { return std::string_view(call) != "access" && --calls_until_failure == 0 ? EIO : 0; });
    generation = store.publish(scratch / "hunter.so", host).value_or(nullptr);
    os::set_interceptor(nullptr);
    if (generation == nullptr) continue;
    EXPECT_TRUE(generation->libraries.contains("libhunter_rules.so")) << "with a failure of call " << nth;
    EXPECT_TRUE(Store::verify(*generation));
  }
  calls_until_failure = 0;
  ASSERT_NE(generation, nullptr);
  const os::Path library = generation->path.parent_path() / "libhunter_rules.so";
  fs::remove(library);
  fs::copy_file(HUNTER_RULES_10, library);
  EXPECT_EQ(Store::verify(*generation).error().code, Failure::damaged);
}

TEST_F(StoreTest, CopiesSymbolsFromWhereADebuggerLooks) {
  const os::Path artifact = scratch.write("game.so", module);
  const auto files_published = [&](const os::Path& file) {
    return os::list_folder(store.publish(file, host).value()->path.parent_path()).value().size();
  };
  EXPECT_EQ(files_published(artifact), 2U);
  scratch.write(".debug/counter.debug", "symbols");
  EXPECT_EQ(files_published(artifact), 3U);
  EXPECT_EQ(files_published(scratch.write("counter.debug", module)), 2U);
  module.replace(module.find("counter.debug"), 13, "../game.debug");
  scratch.write("game.debug", "outside");
  EXPECT_EQ(files_published(scratch.write("inner/game.so", module)), 2U);
}

TEST_F(StoreTest, NoTruncationOfAModulePasses) {
  ASSERT_TRUE(read_image(module));
  for (std::size_t size = 0; size < module.size(); size += size < 128 ? 1 : 61) {
    EXPECT_FALSE(read_image(module.substr(0, size))) << size;
  }
}

class SupervisorTest : public ::testing::Test {
 protected:
  Scratch scratch;
  SupervisorOptions options = Client::options_in(scratch);
};

TEST_F(SupervisorTest, SwapsACppModuleOnEitherThread) {
  for (const bool on_frame_thread : {false, true}) {
    if (on_frame_thread) options.host_arguments = {"--load-on-frame-thread"};
    Client client(options);
    EXPECT_EQ(client.await(client.supervisor.step(1)).verdict, Verdict::refused);
    ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
    EXPECT_EQ(client.next_frame(), "score 1");
    ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_10)).ok());
    EXPECT_EQ(client.next_frame(), "score 11");
    EXPECT_EQ(client.await(client.supervisor.reload(COUNTER_FAILING_LIVE)).code, Failure::module_failed);
    EXPECT_EQ(client.next_frame(), "score 21");
    EXPECT_TRUE(client.await(client.supervisor.stop()).ok());
    EXPECT_FALSE(client.supervisor.host_process());
  }
}

TEST_F(SupervisorTest, EveryTicketIsAnsweredWhenAStopOvertakesIt) {
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  std::vector<Ticket> steps(200);
  for (Ticket& ticket : steps) ticket = client.supervisor.step(1'000'000'000);
  const Ticket reload = client.supervisor.reload(COUNTER_BY_10);
  const Ticket stop = client.supervisor.stop();
  EXPECT_EQ(client.await(client.supervisor.reload(COUNTER_BY_10)).verdict, Verdict::busy);
  EXPECT_TRUE(client.await(stop).ok());
  EXPECT_EQ(client.await(reload).verdict, Verdict::cancelled);
  for (const Ticket ticket : steps) EXPECT_EQ(client.await(ticket).verdict, Verdict::cancelled);
}

TEST_F(SupervisorTest, AReloadThatMeetsARecoveryWaitsForIt) {
  options.settings.checkpoint_interval_frames = 1;
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  EXPECT_EQ(client.next_frame(), "score 1");
  const auto old_host = client.supervisor.host_process();
  client.kill_host();
  while (client.supervisor.host_process() == old_host) client.supervisor.wait(0ms);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_10)).ok());
  EXPECT_EQ(client.next_frame(), "score 11");
}

TEST_F(SupervisorTest, AQuitOrATerminationBlamesNoGeneration) {
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_10)).ok());
  const auto old_host = client.supervisor.host_process();
  client.kill_host(SIGTERM);
  while (client.supervisor.host_process() == old_host) client.supervisor.wait(1ms);
  EXPECT_EQ(client.next_frame(), "score 10");
  scratch.write("quit", "");
  EXPECT_EQ(client.await(client.supervisor.step(2)).verdict, Verdict::cancelled);
  EXPECT_FALSE(client.supervisor.host_process());
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_10)).ok());
  EXPECT_EQ(client.next_frame(), "score 10");
}

TEST_F(SupervisorTest, ARequestToAHostThatIsStillQuittingIsNoCrash) {
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  ASSERT_EQ(::mkfifo((scratch / "linger").c_str(), 0600), 0);
  scratch.write("quit", "");
  client.supervisor.step(1);
  std::ofstream holds_the_exit(scratch / "linger");
  const Ticket too_late = client.supervisor.step(1);
  holds_the_exit.close();
  EXPECT_EQ(client.await(too_late).verdict, Verdict::cancelled);
  EXPECT_FALSE(client.supervisor.host_process());
}

TEST_F(SupervisorTest, ARestartOutlastsTheOldHostAndAPauseEndsSteps) {
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  const Ticket steps = client.supervisor.step(UINT64_MAX);
  EXPECT_TRUE(client.await(client.supervisor.pause()).ok());
  EXPECT_EQ(client.await(steps).verdict, Verdict::cancelled);
  const Ticket restart = client.supervisor.restart(COUNTER_BY_10);
  client.kill_host();
  EXPECT_TRUE(client.await(restart).ok());
  EXPECT_EQ(client.next_frame(), "score 10");
}

TEST_F(SupervisorTest, AHostThatIsBuiltAgainTakesOverTheState) {
  const auto with_another_sdk = [&](const char* file, const char* name) {
    std::string bytes = os::read_file(file, SIZE_MAX).value();
    bytes[bytes.find("tests", bytes.find(std::string_view(SWG_NOTE_OWNER "\0\1", 5)))] = 'b';
    fs::permissions(scratch.write(name, bytes), fs::perms::owner_all);
    return scratch / name;
  };
  fs::copy_file(TEST_HOST, options.host = scratch / "host");
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  with_another_sdk(TEST_HOST, "host");
  const os::Path module = with_another_sdk(COUNTER_BY_10, "module.so");
  EXPECT_EQ(client.next_frame(), "score 1");
  const auto old_host = client.supervisor.host_process();
  EXPECT_EQ(client.await(client.supervisor.dry_run(module, Step::stage)).code, Failure::host_rebuilt);
  const Ticket reload = client.supervisor.reload(module);
  client.supervisor.wait({});
  EXPECT_EQ(client.next_frame(), "score 11");  // It waits for the new host.
  EXPECT_TRUE(client.await(reload).ok());
  EXPECT_NE(client.supervisor.host_process(), old_host);
  client.kill_host();
  EXPECT_EQ(client.next_frame(), "score 11");
  EXPECT_TRUE(client.await(client.supervisor.restart(module)).ok());
  EXPECT_EQ(client.next_frame(), "score 10");
}

TEST_F(SupervisorTest, TheGamePlaysOnWhileNobodyReadsItsLog) {
  Client client(options);
  ASSERT_TRUE(client.await(client.supervisor.reload(COUNTER_BY_1)).ok());
  ASSERT_EQ(::mkfifo((scratch / "tick").c_str(), 0600), 0);
  const Ticket steps = client.supervisor.step(UINT64_MAX);
  std::ifstream ticks(scratch / "tick");
  ticks.ignore(5000);  // Far more frames than the channel holds lines.
  EXPECT_TRUE(ticks.good());
  client.supervisor.pause();
  client.await(steps);
  client.next_frame();
  EXPECT_THAT(client.log, HasSubstr("lines were dropped]"));
}

TEST(Host, WithNoSupervisorLeavesTheEnginesFilesOpen) {
  std::array<std::ifstream, 8> files;
  for (std::ifstream& file : files) file.open(TEST_HOST);
  const std::set<int> before = os::open_descriptors().value();
  EXPECT_EQ(Host::connect({}).error().code, Failure::invalid_request);
  EXPECT_EQ(os::open_descriptors().value(), before);
}

TEST_F(SupervisorTest, SaysWhatIsWrongWithItsSetUp) {
  Client client(options);
  EXPECT_EQ(client.await(client.supervisor.build()).code, Failure::invalid_request);
  options.host = ENTRYLESS_MODULE;
  EXPECT_EQ(Supervisor::create(options).error().code, Failure::wrong_identity);
  options.host = scratch / "missing";
  EXPECT_EQ(Supervisor::create(options).error().code, Failure::not_found);
}

TEST(Watchdog, TellsAHangFromProgressIdlenessAndItsOwnDelay) {
  const Blackboard blackboard = Blackboard::create({}, 4096).value();
  Blackboard::Page& page = blackboard.page();
  Watchdog watchdog(500ms);
  Watchdog::Clock::time_point now;
  const auto look_for_a_second = [&](bool owes_progress, bool frames_run) {
    std::optional<std::size_t> stuck;
    for (int look = 0; look < 20; ++look) {
      if (frames_run) ++page.heartbeats[Blackboard::frame_heartbeat].beats;
      stuck = watchdog.look(page, owes_progress, now += 50ms);
    }
    return stuck;
  };
  EXPECT_EQ(look_for_a_second(false, false), std::nullopt);
  EXPECT_EQ(look_for_a_second(true, true), std::nullopt);
  EXPECT_EQ(watchdog.look(page, true, now += 1h), std::nullopt);
  EXPECT_EQ(look_for_a_second(true, false), Blackboard::frame_heartbeat);
  const Activity loading(page.heartbeats[Blackboard::loader_heartbeat], Step::load, 1);
  EXPECT_EQ(look_for_a_second(true, true), Blackboard::loader_heartbeat);
}

TEST(BuildLog, KeepsAnErrorFromTheMiddleOfAFlood) {
  BuildLog log;
  for (int line = 0; line < 100'000; ++line) log.append(line == 50'000 ? "game.c:1: error: this one\n" : "a warning\n");
  log.append(std::string(1'000'000, 'x'));
  EXPECT_THAT(log.text(), HasSubstr("error: this one"));
  EXPECT_THAT(log.text(), HasSubstr("lines left out"));
  EXPECT_LT(log.text().size(), 32'000U);
}

}  // namespace
}  // namespace swapgate::testing
