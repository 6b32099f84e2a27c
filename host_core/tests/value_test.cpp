// Each kind of C++ member crosses, and each pointer finds its object.
#include <gmock/gmock.h>

#include <atomic>
#include <bitset>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <unordered_set>
#include <variant>

#include "crossing.hpp"

namespace swapgate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Metres {
  explicit Metres(float length) : value(length) {}
  float value;
  SWG_FIELDS(value);
};

struct Assorted {
  Metres reach{2};  // Braces cannot make one, so the members are counted by values.
  int ammo[2][3]{};
  std::string text = "a default too long to lie in the string";
  std::vector<bool> bits;
  std::vector<Metres> lengths;
  std::multimap<int, std::string> events{{9, "default"}};
  std::priority_queue<int> queue;
  std::optional<std::tuple<int, double>> pair;
  std::variant<std::monostate, int, std::string> answer;
  std::bitset<70> doors;
  std::chrono::steady_clock::time_point then;
  std::atomic<int> counter;
  long double precise = 0;
  Transient<std::function<int()>> cache;
};

TEST(Value, EachKindOfMemberCrosses) {
  Assorted old{.reach = Metres(3),
               .ammo = {{1}, {2, 3, 4}},
               .text = "",
               .bits = {true, false},
               .lengths = {Metres(4)},
               .events = {{1, "b"}, {1, "a"}},
               .pair = {{5, 0.5}},
               .answer = "yes",
               .counter = 6,
               .precise = 0.1L};
  old.queue.push(7);
  old.lengths.reserve(100);
  old.doors.set(69);
  old.then += std::chrono::seconds(8);
  *old.cache = [] { return 9; };
  Assorted now;
  const Crossing crossing = cross(old, now);
  ASSERT_EQ(crossing.message(), "");
  EXPECT_TRUE(crossing.restored->changes.empty());
  const auto members = [](const Assorted& it) {
    return std::tuple(it.reach.value, it.ammo[1][2], it.text, it.bits, it.lengths.at(0).value, it.lengths.capacity(),
                      it.events, it.queue.top(), it.pair, it.answer, it.doors, it.then, it.counter.load(), it.precise);
  };
  EXPECT_TRUE(members(now) == members(old));
  EXPECT_FALSE(*now.cache);
}

TEST(Value, AHashTableKeepsItsOrderAndIsListedByItsKeys) {
  struct Seen {
    std::unordered_multiset<int> numbers;
  } old, now;
  for (int number = 0; number < 500; ++number) old.numbers.insert(number * 7919 % 211);
  std::erase_if(old.numbers, [](int number) { return number % 3 == 0; });
  const Crossing crossing = cross(old, now, {.lists = true});
  for (Seen* each : {&old, &now}) each->numbers.insert(1000);
  EXPECT_TRUE(std::ranges::equal(now.numbers, old.numbers));
  EXPECT_EQ(std::ranges::count(crossing.leaves, "numbers[1 #2]", &values::Leaf::path), 1);
}

struct Entity;
struct Idle {};
struct Chase {
  Entity* prey = nullptr;
};
struct Entity {
  int health = 0;
  std::variant<Idle, Chase> brain;
};

struct World {
  std::vector<Entity> entities;
  std::list<Entity> sleepers;
  std::map<Entity*, int> grudges;
  std::optional<Entity> guest;
  Transient<Entity> ghost;
  Entity* chosen = nullptr;
  int* health = nullptr;
};

TEST(Value, PointersFindTheirObjectsAlsoAsKeys) {
  World old{.entities = {{1}, {2}}, .sleepers = {{3}, {4}}};
  old.entities[1].brain = Chase{&old.sleepers.back()};
  old.grudges = {{old.entities.data(), 10}, {&old.sleepers.front(), 30}};
  old.health = &old.entities[1].health;
  World now;
  const Crossing crossing = cross(old, now, {.lists = true});
  ASSERT_EQ(crossing.message(), "");
  EXPECT_EQ(std::get<Chase>(now.entities[1].brain).prey, &now.sleepers.back());
  EXPECT_EQ(now.grudges, (std::map<Entity*, int>{{now.entities.data(), 10}, {&now.sleepers.front(), 30}}));
  EXPECT_EQ(now.health, &now.entities[1].health);
  std::map<std::string, std::string> listed;
  for (const values::Leaf& leaf : crossing.leaves) listed[leaf.path] = leaf.text;
  EXPECT_EQ(listed["entities[1].brain.Chase.prey"], "&sleepers[1]");
  EXPECT_EQ(listed["grudges[&entities[0]]"], "10");
  EXPECT_EQ(listed["health"], "&entities[1].health");
}

TEST(Value, APointerToNothingIsToldFromOneToSomebodyElsesObject) {
  World old{.entities = {{1}, {2}}, .guest = Entity{}};
  const auto fate = [&](Entity* entity) {
    old.chosen = entity;
    World now{.chosen = entity};
    const values::Restored restored = cross(old, now).restored.value();
    EXPECT_EQ(now.chosen, nullptr);
    return concat(restored.stale.size(), " stale, ", restored.lost.size(), " lost");
  };
  Entity* popped = &old.entities.back();
  Entity* guest = &*old.guest;
  old.entities.pop_back();
  old.guest.reset();
  EXPECT_EQ(fate(popped), "1 stale, 0 lost");
  EXPECT_EQ(fate(guest), "1 stale, 0 lost");
  EXPECT_EQ(fate(&*old.ghost), "0 stale, 1 lost");
  EXPECT_EQ(fate(std::make_unique<Entity>().get()), "0 stale, 1 lost");

  old.grudges = {{popped, 1}, {guest, 2}};
  World now;
  EXPECT_EQ(cross(old, now).failure(), Failure::needs_migration);
}

