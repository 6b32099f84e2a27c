// Statics that a reloader copies across by their section, as cr.h does.
#include "inspect_fixture.hpp"

namespace swapgate::harness {
namespace {

class CarriedStatics : public Inspect {
 protected:
  using Compilers = std::vector<std::string>;
  const Compilers cxx{"g++ -g", "g++ -g -O2", "clang++-19 -g -O2"};

  void build_guest(const std::string& statics, const std::string& compiler = "gcc -g") {
    const bool is_cxx = contains(compiler, "++");
    build_both(is_cxx ? "game.cpp" : "game.c",
               concat("#define KEPT __attribute__((used, section(\".state\")))\n", statics,
                      is_cxx ? "\nextern \"C\" " : "\n", "int cr_main(void* context, int operation) { return 0; }"),
               compiler);
  }

  void expect_verdict(const std::string& statics, int code, const std::string& words,
                      const Compilers& compilers = {"gcc -g", "clang-19 -g"}) {
    for (const std::string& compiler : compilers) {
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
  expect_only("static-state", "new.so", "zeroed (8 bytes) in part, since cr.h misses the last 4 bytes of .bss");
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
        "char KEPT a = 1; EDIT(, char KEPT b = 0;) long KEPT c = 1;", "EDIT(, long KEPT first = 0;)"}) {
    expect_verdict(statics, 0, "0 errors");
  }
  expect_verdict(
      "int one(void) { static int KEPT calls; return calls; }"
      "int two(void) { static long KEPT calls; return calls + EDIT(1, 2); }",
      0, "0 errors");
}

TEST_F(CarriedStatics, OneWithAnotherFirstValueIsNoRenaming) {
  expect_verdict("int KEPT EDIT(health, hit_points) = 9;", 0, "hit_points has the bytes of health");
  expect_verdict("int KEPT EDIT(health = 9, mana = 5);", 1, "mana is new in .state, where the old build had health");
  expect_verdict("volatile long dice = 4; long KEPT EDIT(health, mana = dice);", 1, "mana is new in .state", cxx);
}

TEST_F(CarriedStatics, AConstructedConstantKeepsItsOldValue) {
  const std::string start = "volatile long dice = 4; long KEPT health; long get() { ";
  expect_verdict(start + "static const long gravity = dice; return gravity; }", 0,
                 "cr.h copies the old value over the constant get()::gravity", cxx);
  EXPECT_EQ(run_line("inspect new.so --opaque gravity"), 0);
  EXPECT_THAT(output, Not(HasSubstr("copied-static")));
  build_guest(start + "static const long gravity = 9; static long calls = dice; return gravity + calls++; }", "g++ -g");
  EXPECT_EQ(compare(), 0);
  EXPECT_THAT(output, Not(HasSubstr("copied-static")));
}

TEST_F(CarriedStatics, AGuardMustNotCrossWithoutItsVariable) {
  const std::string start = "volatile long dice = 4; long KEPT health; long get(int i) { static ";
  const std::string table = " table[] = {1, 2, dice}; return table[i]; }";
  expect_verdict(start + "const long" + table, 1, "cr.h copies the guard of get(int)::table but not its value",
                 {"g++ -g", "g++ -g -O2"});
  EXPECT_EQ(compare("--opaque table"), 0) << output;
  expect_verdict(start + "long KEPT" + table, 0, "0 errors", cxx);
  EXPECT_EQ(compare("--opaque .state"), 0) << output;
  expect_verdict(start + "struct Log { long level = 2; ~Log() { dice = 0; } } log; return log.level += i; }", 0,
                 "warning: cr.h copies the guard of get(int)::log", {"g++ -g"});
}

TEST_F(CarriedStatics, MayGrowByZerosWhereNothingWas) {
  expect_verdict("struct { long health; EDIT(, long mana;) } world KEPT = {9};", 0, "0 errors");
  expect_verdict("long KEPT scores[EDIT(2, 4)];", 0, "0 errors");
  expect_verdict("struct { long health; EDIT(, long mana;) } world KEPT = {9, EDIT(, 5)};", 1, "mana) is new");
  expect_verdict("struct { EDIT(, long mana;) long health; } world KEPT;", 1, "world.");
  expect_verdict("long KEPT scores[EDIT(2, 3)]; EDIT(long KEPT other;, )", 1, "scores changed from");
  expect_verdict("struct { long health; EDIT(, long mana;) } players[2] KEPT;", 1, "mana) is new");
  expect_verdict("struct Body { long mass; EDIT(, long speed;) } own KEPT, *other KEPT;", 1, "Body");
  expect_verdict("struct Body { long mass; EDIT(, long speed;) struct Body* next[0]; } own KEPT;", 1, "Body");
  const std::string constructed =
      "long roll(); struct World { long health = roll(); EDIT(, long mana = roll();) };"
      "long roll() { static volatile long dice = 4; return dice; }";
  expect_verdict(constructed + "World KEPT world;", 1, "mana) is new", cxx);
  expect_verdict(constructed + "World& get() { static World KEPT world; return world; }", 1, "mana) is new", cxx);
}

TEST_F(CarriedStatics, ANewOneLosesWhatItsConstructorSets) {
  const std::string start = "volatile long dice = 4; long KEPT health = 1;";
  expect_verdict(start + "EDIT(, long lives = dice;)", 1, "lives is new in .bss, and its first value", cxx);
  expect_verdict(start + "EDIT(, long lives;)", 0, "0 errors", cxx);
  const std::string setter =
      "EDIT(, long lives;) __attribute__((noinline)) long set() { return EDIT(, lives =) dice; }";
  expect_verdict(start + setter, 0, "0 errors", cxx);
  expect_verdict(start + setter + "long KEPT started = set();", 1, "lives is new in .bss, and its first value", cxx);
  expect_verdict(start + setter + "__attribute__((constructor)) void begin() { set(); }", 1, "lives is new", cxx);
  // A function that is only registered has not run yet.
  expect_verdict(start + setter + "long (*volatile command)() = dice ? set : nullptr;", 0, "0 errors", {"g++ -g -O2"});
  expect_verdict(start + "EDIT(, volatile long* KEPT chosen = &dice;)", 1, "chosen is new", {"g++ -g"});
  // That of a function is constructed after the copy.
  expect_verdict(start + "EDIT(, long get() { static long lives = dice; return lives++; })", 0, "0 errors", cxx);
}

TEST_F(CarriedStatics, TheirGuardsAreCopiedToo) {
  const std::string start = "volatile int dice = 4; int get() { static int KEPT ";
  expect_verdict(start + "a = dice; EDIT(, static int KEPT b = dice;) return a; }", 1, "the guard of get()::a moved",
                 {"g++ -g"});
  expect_verdict(start + "EDIT(a, b) = dice; return EDIT(a, b); }", 0, "get()::b has the bytes of get()::a", cxx);
  expect_verdict(
      "volatile long dice = 4; long get() { EDIT(static long KEPT a = dice;, static long KEPT a = 0;"
      "static long KEPT b = dice;) return a; }",
      1, "the guard of get()::b is new in .bss, where the old build had the guard of get()::a", {"g++ -g"});
  build_guest(start + "a = dice; return a; }", "g++ -g");
  EXPECT_EQ(run_line("inspect new.so --opaque .bss"), 0);
  EXPECT_THAT(output, HasSubstr("get()::a"));
  EXPECT_EQ(run_line("inspect new.so"), 0);
  EXPECT_THAT(output, Not(HasSubstr("get()::a")));
}

TEST_F(CarriedStatics, MustNotFreeMemoryAtTheUnload) {
  expect_verdict("#include <vector>\nvoid add() { static std::vector<int> scores; scores.push_back(1); }", 1,
                 "add()::scores holds a std::vector, which frees its memory at the unload", cxx);
  EXPECT_EQ(run_line("inspect new.so"), 1) << output;
  EXPECT_EQ(run_line("inspect new.so --opaque scores"), 0) << output;
  expect_verdict("#include <string>\nstruct World { std::string names[2]; } world KEPT;", 1,
                 "world holds a std::string", {"clang++-19 -g"});
  // The allocator often gives the next build's constant the very same block.
  expect_verdict("#include <vector>\nconst std::vector<int> KEPT table{1, 2};", 0, "warning: table holds", {"g++ -g"});
  expect_verdict("struct Bag { int* items; ~Bag() { delete[] items; } } bag KEPT;", 0,
                 "bag holds a Bag, whose destructor may release", cxx);
  expect_verdict("#include <unistd.h>\nstruct File { int fd; }; struct Log : File { ~Log() { close(fd); } } out KEPT;",
                 0, "out holds a Log, whose destructor may release", cxx);
  expect_verdict("#include <fstream>\nstd::ofstream KEPT out;", 1, "out holds a std::ofstream", {"g++ -g"});
  expect_verdict("#include <functional>\nstd::function<void()> KEPT on_hit;", 0, "on_hit holds a function", {"g++ -g"});
  for (const std::string& compiler : cxx) {
    build_guest(
        "struct View { int* items; ~View() = default; } view KEPT;"
        "struct Copy { int* items; Copy() = default; Copy(const Copy&) {} } copy KEPT;",
        compiler);
    expect_silence("new.so");
  }
  build_guest("#include <vector>\nstd::vector<int>* KEPT scores; struct View { int* items; } view KEPT;", "g++ -g");
  expect_silence("new.so");
}

TEST_F(CarriedStatics, MustLieWhereTheyAreLookedFor) {
  for (const char* linker : {"bfd", "gold"}) {
    build_guest("static int KEPT lives = 3;", concat("gcc -g -fuse-ld=", linker));
    expect_silence("new.so");
  }
  for (const char* linker : {"lld", "mold", "lld -Wl,-z,norelro"}) {
    expect_verdict("static int KEPT lives = 3;", 1, ".state where the data of the first writable segment ends",
                   {concat("clang-19 -g -fuse-ld=", linker)});
    EXPECT_EQ(compare("--opaque .state --opaque .bss"), 0) << output;
  }
  expect_verdict("", 1, "cr.h looks for .bss", {"clang-19 -g -fuse-ld=lld"});
}

TEST_F(CarriedStatics, AreFollowedIntoThePiecesThatAnOptimiserMakes) {
  const Compilers optimiser{"clang-19 -g -O2"};
  const std::string marked = " s __attribute__((section(\".state\"))); int step(void) { return ";
  expect_verdict("static struct { int a, b; }" + marked + "++s.a + (s.b += EDIT(2, 3)); }", 0, "0 errors", optimiser);
  expect_verdict("static struct { int EDIT(a, b), EDIT(b, a); }" + marked + "++s.a + (s.b += 2); }", 1, "s.b moved",
                 optimiser);
  expect_verdict("static struct { int a; EDIT(int, float) b; }" + marked + "++s.a + (s.b += 2); }", 1,
                 "s.b changed from int to float", optimiser);
  expect_verdict("static struct { int a, b, c; }" + marked + "++s.EDIT(a, c) + (s.b += 2); }", 1, "s.b moved",
                 optimiser);
  expect_verdict(
      "static int EDIT(s[1], s[2]) __attribute__((section(\".state\")));"
      "int step(void) { return EDIT(, ++s[1] +) ++s[0]; }",
      1, "s[0] is stored in another way", optimiser);
  const std::string flag = "; int get(void) { return is_on; } void set(_Bool to) { is_on = EDIT(!FIRST, to); }";
  expect_verdict("enum { FIRST = 1 }; static _Bool __attribute__((section(\".state\"))) is_on = 1" + flag, 1,
                 "is_on is stored in another way", optimiser);
  expect_verdict("enum { FIRST = 0 }; static _Bool is_on" + flag, 0, "0 errors", optimiser);
  expect_verdict(
      "static struct { int a, b; } s __attribute__((EDIT(, used)));"
      "extern \"C\" int step() { return ++s.a + ++s.b; }",
      1, "error: s is stored in another way", {"clang++-19 -g -O2"});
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
