// The stall of an unmodified engine, in each order in which engines reload.
#include "tools/bench/rhythm.hpp"

#include <gtest/gtest.h>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using namespace std::chrono_literals;

// A number lets that many milliseconds pass. A hook enters the module where a frame does.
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
    seen.offset = word == "frame" || word == "hook" ? 1 : 2;
  }
  return sightings;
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
    EXPECT_EQ(rhythm.gap_around_reload(sightings_of(story)), 28ms) << story;
  }
  EXPECT_EQ(rhythm.gap_around_reload(sightings_of("frame 16 destructor close 40 load frame 16 frame")), 56ms);
}

TEST(Rhythm, FramesAndOtherThreadsAreNoPartOfTheStall) {
  const Rhythm rhythm = Rhythm::of(sightings_of("frame 2 more 2 more 12 frame 2 more 2 more 12 frame 2 more 2 more"));
  EXPECT_EQ(rhythm.wait, 12ms);
  EXPECT_EQ(rhythm.gap_around_reload(sightings_of("close 3 load frame 2 more 2 more 12 frame")), 15ms);
  EXPECT_EQ(rhythm.gap_around_reload(sightings_of("frame 4 more 5 background-load 7 frame 4 more 12 frame")), 0ms);
  EXPECT_EQ(
      rhythm.gap_around_reload(sightings_of("1 load frame 4 more 12 frame 4 more 12 close frame 4 more 12 frame")),
      12ms);
}

}  // namespace
}  // namespace swapgate::harness
