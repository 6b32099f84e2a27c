// Edits that need a declaration or the debug info. Types of one name in two namespaces are two versions of one type.
#include <gmock/gmock.h>

#include <chrono>
#include <variant>

#include "crossing.hpp"

namespace swapgate::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr CrossingOptions with_debug_info{DebugInfo::present};

namespace before {

struct Koi {
  int spots = 0;
};
struct Game {
  int hitpoints = 0;
  int cents = 0;
  int rust = 0;
  std::variant<int, Koi> pet;
};

struct Bag {
  std::string items;
};

enum class Far { near, far = 70'000 };
enum Flags { hot = 1, wet = 2 };

class Range {
 public:
  Range() = default;
  Range(int least, int most) : low(least), high(most) {}
  [[nodiscard]] int width() const { return high - low; }

 private:
  int low = 0, high = 0;
};

struct Packed {
  std::string name;
  unsigned level : 5;
  int debt : 12;
};

}  // namespace before

namespace after {

struct Carp {
  int spots = 0;
  SWG_CHANGES(was_named("Koi"));
};
struct Game {
  double money = 0;
  int vitality = 0;
  int polish = 7;
  std::variant<Carp, int> pet;
  SWG_CHANGES(renamed("hitpoints", &Game::vitality), dropped("rust"),
              migrated("cents", &Game::money, [](int old) { return old / 100.0; }));
};

struct Bag {
  std::vector<int> items;
};

enum class Far { near, between = 70'000, far };
enum Flags { cold = 1, hot = 2, wet = 4 };

class Range {
 public:
  Range() = default;
  [[nodiscard]] std::pair<long, int> both() const { return {low, high}; }

