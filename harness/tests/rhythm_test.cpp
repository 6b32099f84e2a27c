// The stall of an unmodified engine, in each order in which engines reload.
#include "tools/bench/rhythm.hpp"

#include <gtest/gtest.h>

#include <set>

#include "system/text.hpp"
#include "tools/bench/frame_phase.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

// A number lets that many milliseconds pass. A "hook" enters the module where a frame does, and a "save" does not.
// Frames that wait inside the module begin with a "wake".
std::vector<Sighting> sightings_of(std::string_view story) {
  using enum Sighting::Kind;
  std::vector<Sighting> sightings;
  Sighting now{.kind = executed, .thread = 1, .stamp = 1};
  for (const std::string& word : split(story)) {
    if (const auto milliseconds = parse_number<int>(word)) {
      now.time += std::chrono::milliseconds(*milliseconds);
      continue;
    }
    if (word.ends_with("load")) ++now.stamp;
    Sighting& seen = sightings.emplace_back(now);
    if (word.ends_with("load")) seen.kind = loaded;
    if (word.ends_with("close")) seen.kind = unloaded;
    if (word.starts_with("background-")) seen.thread = 2;
    seen.is_a_call = seen.kind == executed;
    seen.is_a_return = word == "return" || word.ends_with("wake");
    if (seen.is_a_call) seen.offset = word == "frame" || word == "hook" || word == "wake" ? 1 : 2;
    if (word.starts_with("moved-")) seen.offset = 3;
  }
  return sightings;
}

Rhythm::Duration gap_in(const Rhythm& rhythm, std::string_view story) {
  const std::vector<Sighting> sightings = sightings_of(story);
  return rhythm.gap_around_reload(sightings, sightings.back().offset);
}

TEST(Rhythm, AReloadThatIsShorterThanAFrameAddsToItsWait) {
  const Rhythm rhythm = Rhythm::of(sightings_of("frame 16 frame 16 frame 17 frame"));
  EXPECT_EQ(rhythm.wait, 16ms);
  for (const char* story :
       {"frame 16 destructor close 12 load frame 16 frame",
        "frame 16 hook destructor close 6 load hook 3 hook 3 frame 16 frame",
        "frame 16 destructor close 2 load 10 frame 16 frame", "frame 23 destructor close 5 load frame 16 frame",
        "frame 16 frame destructor close 12 load 16 frame 16 frame",
        "frame 16 frame destructor close 12 load hook 16 frame 16 frame"}) {
    EXPECT_EQ(gap_in(rhythm, story), 28ms) << story;
  }
  EXPECT_EQ(gap_in(rhythm, "frame 16 destructor close 40 load frame 16 frame"), 56ms);
}

TEST(Rhythm, ASlowHookIsNoFrame) {
  const Rhythm rhythm = Rhythm::of(sightings_of("frame 16 frame 16 frame 17 frame"));
  for (const char* story :
       {"frame 16 hook 10 return close 2 load frame 16 frame", "frame 16 close 2 load hook 10 return frame 16 frame",
        "frame 16 frame hook 10 return close 2 load 16 frame 16 frame",
        "frame 16 save 10 destructor close 2 load frame 16 frame", "frame 16 close 2 load hook 10 frame 16 frame"}) {
    EXPECT_EQ(gap_in(rhythm, story), 28ms) << story;
  }
  EXPECT_EQ(gap_in(rhythm, "frame 16 hook 16 return close load hook 16 return 16 return frame 16 frame"), 64ms);
  EXPECT_EQ(gap_in(rhythm, "frame 16 save 16 save 16 close load frame 16 frame"), 48ms);
}

TEST(Rhythm, AWaitIsNoSlowHook) {
  const Rhythm inside = Rhythm::of(sightings_of("wake 16 wake 16 wake 16 wake"));
  EXPECT_EQ(gap_in(inside, "wake 16 wake 16 wake close 2 load more 16 moved-wake 16 moved-wake"), 18ms);
  const Rhythm varied = Rhythm::of(sightings_of("frame 16 input 16 return 16 frame"));
  EXPECT_EQ(gap_in(varied, "frame 16 input 16 return 16 close 2 load frame 16 return 16 frame"), 18ms);
}

TEST(Rhythm, AShorterWaitAfterTheReloadDoesNotUndoIt) {
  const Rhythm rhythm = Rhythm::of(sightings_of("frame 16 frame 16 frame"));
  EXPECT_EQ(gap_in(rhythm, "more 16 close 5 load frame 11 frame 16 frame"), 21ms);
}

TEST(Rhythm, HiccupsAreNoFrameLimit) {
  const Rhythm limited = Rhythm::of(sightings_of("frame 16 frame 16 frame 17 frame 24 frame"));
  EXPECT_TRUE(
      limited.is_like(Rhythm::of(sightings_of("frame 16 frame 4 more 12 frame 1 more 15 frame 7 more 9 frame"))));
  EXPECT_FALSE(limited.is_like(Rhythm::of(sightings_of("hook 60 return 60 return 60 return"))));
  const std::vector<Sighting> calls =
      sightings_of("frame 1 frame 8 frame 1 frame 4 frame 1 frame 1 frame 1 frame 1 frame 6 frame 1 frame");
  EXPECT_FALSE(Rhythm::of(calls).is_steady);
  EXPECT_EQ(gap_in(Rhythm::without_waits(calls), "frame 1 frame 1 close 2 load frame 1 frame 1 frame 5 frame"), 3ms);
}

TEST(Rhythm, FramesAndOtherThreadsAreNoPartOfTheStall) {
  const Rhythm rhythm = Rhythm::of(sightings_of("frame 2 more 2 more 12 frame 2 more 2 more 12 frame 2 more 2 more"));
  EXPECT_EQ(rhythm.wait, 12ms);
  EXPECT_EQ(gap_in(rhythm, "close 3 load frame 2 more 2 more 12 frame"), 15ms);
  EXPECT_EQ(gap_in(rhythm, "frame 4 more 5 background-load 7 frame 4 more 12 frame"), 0ms);
  EXPECT_EQ(gap_in(rhythm, "1 load frame 4 more 12 frame 4 more 12 close frame 4 more 12 frame"), 12ms);
}

TEST(FramePhase, AnyFewRequestsComeInEachQuarterOfTheFrame) {
  FramePhase phase;
  for (int run = 0; run < 20; ++run) {
    std::set<std::int64_t> quarters;
    for (int request = 0; request < 5; ++request) quarters.insert(phase.next(16ms) / 4ms);
    EXPECT_EQ(quarters, (std::set<std::int64_t>{0, 1, 2, 3}));
  }
}

}  // namespace
}  // namespace swapgate::harness
