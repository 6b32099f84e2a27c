// A baseline excuses what it has recorded, and nothing worse.
#include "broken_subject.hpp"

namespace swapgate::harness {
namespace {

class Baselines : public BrokenSubject {
 protected:
  int record(const std::string& habit, const std::string& filters) {
    return judge(habit, filters, {"--baseline", "known.toml", "--update-baseline"});
  }
  int gate(const std::string& habit, const std::string& filters) {
    return judge(habit, filters, {"--baseline", "known.toml"});
  }
  [[nodiscard]] std::string stored() const { return read_bytes(scratch / "known.toml"); }
};

TEST_F(Baselines, AnotherCauseSymptomOrALargerAmountBlocks) {
  ASSERT_EQ(record("leaves-a-copy", "swap/code-change"), 0);
  EXPECT_THAT(stored(), HasSubstr(R"("swap/code-change" = ["no-residue: files-left, after stop x1"])"));
  EXPECT_EQ(gate("leaves-a-copy", "swap/code-change"), 0);
  EXPECT_EQ(gate("leaks-descriptors", "swap/code-change"), 1);
  EXPECT_THAT(output, ::testing::Not(HasSubstr("is fixed")));
  EXPECT_EQ(gate("leaks-temporary-files", "swap/code-change"), 1);
  EXPECT_THAT(output, HasSubstr("the baseline allows x1, and this is x"));
  ASSERT_EQ(record("spins", "file/truncated-at-half"), 0);
  EXPECT_EQ(gate("aborts", "file/truncated-at-half"), 1);
}

TEST_F(Baselines, ARateOfMemoryMayVaryButNotMoreThanDouble) {
  const std::string filter = "swap/hundred-in-a-row";
  ASSERT_EQ(record("leaks-heap", filter), 0);
  const std::string first = stored();
  EXPECT_EQ(gate("leaks-a-little-more-heap", filter), 0) << output;
  ASSERT_EQ(record("leaks-a-little-more-heap", filter), 0);
  EXPECT_EQ(stored(), first);
  EXPECT_EQ(gate("leaks-much-more-heap", filter), 1) << output;
  EXPECT_THAT(output, HasSubstr("the baseline allows x"));
}

TEST_F(Baselines, ALeakOfHeapIsOneEntryAndHidesNoOtherLeakOfMemory) {
  const std::string filter = "swap/hundred-in-a-row";
  ASSERT_EQ(record("leaks-heap", filter), 0);
  EXPECT_THAT(stored(), AllOf(HasSubstr("bytes of heap"), ::testing::Not(HasSubstr("kib of"))));
  EXPECT_EQ(gate("leaks-heap-and-memory", filter), 1) << output;
  ASSERT_EQ(record("leaks-heap-and-memory", filter), 0);
  EXPECT_THAT(stored(), AllOf(HasSubstr("bytes of heap"), HasSubstr("kib of memory")));
}

TEST_F(Baselines, ARuleAloneStillExcusesAnyWayOfBreakingIt) {
  scratch.write("known.toml", "format = 1\n[known]\n'swap/code-change' = ['no-residue']");
  EXPECT_EQ(gate("leaks-descriptors", "swap/code-change"), 0);
  EXPECT_EQ(gate("aborts", "swap/code-change"), 1);
}

TEST_F(Baselines, APassThatTurnsIntoASkipBlocks) {
  const std::string filters = "swap/code-change crash/error-live-restore";
  ASSERT_EQ(record("none", filters), 0);
  describe_subject("");
  EXPECT_EQ(gate("none", filters), 3);
  EXPECT_THAT(output, HasSubstr("the baseline says that it passed"));
  ASSERT_EQ(record("none", filters), 0);
  EXPECT_EQ(gate("none", filters), 0);
}

TEST_F(Baselines, AnUpdateKeepsCommentsLineEndsAndMode) {
  const Path file = scratch.write("known.toml",
                                  "\xEF\xBB\xBF# Ours.\r\nformat = 1\r\n\r\n[known] # All of it.\r\n# A group.\r\n"
                                  "'swap/code-change' = [ # Beside.\r\n  # Inside.\r\n  'no-residue',\r\n]\r\n"
                                  "'x/#' = ['survives']\r\n# The end.\r\n");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write);
  ASSERT_EQ(record("leaves-a-copy", "swap/code-change"), 0);
  EXPECT_EQ(stored(),
            "# Ours.\r\nformat = 1\r\n\r\n[known]  # All of it.\r\n# A group.\r\n# Inside.\r\n"
            "\"swap/code-change\" = [\"no-residue: files-left, after stop x1\"]  # Beside.\r\n"
            "\"x/#\" = [\"survives\"]\r\n# The end.\r\n");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write);
}

TEST_F(Baselines, ShardsThatUpdateAtOnceLoseNothing) {
  describe_subject();
  environment = {"HABIT=leaves-a-copy"};
  std::vector<os::Child> shards;
  for (const char* part : {"1", "2", "3"}) {
    shards.push_back(
        must(os::Child::spawn(command({"run", "--subject", ".", "--filter", "file/*", "--shard", concat(part, "/3"),
                                       "--out", part, "--baseline", "known.toml", "--update-baseline"}))));
  }
  for (os::Child& shard : shards) EXPECT_TRUE(shard.wait().succeeded());
  EXPECT_EQ(gate("leaves-a-copy", "file/*"), 0) << output;
}

TEST_F(Baselines, OneOfExploreHoldsForOtherHistoriesToo) {
  describe_subject("promises = ['no-residue']");
  const auto explore = [&](const char* habit, const char* seed, const char* option) {
    environment = {concat("HABIT=", habit)};
    return run({"explore", "--subject", ".", "--seed", seed, "--runs", "6", "--baseline", "known.toml", option});
  };
  ASSERT_EQ(explore("leaves-a-copy", "1", "--update-baseline"), 0) << output;
  EXPECT_EQ(explore("leaves-a-copy", "100", "--keep"), 0) << output;
  EXPECT_EQ(explore("leaks-descriptors", "100", "--keep"), 1) << output;
}

}  // namespace
}  // namespace swapgate::harness
