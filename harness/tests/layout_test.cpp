// Two builds of a library, compared by their debug info.
#include "named_layouts.hpp"

namespace swapgate::harness {
namespace {

class Layout : public NamedLayouts {
 protected:
  int compare(std::string_view before, std::string_view after, const std::string& options = "",
              const char* ending = ".c") {
    build(concat("old", ending), before);
    build(concat("new", ending), after);
    return run_line("inspect new.so --against old.so " + options);
  }
};

struct Builds {
  const char *name, *before, *after;
};
class LayoutAcross : public Layout, public ::testing::WithParamInterface<Builds> {};

TEST_P(LayoutAcross, AChangeIsAnErrorExactlyWhenOldBytesWouldBeMisread) {
  const char* rest = " -std=c++17 -shared -fPIC -Wl,--version-script=none \"$FIXTURES/layouts.cpp\" -o ";
  scratch.write("none", "{ local: *; };");
  shell(concat(GetParam().before, rest, "old.so\n", GetParam().after, " -DNEW", rest, "new.so"));
  expect_verdicts(read_bytes(FIXTURES "/layouts.cpp"), 60);
}

INSTANTIATE_TEST_SUITE_P(, LayoutAcross,
                         ::testing::Values(Builds{"Gcc", "g++ -g", "g++ -gdwarf-4 -gz"},
                                           Builds{"Compilers", "g++ -gdwarf-4", "clang++-19 -g -fstandalone-debug"},
                                           Builds{"SplitAndTypeUnits", "g++ -g -gsplit-dwarf",
                                                  "g++ -g -fdebug-types-section"}),
                         [](const auto& each) { return each.param.name; });

TEST_F(Layout, FloatsOfOneSizeDifferByTheirFormat) {
  const std::string source = R"(
    #define FIELD(name, a, b) struct name { EDIT(a, b) value; } kept_##name;
    FIELD(SameHalf, _Float16, __fp16)
    FIELD(SameBrain, __bf16, __bf16)
    FIELD(ChangedToBrain, _Float16, __bf16)
    FIELD(ChangedFromBrain, __bf16, __fp16)
    FIELD(ChangedToQuad, long double, __float128))";
  scratch.write("game.c", source);
  shell(
      "c='clang-19 -g -shared -fPIC -fvisibility=hidden game.c'; $c '-DEDIT(a,b)=a' -o old.so; $c '-DEDIT(a,b)=b' -o "
      "new.so");
  expect_verdicts(source, 5);

