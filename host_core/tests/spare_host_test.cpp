// The host that waits for the next rehearsal, and the other short cuts of a reload.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <thread>

#include "client.hpp"
#include "puppet.hpp"
#include "runtime/live_editing/asset_shelf.hpp"
#include "support/os/interception.hpp"
#include "support/text.hpp"

namespace swapgate::testing {
namespace {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

class SpareHostTest : public ::testing::Test {
 protected:
  // The host and its library are copies, so that a test can build them again.
  void SetUp() override {
    build(TEST_HOST, "host");
    build(HUNTER_RULES_1, "engine.so");
    // A library from the same tick of the clock as its host counts as changed.
    while (os::file_clock_ns() <= os::status_of(scratch / "engine.so")->changed_ns) std::this_thread::yield();
    options.host = scratch / "host";
  }

  void build(const char* original, const char* name) const {
    fs::remove(scratch / name);
    fs::copy_file(original, scratch / name);
  }

  void start() {
    client.emplace(options);
    ASSERT_EQ(reload(COUNTER_BY_1).cause, "");
    ASSERT_EQ(client->next_frame(), "score 1");
  }

  Outcome reload(const os::Path& module = COUNTER_BY_10) { return client->await(client->supervisor.reload(module)); }

  // Zombies too.
  std::vector<int> children_but_the_host() const {
    std::vector<int> children;
    for (const std::string& word : split(os::read_file("/proc/thread-self/children", SIZE_MAX).value()))
      children.push_back(parse_number<int>(word).value());
    std::erase(children, client->supervisor.host_process().value_or(0));
    return children;
  }

  int await_spare() const {
    const int spare = children_but_the_host().at(0);
    while (os::read_file(concat("/proc/", spare, "/comm"), SIZE_MAX).value() != "swapgate-spare\n")
      std::this_thread::yield();
    return spare;
  }

  // From now on only the spare can rehearse.
  void start_and_break_new_hosts() {
    start();
    await_spare();
    scratch.write("broken", "");
  }

  static constexpr const char* new_host_failed = "exit status 3";