TEST(Value, ALostPointerIsFoundAgainAfterItsVectorHasMoved) {
  struct Labels {
    std::vector<const char*> texts;
  } old{{"outside"}}, now;
  const values::Description& description = description_of(detail::describe<Labels>, DebugInfo::missing);
  std::vector<std::byte> buffer(64);
  const auto bytes = std::span(buffer).first(values::save(description, &old, buffer).value());
  const values::Restored restored = values::restore({&description.shapes, bytes}, description, &now).value();
  EXPECT_THAT(values::still_null(description, &now, restored.lost), ElementsAre("Labels.texts"));
  now.texts.reserve(1000);
  EXPECT_THAT(values::still_null(description, &now, restored.lost), ElementsAre("Labels.texts"));
  now.texts[0] = "set again";
  EXPECT_THAT(values::still_null(description, &now, restored.lost), ElementsAre());
}

struct Named {
  std::string name;
  int age = 0;
  SWG_FIELDS(name, age);
};
struct Effect {
  virtual ~Effect() = default;
  int age = 0;
  SWG_FIELDS(age);
};
struct Curse : Named, Effect, std::enable_shared_from_this<Curse> {
  std::weak_ptr<Effect> cause;
  SWG_FIELDS(cause);
};
struct Blessing final : Effect {};
struct Unlisted : Effect {};
SWG_SUBTYPES(Effect, Curse, Blessing);

struct Spells {
  std::shared_ptr<Effect> effect;
  std::shared_ptr<const Curse> curse;
  std::unique_ptr<Effect> other;
  Named* named = nullptr;
};

TEST(Value, SubtypesAreSharedWatchedAndPointedAtThroughAnyBase) {
  const auto curse = std::make_shared<Curse>();
  curse->Named::age = 1;
  curse->Effect::age = 2;
  curse->cause = curse;
  Spells old{curse, curse, std::make_unique<Blessing>(), curse.get()};
  Spells now;
  ASSERT_EQ(cross(old, now, {DebugInfo::present}).message(), "");
  EXPECT_EQ(now.curse.use_count(), 2);
  EXPECT_EQ(now.curse->shared_from_this(), now.effect);
  EXPECT_EQ(now.curse->cause.lock(), now.effect);
  EXPECT_EQ(now.named, now.curse.get());
  EXPECT_EQ(std::pair(now.named->age, now.effect->age), std::pair(1, 2));
  EXPECT_NE(dynamic_cast<Blessing*>(now.other.get()), nullptr);

  old.other = std::make_unique<Unlisted>();
  const Crossing refused = cross(old, now, {DebugInfo::present});
  EXPECT_EQ(refused.failure(), Failure::cannot_cross);
  EXPECT_THAT(refused.message(), HasSubstr("Spells.other holds a Unlisted"));
}

TEST(Value, ASharedPointerToAPartIsRefused) {
  struct Aliased {
    std::shared_ptr<Entity> whole = std::make_shared<Entity>();
    std::shared_ptr<int> part;
  } old, now;
  old.part = {old.whole, &old.whole->health};
  EXPECT_EQ(cross(old, now).failure(), Failure::cannot_cross);
}

template <class>
struct Part {
  int number = 0;
};
struct WholePart : Part<int> {
  int more = 0;
};

TEST(Value, ASharedPointerThatWouldLoseItsDeleterOrASubclassIsRefused) {
  struct Holder {
    std::shared_ptr<Part<int>> part;
  } now;
  EXPECT_EQ(cross(Holder{std::make_shared<Part<int>>()}, now).message(), "");
  EXPECT_EQ(cross(Holder{std::make_unique<Part<int>>()}, now).message(), "");
  EXPECT_THAT(cross(Holder{std::make_shared<WholePart>()}, now).message(),
              ::testing::HasSubstr("Holder.part points at only a part of a WholePart;"));
  Part<int> pooled;
  EXPECT_THAT(cross(Holder{{&pooled, [](Part<int>*) {}}}, now).message(),
              ::testing::HasSubstr("Holder.part has a deleter of its own"));
}

struct Link {
  int number = 0;
  std::unique_ptr<Link> next;
  Link* previous = nullptr;
};

TEST(Value, ALongChainNeedsNoStack) {
  constexpr int length = 200'000;
  Link old;
  Link* last = &old;
  for (int number = 1; number < length; ++number, last = last->next.get())
    last->next = std::make_unique<Link>(Link{number, nullptr, last});
  Link now;
  EXPECT_EQ(cross(old, now).message(), "");
  int whole_links = 0;
  for (const Link* link = &now; link->next; link = link->next.get())
    whole_links += link->next->previous == link && link->next->number == link->number + 1 ? 1 : 0;
  EXPECT_EQ(whole_links, length - 1);
  for (Link* chain : {&old, &now}) values::dismantle(description_of(detail::describe<Link>, DebugInfo::missing), chain);
}

class Physics {
 public:
  std::function<Entity*()> owner;
};

}  // namespace
}  // namespace swapgate::testing

template <>
struct swapgate::Codec<swapgate::testing::Physics> {
  using Saved = std::vector<testing::Entity*>;
  static Saved save(const testing::Physics& physics) { return {physics.owner()}; }
  static void restore(testing::Physics& physics, Saved&& saved) {
    physics.owner = [owners = std::move(saved)] { return owners.at(0); };
  }
};

namespace swapgate::testing {
namespace {

TEST(Value, ACodecGetsItsPointersSet) {
  struct Simulated {
    Physics physics;
    Entity entity;
  } old, now;
  old.physics.owner = [&] { return &old.entity; };
  ASSERT_EQ(cross(old, now).message(), "");
  EXPECT_EQ(now.physics.owner(), &now.entity);
}

}  // namespace
}  // namespace swapgate::testing
