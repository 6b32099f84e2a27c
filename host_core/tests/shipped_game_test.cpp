// A shipped game has the life cycle of a hosted one.
#include "swapgate/shipped_game.hpp"

#include <gtest/gtest.h>

#include "swapgate/module.hpp"

namespace swapgate::testing {
namespace {

// What the game below does, and has done.
struct Script {
  bool looks_up_the_siren = false;
  int frames = 0;
  int finishes = 0;
} script;

struct LinkedGame {
  int score = 0;

  static constexpr auto schema() { return type(1, "game", field(1, "score", &LinkedGame::score)); }

  static swg_status start(const swg_services& services, swg_reason*) {
    if (script.looks_up_the_siren) extension<int>(services, "siren");
    return SWG_OK;
  }
  void frame(const swg_services&, const swg_frame&) { script.frames = ++score; }
  static void finish(const swg_services&) { ++script.finishes; }
};

swg_status sound_entry(swg_module* table, swg_reason*) { return ModuleOf<LinkedGame>::enter(table); }

Failure failure_of(decltype(&swg_module_entry) entry) {
  static const int siren = 0;
  const auto game = ShippedGame::start(entry, {.extensions = {{.id = "siren", .table = &siren, .size = sizeof siren}}});
  return game ? Failure::none : game.error().code;
}

TEST(ShippedGame, PlaysAndIsDestroyedOnce) {
  script = {};
  {
    ShippedGame game = ShippedGame::start(sound_entry, {}).value();
    for (int frame = 0; frame < 1000; ++frame) ASSERT_TRUE(game.frame());
  }
  EXPECT_EQ(script.frames, 1000);
  EXPECT_EQ(script.finishes, 1);
}

TEST(ShippedGame, IsRefusedForWhatAHostRefuses) {
  script = {};
  EXPECT_EQ(failure_of(sound_entry), Failure::none);
  EXPECT_EQ(failure_of([](swg_module* table, swg_reason* reason) {
              const swg_status status = sound_entry(table, reason);
              table->save = nullptr;
              return status;
            }),
            Failure::bad_table);
  EXPECT_EQ(failure_of([](swg_module* table, swg_reason* reason) {
              const swg_status status = sound_entry(table, reason);
              table->validate = [](void*, swg_reason* why) { return swg_fail(why, "no"); };
              return status;
            }),
            Failure::module_failed);
  script.looks_up_the_siren = true;
  EXPECT_EQ(failure_of(sound_entry), Failure::denied_while_staging);
}

}  // namespace
}  // namespace swapgate::testing