  Scratch scratch;
  SupervisorOptions options = Client::options_in(scratch);
  std::optional<Client> client;
};

TEST_F(SpareHostTest, ServesOneRehearsal) {
  start_and_break_new_hosts();
  EXPECT_EQ(reload().cause, "");
  EXPECT_EQ(client->next_frame(), "score 11");
  EXPECT_THAT(reload().cause, HasSubstr(new_host_failed));
  fs::remove(scratch / "broken");
  EXPECT_EQ(reload().cause, "");
  EXPECT_EQ(client->next_frame(), "score 21");
}

TEST_F(SpareHostTest, IsPassedOverOnceTheHostIsBuiltAgain) {
  start_and_break_new_hosts();
  build(TEST_HOST, "host");
  EXPECT_THAT(reload().cause, HasSubstr(new_host_failed));
}

TEST_F(SpareHostTest, IsPassedOverOnceALibraryOfTheHostIsBuiltAgain) {
  start_and_break_new_hosts();
  build(HUNTER_RULES_10, "engine.so");
  EXPECT_THAT(reload().cause, HasSubstr(new_host_failed));
}

TEST_F(SpareHostTest, IsPassedOverForARestart) {
  start_and_break_new_hosts();
  EXPECT_EQ(client->await(client->supervisor.restart(COUNTER_BY_10)).step, Step::rehearse);
}

TEST_F(SpareHostTest, ItsDeathIsNoFaultOfTheCandidate) {
  start();
  ::kill(await_spare(), SIGKILL);
  EXPECT_EQ(reload().cause, "");
  EXPECT_EQ(client->next_frame(), "score 11");
}

TEST_F(SpareHostTest, OneWaitsDuringAPlayAndNoneAfterIt) {
  start();
  EXPECT_FALSE(reload(COUNTER_FAILING_LIVE).ok());
  EXPECT_EQ(children_but_the_host().size(), 1U);
  EXPECT_TRUE(client->await(client->supervisor.stop()).ok());
  EXPECT_THAT(children_but_the_host(), ::testing::IsEmpty());
  start();
  scratch.write("quit", "");
  client->await(client->supervisor.step(2));
  EXPECT_THAT(children_but_the_host(), ::testing::IsEmpty());
}

TEST_F(SpareHostTest, NoneWaitsIfTheOptionsSaySo) {
  options.keeps_spare_host = false;
  start();
  EXPECT_EQ(reload().cause, "");
  EXPECT_THAT(children_but_the_host(), ::testing::IsEmpty());
}

TEST_F(SpareHostTest, ACopyThatIsDamagedBeforeItsRehearsalIsNotRehearsed) {
  start();
  const Ticket ticket = client->supervisor.reload(COUNTER_BY_10);
  scratch.write(os::Path("store/generations/2") / os::Path(COUNTER_BY_10).filename(), "damaged");
  EXPECT_THAT(client->await(ticket).cause, HasSubstr("has changed since it was published"));
}

// The host is asked for the checkpoint before the copy is written.
TEST_F(SpareHostTest, TheCheckpointOfAFailedReloadAnswersNoLaterOne) {
  start();
  os::set_interceptor([](const char* call) { return std::string_view(call) == "write" ? ENOSPC : 0; });
  const Ticket failed = client->supervisor.reload(COUNTER_BY_10);
  os::set_interceptor(nullptr);
  const Ticket step = client->supervisor.step(1);
  const Ticket next = client->supervisor.dry_run(COUNTER_BY_10, Step::rehearse);
  EXPECT_EQ(client->await(failed).step, Step::verify);
  EXPECT_EQ(client->await(next).code, Failure::dry_run_ended);
  EXPECT_TRUE(client->await(step).ok());
  EXPECT_EQ(reload().cause, "");
  EXPECT_EQ(client->next_frame(), "score 12");
}

TEST_F(SpareHostTest, OnlyADeathAfterTheRequestIsTheOutcomeOfAReload) {
  start();
  const auto kill_and_await_host = [&] {
    client->kill_host();
    siginfo_t how{};
    ::waitid(P_PID, static_cast<id_t>(client->supervisor.host_process().value()), &how, WEXITED | WNOWAIT);
  };
  kill_and_await_host();
  EXPECT_EQ(reload().cause, "");
  const Ticket ticket = client->supervisor.reload(COUNTER_BY_1);
  kill_and_await_host();
  EXPECT_EQ(client->await(ticket).verdict, Verdict::host_failed);
}

TEST_F(SpareHostTest, AFloodOfFramesPushesNoSwapOutOfTheTimeline) {
  options.keeps_timeline = true;
  start();
  ASSERT_EQ(reload().cause, "");
  ASSERT_TRUE(client->await(client->supervisor.step(1500)).ok());
  const std::vector<Span> spans = client->supervisor.take_timings().frames;
  EXPECT_EQ(std::ranges::count(spans, Step::retire, &Span::step), 1);
  client->next_frame();
  EXPECT_EQ(std::ranges::count(client->supervisor.take_timings().frames, Step::frame, &Span::step), 1);
}

TEST(Rehearsal, SeesAnImageThatWasCookedWhileItsProcessWaited) {
  const Scratch folder;
  const auto cook = [&](std::uint32_t width) {
    const CookedAsset header{.width = width, .height = 1};
    folder.write("sky", std::string(reinterpret_cast<const char*>(&header), sizeof header) +
                            std::string(std::size_t{4} * width, '\0'));
  };
  cook(1);
  AssetShelf shelf(folder.path());
  const Extension images = shelf.extension();
  PuppetRuntime puppet({}, {images});
  cook(2);
  swg_image sky{};
  puppet.script = during(Call::stage, [&](PuppetGame& game) {
    static_cast<const swg_images*>(images.table)->acquire(game.services->host, "sky", &sky);
  });
  EXPECT_TRUE(puppet.start(Origin::rehearsal).ok());
  EXPECT_EQ(sky.width, 2U);
}

}  // namespace
}  // namespace swapgate::testing