 private:
  int high = 0;
  long low = 0;
};

struct Packed {
  int debt : 9;
  unsigned level : 7;
  std::string name;
};

}  // namespace after

template <class T>
struct Box {
  T held{};
};

template <class New, class Old>
Crossing cross_held(Old old, const CrossingOptions& options = {}, New* result = nullptr) {
  Box<New> now;
  Crossing crossing = cross(Box<Old>{std::move(old)}, now, options);
  if (result != nullptr) *result = now.held;
  return crossing;
}

TEST(ValueEdit, DeclarationsApplyOnce) {
  after::Game now;
  const Crossing first = cross(before::Game{98, 250, 1, before::Koi{3}}, now);
  ASSERT_EQ(first.message(), "");
  EXPECT_THAT(first.restored->changes,
              ElementsAre("added Game.polish", "dropped Game.rust", "migrated Game.money: from cents",
                          "renamed Carp: from Koi", "renamed Game.vitality: from hitpoints"));
  after::Game later;
  EXPECT_THAT(cross(now, later).restored.value().changes, ElementsAre());
  EXPECT_EQ(std::tuple(later.money, later.vitality, later.polish, std::get<0>(later.pet).spots),
            std::tuple(2.5, 98, 7, 3));
}

struct Cents {
  float held = 0;
  SWG_CHANGES(migrated("held", &Cents::held, [](int old) { return static_cast<float>(old) / 100; }));
};

TEST(ValueEdit, AMigrationRunsOnlyForTheTypeThatItNames) {
  Cents now;
  EXPECT_EQ(cross(Box<int>{300}, now).message(), "");
  EXPECT_EQ(now.held, 3);
  EXPECT_EQ(cross(Box<double>{300}, now).message(), "");
  EXPECT_EQ(now.held, 300);
}

TEST(ValueEdit, WhatIsAmbiguousShowsItsLine) {
  before::Game old;
  const Crossing renamed = cross(after::Game(), old);
  EXPECT_EQ(renamed.failure(), Failure::needs_migration);
  EXPECT_THAT(renamed.message(), HasSubstr("SWG_CHANGES(swapgate::renamed(\"money\", &Game::hitpoints));"));
  EXPECT_THAT(renamed.message(),
              HasSubstr("SWG_CHANGES(swapgate::dropped(\"money\"), swapgate::dropped(\"vitality\"), "));
  before::Bag bag;
  const Crossing changed = cross(after::Bag(), bag);
  EXPECT_EQ(changed.failure(), Failure::needs_migration);
  EXPECT_THAT(changed.message(), HasSubstr("migrated(\"items\", &Bag::items, [](std::vector<int32_t> old) {"));
  EXPECT_THAT(cross_held<before::Koi>(after::Carp()).message(), HasSubstr("was_named(\"Carp\")"));
  EXPECT_EQ(cross_held<std::chrono::seconds>(std::chrono::milliseconds(1)).failure(), Failure::needs_migration);
}

TEST(ValueEdit, AnObjectOutlivesTheDroppedOwnerThatItWasSavedUnder) {
  struct Both {
    std::shared_ptr<before::Koi> mine, yours;
    int* spots;
  };
  struct One {
    std::shared_ptr<before::Koi> yours;
    int* spots;
  } now{};
  const auto koi = std::make_shared<before::Koi>(before::Koi{3});
  ASSERT_EQ(cross(Both{koi, koi, &koi->spots}, now).message(), "");
  EXPECT_EQ(std::tuple(now.yours->spots, now.yours.use_count(), now.spots), std::tuple(3, 1, &now.yours->spots));
}

TEST(ValueEdit, ANewPointerMayNotStartAtWhatTheRestoreReplaces) {
  struct Before {
    std::unique_ptr<int> owned = std::make_unique<int>(1);
    int* carried = owned.get();
  };
  struct Dangling {
    std::unique_ptr<int> owned = std::make_unique<int>(2);
    int* carried = owned.get();
    int* added = owned.get();
  } dangling;
  EXPECT_THAT(cross(Before(), dangling).message(), HasSubstr("Dangling.added is new"));
  EXPECT_EQ(dangling.added, nullptr);
  struct Sound {
    std::unique_ptr<int> owned = std::make_unique<int>(2);
    int* carried = owned.get();
    int number = 3;
    int* added = &number;
  } sound;
  ASSERT_EQ(cross(Before(), sound).message(), "");
  EXPECT_EQ(std::pair(*sound.carried, *sound.added), std::pair(1, 3));
}

TEST(ValueEdit, OfTwoNamesForAValueABoundDoesNotCount) {
  enum class Before : std::uint8_t { first_weapon, sword = first_weapon, bow, sling = bow };
  enum class After : std::uint8_t { first_weapon, dagger = first_weapon, sword, bow, sling };
  After now{};
  EXPECT_EQ(cross_held(Before::sword, with_debug_info, &now).message(), "");
  EXPECT_EQ(now, After::sword);
  EXPECT_THAT(cross_held<After>(Before::sling, with_debug_info).message(), HasSubstr("also has another name"));
}

TEST(DebugInfo, ShowsFarEnumeratorsAndIsAskedForOnlyWhereItIsNeeded) {
  after::Far now{};
  EXPECT_EQ(cross_held(before::Far::far, with_debug_info, &now).message(), "");
  EXPECT_EQ(now, after::Far::far);
  EXPECT_EQ(cross_held<after::Far>(before::Far::far).failure(), Failure::needs_debug_info);
  EXPECT_EQ(cross_held<after::Far>(before::Far::near).failure(), Failure::none);
  const auto combined = static_cast<before::Flags>(before::hot | before::wet);
  EXPECT_EQ(cross_held<before::Flags>(combined, with_debug_info).failure(), Failure::none);
  EXPECT_EQ(cross_held<after::Flags>(combined, with_debug_info).failure(), Failure::needs_migration);
}

TEST(DebugInfo, CarriesPrivateMembersAndBitFieldsByName) {
  after::Range range;
  EXPECT_EQ(cross_held(before::Range(-4, 9), with_debug_info, &range).message(), "");
  EXPECT_EQ(range.both(), std::pair(-4L, 9));
  EXPECT_EQ(cross_held<after::Range>(before::Range()).failure(), Failure::needs_debug_info);
  after::Packed packed{};
  EXPECT_EQ(cross_held(before::Packed{"a", 31, -200}, with_debug_info, &packed).message(), "");
  EXPECT_EQ(concat(packed.name, " ", +packed.level, " ", +packed.debt), "a 31 -200");
  EXPECT_EQ(cross_held<after::Packed>(before::Packed{"a", 0, 300}, with_debug_info).failure(),
            Failure::needs_migration);
}

struct Event {
  int kind = 0;
  union {
    float distance;
    char letters[8];
  };
};

template <class Forgotten>
class Wallet {
 public:
  Forgotten& forgotten() { return forgotten_; }

 private:
  std::vector<int> history_;
  Forgotten forgotten_{};
  Transient<std::string> cache_;
  SWG_FIELDS(history_);
};

class Cursor {
 public:
  [[nodiscard]] const char* next() const { return next_; }

 private:
  const char* next_ = nullptr;
};

TEST(DebugInfo, AMemberThatNobodyListedIsCarriedOrNamed) {
  Wallet<Event> old;
  Wallet<Event> now;
  old.forgotten().letters[7] = 'x';
  EXPECT_EQ(cross(old, now, with_debug_info).message(), "");
  EXPECT_EQ(now.forgotten().letters[7], 'x');
  Event event{};
  EXPECT_EQ(cross_held(old.forgotten(), with_debug_info, &event).message(), "");
  EXPECT_EQ(event.letters[7], 'x');
  const auto refusal = [](const Crossing& crossing) {
    return crossing.failure() == Failure::cannot_cross ? crossing.message() : "";
  };
  EXPECT_THAT(refusal(cross_held<Wallet<std::string>>(Wallet<std::string>(), with_debug_info)),
              AllOf(HasSubstr("forgotten_"), HasSubstr("SWG_FIELDS")));
  EXPECT_THAT(refusal(cross_held<Cursor>(Cursor(), with_debug_info)), HasSubstr("Cursor.next_ is a pointer"));
}

}  // namespace
}  // namespace swapgate::testing