  const auto world = [](const char* type) {
    return concat("struct World { ", type, " x; }; void tick(struct World* w) {}");
  };
  EXPECT_EQ(compare(world("long double"), world("_Float64x"), "--state World"), 0) << output;
  EXPECT_EQ(compare(world("_Float64x"), world("_Float128"), "--state World"), 1) << output;
}

TEST_F(Layout, TheNodesOfLibcxxHaveOtherHeaders) {
  scratch.write("game.cpp", R"(
    #include <set>
    #include <unordered_set>
    struct alignas(EDIT(4, 8)) Pair { int a, b; };
    struct alignas(EDIT(8, 16)) Quad { long a, b; };
    struct Hash { unsigned long operator()(const Quad& quad) const { return quad.a; } };
    struct Tree { std::set<Pair> items; } tree;
    struct Table { std::unordered_set<Quad, Hash> items; } table;)");
  const std::string compiler = "clang++-19 -stdlib=libc++";
  if (!run_to_end({.arguments = {"sh", "-c", "echo '#include <version>' | " + compiler + " -E -xc++ -"}})
           .exit.succeeded())
    GTEST_SKIP() << "it needs libc++-19-dev";
  const std::string command = compiler + " -g -fstandalone-debug -shared -fPIC -fvisibility=hidden game.cpp";
  shell(concat(command, " '-DEDIT(a,b)=a' -o old.so; ", command, " '-DEDIT(a,b)=b' -o new.so"));
  EXPECT_EQ(run_line("inspect new.so --against old.so --state Tree"), 1) << output;
  EXPECT_THAT(output, HasSubstr("from offset 28 to 32"));
  EXPECT_EQ(run_line("inspect new.so --against old.so --state Table"), 0) << output;
}

TEST_F(Layout, TheHeadersOfAToolchainsOwnSysrootAreNotTheUsers) {
  shell("mkdir -p kit/sysroot/usr/include/bits kit/mine/bits");
  const char* source = "#include <bits/stream.h>\nstruct World { struct Stream* log; }; void tick(struct World* w) {}";
  for (const auto& [folder, code] : {std::pair{"kit/sysroot/usr/include", 0}, {"kit/mine", 3}}) {
    scratch.write(concat(folder, "/bits/stream.h"), "struct Stream { void* lock; };");
    build("game.c", source, concat("-I", folder));
    EXPECT_EQ(run_line("inspect game.so --against game.so --state World"), code) << output;
  }
}

TEST_F(Layout, RustTypesAreComparedToo) {
  const std::string source = R"(#![allow(warnings)]
    use std::collections::HashMap;
    #[repr(C)] pub struct Steady { x: i32 }
    #[repr(C)] pub struct Swapped { #[cfg(not(new))] a: i32, b: i32, #[cfg(new)] a: i32 }
    pub enum Grown { Idle, Hit(i32), #[cfg(new)] Flee }
    pub enum Shifted { Idle, #[cfg(new)] Flee, Hit(i32) }
    pub struct SameAll { a: Vec<Steady>, b: HashMap<String, Box<Steady>>, c: Option<Steady>, d: Grown }
    pub struct ChangedVec { a: Vec<Swapped> }
    pub struct ChangedMap { a: HashMap<u8, Swapped> }
    pub struct ChangedOption { a: Option<Box<Swapped>> }
    pub struct ChangedEnum { a: Shifted }
    #[no_mangle] pub fn tick() -> usize { keep(None, None, None, None, None) }
    fn keep(a: Option<&SameAll>, b: Option<&ChangedVec>, c: Option<&ChangedMap>, d: Option<&ChangedOption>,
            e: Option<&ChangedEnum>) -> usize { 0 })";
  scratch.write("game.rs", source);
  shell("rustc -g --crate-type=cdylib game.rs -o old.so; rustc -g --crate-type=cdylib --cfg new game.rs -o new.so");
  expect_verdicts(source, 5);
}

TEST_F(Layout, AFindingHasPathOldNewLineAndCure) {
  const char* rest = " struct World { struct Enemy* first; void (*on_hit)(void); }; void tick(struct World* w) {}";
  EXPECT_EQ(compare(concat("struct Enemy {\nint aggro; };", rest), concat("struct Enemy {\nfloat aggro; };", rest),
                    "--state World --out swapgate-out"),
            1);
  EXPECT_THAT(output, AllOf(HasSubstr("new.c:2: error: World.first->aggro (Enemy::aggro) changed from int to float"),
                            HasSubstr("World.on_hit is a function pointer"), HasSubstr("1 errors")));
  const reports::Finding finding = results().cases.at(0).findings.at(0);
  EXPECT_EQ(std::tie(finding.before, finding.after), std::tuple("int", "float"));
  EXPECT_FALSE(finding.cure.empty());
}

TEST_F(Layout, ExportedSignaturesAreCompared) {
  const char* before = "struct In { int x; }; void tick(int width, int height, struct In* in) {}";
  EXPECT_EQ(compare(before, "struct In { int x; }; void tick(int w, int h, const struct In* in) {} void more(void) {}"),
            0)
      << output;
  for (const char* after : {"struct In { int x; }; void tick(int height, int width, struct In* in) {}",
                            "struct In { float x; }; void tick(int width, int height, struct In* in) {}",
                            "struct In { int x; }; int tick(int width, int height, struct In* in) { return 0; }",
                            "void tick(int width, int height) {}", "void tock(void) {}"}) {
    EXPECT_EQ(compare(before, after), 1) << after;
    EXPECT_THAT(output, HasSubstr("[signature]"));
  }
  EXPECT_EQ(compare("const struct { void (*a)(void), (*b)(void); } API;",
                    "const struct { void (*b)(void), (*a)(void); } API;"),
            1);
  EXPECT_EQ(compare("void tick(int) {}", "void tick(float) {}", "", ".cpp"), 1);
  EXPECT_THAT(output, HasSubstr("tick(int) has become tick(float)"));
}

TEST_F(Layout, WhatTheDebugInfoLacksIsNoPass) {
  const char* source = "struct Body; struct World { struct Body* body; }; void tick(struct World* w) {}";
  EXPECT_EQ(compare(source, source, "--state World"), 3);
  EXPECT_THAT(output, HasSubstr("World.body leads to Body"));
  EXPECT_EQ(run_line("inspect new.so --against old.so --state World --opaque Body"), 0) << output;
  EXPECT_EQ(run_line("inspect new.so --against old.so --state Wrold"), 3);
  for (const char* flags :
       {"-g1", "-g0", "-gsplit-dwarf && rm new*.dwo",
        "&& objcopy --only-keep-debug new.so d && objcopy -g --add-gnu-debuglink=d new.so && cp old.so d"}) {
    build("new.c", "void tick(float seconds) {}", flags);
    EXPECT_EQ(run_line("inspect new.so --against old.so"), 3) << flags << output;
  }
  build("new.c", "void tick(float seconds) {}",
        "&& objcopy --only-keep-debug new.so d && objcopy -g --add-gnu-debuglink=d new.so");
  EXPECT_EQ(run_line("inspect new.so --against old.so"), 1) << output;
}

TEST_F(Layout, DebugInfoInZstdIsReadOrNamedAsTheGap) {
  build("old.c", "void tick(int frames) {}");
  build("new.c", "void tick(float seconds) {}\nstruct { int a, b, c, d, e, f, g, h, i, j, k, l; } so_that_it_pays;",
        "&& objcopy --compress-debug-sections=zstd new.so");
  const int code = run_line("inspect new.so --against old.so");
  EXPECT_THAT(code, ::testing::AnyOf(1, 3));
  EXPECT_THAT(output, HasSubstr(code == 3 ? "compressed with zstd" : "changed from int to float"));
}

TEST_F(Layout, EveryUnitsCopyOfATypeCounts) {
  scratch.write("world.h", "struct Body; struct World { struct Body* body; KIND hp; };");
  scratch.write("a.c", "#include \"world.h\"\nstatic struct World a __attribute__((used));");
  scratch.write("b.c",
                "#include \"world.h\"\nstruct Body { BODY mass; }; static struct { struct World w; struct Body b; } b "
                "__attribute__((used));");
  const auto link = [&](const char* name, const char* flags) {
    shell(concat("gcc -g -fPIC -c -DKIND=int a.c; gcc -g -fPIC -c b.c ", flags, "; gcc -shared a.o b.o -o ", name));
    return run_line("inspect new.so --against old.so --state World");
  };
  link("old.so", "-DKIND=int -DBODY=int");
  EXPECT_EQ(link("new.so", "-DKIND=int -DBODY=int"), 0) << output;
  EXPECT_EQ(link("new.so", "-DKIND=int -DBODY=float"), 1) << output;
  EXPECT_EQ(link("new.so", "-DKIND=float -DBODY=int"), 1) << output;
}

TEST_F(Layout, VeryDeepTypesEndCleanly) {
  std::string chain;
  for (int level = 1; level <= 3000; ++level) {
    chain += concat("struct T", level, " { struct T", level - 1, " inner, *a, *b; struct T", level, "* self; };\n");
  }
  chain += "static struct T3000 world __attribute__((used));";
  EXPECT_EQ(compare("struct T0 { int x; };" + chain, "struct T0 { float x; };" + chain, "--state T3000"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("T3000 ... "), HasSubstr("(T0::x) changed"), HasSubstr("1 errors")));
}

TEST_F(Layout, AChangedTypeIsTakenApartOnlySoFar) {
  const auto wrapped = [](int levels) {
    std::string chain = "struct T0 { int x; };";
    for (int level = 1; level <= levels; ++level)
      chain += concat("struct T", level, " { struct T", level - 1, " inner; int added; };\n");
    return concat(chain, "static struct World { struct T", levels, " all; } world __attribute__((used));");
  };
  const std::string flat = "static struct World { int x; } world __attribute__((used));";
  EXPECT_EQ(compare(flat, wrapped(500), "--state World"), 1) << output;
  EXPECT_THAT(output, HasSubstr("is new (int at offset 4)"));
  EXPECT_EQ(compare(flat, wrapped(3000), "--state World"), 3) << output;
  EXPECT_THAT(output, HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace swapgate::harness
