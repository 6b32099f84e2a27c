// Statics that a reloader copies across by their section, as cr.h does.
#include "inspect_fixture.hpp"

namespace swapgate::harness {
namespace {

class CarriedStatics : public Inspect {
 protected:
  void build_guest(const std::string& statics, const std::string& compiler = "gcc -g") {
    build_both("game.c",
               concat("#define KEPT __attribute__((used, section(\".state\")))\n", statics,
                      "\nint cr_main(void* context, int operation) { return 0; }"),
               compiler);
  }

  void expect_verdict(const std::string& statics, int code, const std::string& words) {
    for (const char* compiler : {"gcc -g", "clang-19 -g"}) {
      build_guest(statics, compiler);
      EXPECT_EQ(compare(), code) << compiler << ": " << statics << "\n" << output;
      EXPECT_THAT(output, HasSubstr(words)) << compiler << ": " << statics;
    }
  }
};

TEST_F(CarriedStatics, AreNotSaidToBeReset) {
  build_guest("static long KEPT lives = 3; long zeroed = 0;");
  expect_silence("new.so");
  expect_silence("new.so --against old.so");
  expect_only("static-state", "new.so --opaque .state", "a reload resets lives");
  expect_only("static-state", "new.so --opaque .bss", "a reload resets zeroed");
  build_guest("static int KEPT lives = 3; long zeroed = 0;");
  expect_only("static-state", "new.so", "a reload resets zeroed");  // The gap before .bss cuts the copy short.
  build_guest("int ordinary = 3;");
  expect_only("static-state", "new.so", "a reload resets ordinary");
  build_guest("_Thread_local int of_a_thread; static int KEPT lives;");
  expect_only("static-state", "new.so", "a reload resets of_a_thread");
}

TEST_F(CarriedStatics, MustKeepTheirPlaces) {
  expect_verdict("int KEPT EDIT(health, mana); int KEPT EDIT(mana, health);", 1,
                 "mana moved from offset 4 to offset 0 in the copy of .state; also health [layout]");
  expect_verdict("EDIT(, int KEPT armour;) int KEPT health;", 1,
                 "armour is new in .state, where the old build had health");
  expect_verdict("char KEPT a = 1; EDIT(, char KEPT b = 1;) long KEPT c = 1;", 1,
                 "b is new in .state, and its first value");
  expect_verdict("EDIT(, int KEPT first = 1;)", 1, "first is new in .state, and its first value");
  expect_verdict("int KEPT a = 1; EDIT(, short KEPT b = 0;) long zeroed = 0;", 1, "zeroed moved from offset");
  expect_verdict("int KEPT health; EDIT(int KEPT mana;, )", 1, ".state shrank from 8 to 4 bytes");
  expect_verdict("EDIT(int KEPT health;, )", 1, ".state shrank from 4 to 0 bytes");
  expect_verdict("EDIT(, long added = 0;) long zeroed = 0;", 1, "added is new in .bss");
}

TEST_F(CarriedStatics, MayBeRenamedOrAddedWhereNothingWas) {
  for (const char* statics :
       {"int KEPT EDIT(health, hit_points);", "int KEPT health = 1; EDIT(, int KEPT mana = 0;)",
        "char KEPT a = 1; EDIT(, char KEPT b = 0;) long KEPT c = 1;", "EDIT(, long KEPT first = 0;)",
        "int one(void) { static int KEPT calls; return calls; }"
        "int two(void) { static long KEPT calls; return calls + EDIT(1, 2); }"}) {
    expect_verdict(statics, 0, "0 errors");
  }
}

TEST_F(CarriedStatics, AreComparedAsStateIs) {
  expect_verdict("struct World { int EDIT(health, mana), EDIT(mana, health); } world KEPT;", 1, "world.mana");
  expect_verdict("struct Body { EDIT(int, float) mass; }* player KEPT;", 1, "player->mass");
  expect_verdict("EDIT(int, float) KEPT EDIT(speed, pace);", 1, "pace changed from int to float");
  expect_verdict("int KEPT grid[2][EDIT(2, 3)];", 1, "grid");
  build_guest("void (*KEPT on_hit)(void);");
  expect_only("code-pointer", "new.so", "on_hit is a function pointer");
}

TEST_F(CarriedStatics, WithNoTypeAreNoPass) {
  build_guest(
      "void* KEPT player; struct Body { EDIT(int, float) mass; }; int weigh(void) { return ((struct "
      "Body*)player)->mass; }");
  EXPECT_EQ(compare(), 3);
  EXPECT_THAT(output, HasSubstr("--behind player=Body"));
  EXPECT_EQ(compare("--behind player=Body"), 1) << output;
  EXPECT_EQ(compare("--opaque player --opaque Body"), 0) << output;
  EXPECT_EQ(run_line("inspect new.so --against new.so"), 0) << output;

  scratch.write("plain.c", "int __attribute__((section(\".state\"))) undescribed;");
  shell("gcc -c -fPIC plain.c");
  build_guest("", "gcc -g plain.o");
  EXPECT_EQ(compare(), 3);
  EXPECT_THAT(output, HasSubstr("no types for undescribed in .state"));
}

TEST_F(CarriedStatics, AChangeCanBeExcused) {
  build_guest("int KEPT EDIT(health, mana); int KEPT EDIT(mana, health);");
  EXPECT_EQ(compare("--opaque .state"), 0) << output;
  EXPECT_EQ(compare("--opaque health --opaque mana"), 0) << output;
  ASSERT_EQ(compare(), 1);
  scratch.write("restarts.txt", output);
  EXPECT_EQ(compare("--restarts restarts.txt"), 0) << output;
}

TEST_F(CarriedStatics, ZeroedOnesOfAnotherReloadersModuleMayMove) {
  build_both("game.c", "EDIT(, long added = 0;) long zeroed = 0; int tick(void) { return zeroed; }");
  EXPECT_EQ(compare(), 0) << output;
  EXPECT_THAT(output, HasSubstr("[static-state]"));
}

}  // namespace
}  // namespace swapgate::harness
