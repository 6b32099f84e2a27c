// A module of ordinary C++, under a supervisor.
#include <gmock/gmock.h>
#include <malloc.h>

#include "client.hpp"
#include "support/os/file.hpp"

namespace swapgate::testing {
namespace {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

class HunterTest : public ::testing::Test {
 protected:
  // The module finds its library through $ORIGIN.
  Client& start(const char* quarry, const char* module = HUNTER) {
    fs::copy_file(module, scratch / "hunter.so");
    build_rules(HUNTER_RULES_1);
    SupervisorOptions options = Client::options_in(scratch);
    options.host_environment = {concat("HUNTER_QUARRY=", quarry),
                                concat("HUNTER_DIARY=", (scratch / "diary").native())};
    client.emplace(options);
    EXPECT_EQ(reload().cause, "");
    EXPECT_EQ(client->next_frame(), "1 on a trail");
    return *client;
  }

  void build_rules(const char* library) {
    fs::remove(scratch / "libhunter_rules.so");
    fs::copy_file(library, scratch / "libhunter_rules.so");
  }
  Outcome reload() { return client->await(client->supervisor.reload(scratch / "hunter.so")); }
  std::string diary() { return os::read_file(scratch / "diary", SIZE_MAX).value(); }

  Scratch scratch;
  std::optional<Client> client;
};

class StaleQuarryTest : public HunterTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(StaleQuarryTest, ComesBackNullAndIsNamed) {
  start(GetParam());
  EXPECT_EQ(reload().cause, "");
  EXPECT_THAT(client->log, HasSubstr("Hunter.quarry is null now"));
  EXPECT_EQ(client->next_frame(), "2 idle");
}

INSTANTIATE_TEST_SUITE_P(, StaleQuarryTest, ::testing::Values("deleted", "reused"));

TEST_F(HunterTest, APointerToALiveObjectOutsideTheStateStopsASwapButNoRecovery) {
  start("stray");
  EXPECT_EQ(reload().code, Failure::pointer_lost);
  EXPECT_EQ(client->next_frame(), "2 on a trail");
  ASSERT_TRUE(client->await(client->supervisor.checkpoint()).ok());
  client->kill_host();
  EXPECT_EQ(client->next_frame(), "3 idle");
  EXPECT_THAT(client->log, HasSubstr("Hunter.quarry is null now"));
}

TEST_F(HunterTest, FreedMemoryThatItsLibraryGetsAgainIsLive) {
  start("lent");
  EXPECT_EQ(reload().code, Failure::pointer_lost);
}

TEST_F(HunterTest, WhatTheRunningCodeCannotSaveRequiresARestart) {
  start("charmed");
  const Outcome outcome = reload();
  EXPECT_EQ(outcome.verdict, Verdict::restart_required);
  EXPECT_THAT(outcome.cause, HasSubstr("Hunter.charm"));
  EXPECT_EQ(client->next_frame(), "2 on a trail");
}

TEST_F(HunterTest, StartAndFinishAreToldWhyTheyRun) {
  start("kept");
  ASSERT_TRUE(reload().ok());
  EXPECT_EQ(client->await(client->supervisor.dry_run(scratch / "hunter.so", Step::stage)).code, Failure::dry_run_ended);
  client->kill_host();
  EXPECT_EQ(client->next_frame(), "2 on a trail");
  client->await(client->supervisor.stop());
  const std::string rehearsal = "start rehearsal\nfinish rehearsal\n";
  EXPECT_EQ(diary(), concat(rehearsal, "start first_start\n", rehearsal, "start reload\nfinish reload\n", rehearsal,
                            "start reload\nfinish refusal\nstart recovery\nfinish stop\n"));
}

TEST_F(HunterTest, ASwapLeavesTheOldStatesMemoryForTheUnloadToFree) {
  if (::mallinfo2().arena == 0) GTEST_SKIP() << "a sanitizer has replaced the allocator";
  start("hoarded");
  ASSERT_EQ(reload().cause, "");
  EXPECT_THAT(diary(), ::testing::EndsWith("finish reload\ndestroy held \nunload freed \n"));
}

TEST_F(HunterTest, AFinishThatCannotBeToldDoesNotRunInARehearsal) {
  start("kept", HUNTER_PLAIN_FINISH);
  client->await(client->supervisor.stop());
  EXPECT_EQ(diary(), "start rehearsal\nstart first_start\nfinish \n");
}

TEST_F(HunterTest, ItsOwnLibraryBelongsToItsGeneration) {
  start("kept");
  const auto first_host = client->supervisor.host_process();
  ASSERT_TRUE(reload().ok());
  EXPECT_EQ(client->supervisor.host_process(), first_host);
  build_rules(HUNTER_RULES_10);
  client->kill_host();
  EXPECT_EQ(client->next_frame(), "2 on a trail");
  EXPECT_EQ(reload().cause, "");
  EXPECT_THAT(client->log, HasSubstr("libhunter_rules.so was built again"));
  EXPECT_EQ(client->next_frame(), "12 on a trail");
}

}  // namespace
}  // namespace swapgate::testing
