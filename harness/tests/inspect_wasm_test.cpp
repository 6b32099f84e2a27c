// `inspect` on WebAssembly files. Where Node is installed, it shows what a reload really does.
#include <random>

#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

class Wasm : public ManualPage {
 protected:
  void SetUp() override {
    if (!succeeds("command -v clang-19 wasm-ld-19 && test -e /usr/lib/wasm32-wasi/libc.a")) {
      GTEST_SKIP() << "it needs clang-19, lld-19, wasi-libc and libclang-rt-19-dev-wasm32";
    }
    scratch.write("empty.wasm", std::string_view("\0asm", 4));
    if (run_line("inspect empty.wasm") != 2) return;
    ASSERT_THAT(output, HasSubstr("this build cannot read WebAssembly"));
    GTEST_SKIP() << "Swapgate was built without wabt";
  }

  // Builds old.wasm and new.wasm from one source, in which EDIT(OLD, NEW) stands for either.
  void build_pair(const std::string& source, const std::string& flags = "", const std::string& new_flags = "") {
    scratch.write("game.c",
                  "#include <stdlib.h>\n#define API(name) __attribute__((export_name(#name))) name\n" + source);
    const std::string command = "clang-19 --target=wasm32-wasi -g -nostartfiles -Wl,--no-entry game.c " + flags;
    shell(concat(command, " '-DEDIT(a,b)=a' -o old.wasm; ", command, " '-DEDIT(a,b)=b' -o new.wasm ", new_flags));
  }

  int compare(const std::string& options = "") { return run_line("inspect new.wasm --against old.wasm " + options); }

  // `old` and `next` instantiate the two builds over one memory, and give their exports.
  void expect_in_node(const std::string& expression, const std::string& value) {
    if (!succeeds("command -v node")) return;
    scratch.write("host.js", R"(
      const memory = new WebAssembly.Memory({initial: 8});
      const load = name => () => new WebAssembly.Instance(
          new WebAssembly.Module(require('fs').readFileSync(name)), {env: {memory}}).exports;
      const old = load('old.wasm'), next = load('new.wasm');
      process.stdout.write(String()" +
                                 expression + "));");
    shell("node host.js");
    EXPECT_EQ(output, value);
  }
};

constexpr const char* imported_memory = "-Wl,--import-memory";

TEST_F(Wasm, TheManualsCommandsPrintWhatItShows) {
  const std::string text = read_bytes(FIXTURES "/../../../docs/webassembly.md");
  const std::size_t start = text.find("## Inspecting a module");
  ASSERT_NE(start, std::string::npos);
  follow(text.substr(start, text.find("\n## ", start) - start));
}

TEST_F(Wasm, PointersAndLongsHaveFourBytes) {
  build_pair(
      "struct World { EDIT(int, long) a; struct World* next[2]; }; int API(tick)(struct World* w) { return w->a; }");
  EXPECT_EQ(compare("--state World --entry tick --strict"), 0) << output;
  build_pair("struct World { int* at[EDIT(1, 2)]; int b; }; int API(tick)(struct World* w) { return w->b; }");
  EXPECT_EQ(compare("--state World"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("game.c:3"), HasSubstr("World.at changed")));
  EXPECT_EQ(run_line("inspect new.wasm --entry tock"), 1);
  EXPECT_THAT(output, HasSubstr("[missing-entry]"));
}

TEST_F(Wasm, AnExportIsFoundUnderAnotherNameThanItsFunctions) {
  build_pair(R"(struct Input { EDIT(int, float) x; };
                __attribute__((export_name("step"))) int inner(struct Input* input) { return input->x; })");
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("step(input)->x"), HasSubstr("[signature]")));
}

TEST_F(Wasm, TypesOfImportsAndExportsNeedNoDebugInfo) {
  build_pair(R"(__attribute__((import_name("draw"))) void draw(EDIT(int, float));
                __attribute__((import_name("beep"))) void beep(void);
                void API(tick)(EDIT(int, double) x) { draw(x); EDIT(, beep()); }
                EDIT(void API(gone)(void) {}, ))",
             "-s");
  EXPECT_EQ(compare("--out swapgate-out"), 1);
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/results.json"),
              AllOf(HasSubstr("the import env.draw changed from (i32) to (f32)"), HasSubstr("env.beep is new"),
                    HasSubstr("tick changed from (i32) to (f64)"), HasSubstr("gone is no longer exported")));
  EXPECT_EQ(run_line("inspect old.wasm --against old.wasm"), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("-g"), Not(HasSubstr("[signature]")), Not(HasSubstr("is new"))));
}

TEST_F(Wasm, TheAllocatorForgetsTheStateEvenInTheSameCode) {
  build_pair("void* API(make)(void) { return malloc(8); }", imported_memory);
  expect_in_node("old().make() == next().make()", "true");
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("allocator"), HasSubstr("[overwritten-state]"), HasSubstr(": 1 errors")));
  EXPECT_EQ(compare("--memory fresh --strict"), 0) << output;
  EXPECT_EQ(compare("--memory copied --strict"), 0) << output;
  EXPECT_EQ(compare("--memory shared"), 2);
}

TEST_F(Wasm, MoreDataOverwritesTheOldHeap) {
  const std::string source = R"(extern int __heap_base; volatile int tiles[EDIT(4, 64)];
                                int API(poke)(int add) { return __heap_base += add + tiles[0]; })";
  // With bulk memory, a start function writes the zeros.
  for (const char* flags : {"", " -mbulk-memory"}) {
    build_pair(source, concat(imported_memory, ",--stack-first,--export=__heap_base", flags));
    expect_in_node("(game => [game.poke(7), next() && game.poke(0)])(old())", "7,0");
    EXPECT_EQ(compare(), 1);
    EXPECT_THAT(output, HasSubstr("first 240 bytes of the old heap are lost to the new module's .bss"));
  }
  EXPECT_EQ(run_line("inspect old.wasm --against new.wasm"), 0);
  EXPECT_THAT(output, HasSubstr("the heap base moved"));
  shell(concat(program_path, " inspect new.wasm --against old.wasm | grep Needs-Restart: >restarts.txt"));
  EXPECT_EQ(compare("--restarts restarts.txt"), 0) << output;
}

TEST_F(Wasm, AStateInAStaticIsReset) {
  build_pair(
      "typedef struct { int n; } World; static struct { World w; } game; int API(tick)(void) { return ++game.w.n; }",
      imported_memory);
  expect_in_node("[old().tick(), next().tick()]", "1,1");
  EXPECT_EQ(compare("--state World"), 1);
  EXPECT_THAT(output, HasSubstr("game.c:3: error: game holds the state"));
  EXPECT_EQ(compare(), 0);
  EXPECT_THAT(output, HasSubstr("a reload resets game (4 bytes)"));
}

TEST_F(Wasm, AStaticIsSeenAfterAnOptimiserHasTakenItApart) {
  build_pair(R"(struct World { int unused, a, b; }; static struct World world; static int mode;
                int API(tick)(int n) { if (n > 9) mode = 5; world.a += n; return mode + (world.b += world.a); })",
             concat("-O2 ", imported_memory));
  EXPECT_EQ(compare("--state World"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("game.c:3: error: world holds the state"), HasSubstr("mode")));
}

TEST_F(Wasm, AStaticThatMayBeTheStatesArenaIsNoPass) {
  build_pair(R"(struct World { int n; }; static _Alignas(8) char arena[8192];
                int API(tick)(void) { struct World* world = (struct World*)arena; return ++world->n; })",
             imported_memory);
  expect_in_node("[old().tick(), next().tick()]", "1,1");
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("the state may lie in arena"));
  EXPECT_EQ(compare("--state World --opaque arena"), 0) << output;
  EXPECT_EQ(compare("--state World --memory fresh"), 0) << output;
}

TEST_F(Wasm, AStateInARenamedStaticIsReset) {
  build_pair("struct World { int n; } EDIT(game, world); int API(tick)(void) { return ++EDIT(game, world).n; }",
             imported_memory);
  EXPECT_EQ(compare("--state World"), 1);
  EXPECT_THAT(output, HasSubstr("world holds the state"));
}

TEST_F(Wasm, AMovedStaticIsAnErrorOnlyWhereItsOldBytesStay) {
  const std::string source =
      "EDIT(, int lives = 3;) int score = 1; int API(tick)(void) { return score EDIT(, +lives); }";
  build_pair(source);
  EXPECT_EQ(compare(), 0);
  EXPECT_THAT(output, HasSubstr("if the host copies the old memory"));
  EXPECT_EQ(compare("--memory copied"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("lives is new at 0x400"), HasSubstr("score"), HasSubstr("[moved-statics]")));
  EXPECT_EQ(compare("--memory same"), 1);
  EXPECT_THAT(output, HasSubstr("--import-memory"));
  build_pair(source, imported_memory);
  EXPECT_EQ(compare(), 0);
  EXPECT_THAT(output, HasSubstr("score moved from 0x400 to 0x404, so a kept pointer"));
}

TEST_F(Wasm, AStaticIsResetUnlessItsOldBytesStay) {
  const char* source = "int score = 1; int API(tick)(void) { return ++score; }";
  build_pair(source);
  EXPECT_EQ(compare("--memory copied --strict"), 0) << output;
  for (const char* options : {"--strict", "--memory fresh --strict"}) {
    EXPECT_EQ(compare(options), 1);
    EXPECT_THAT(output, HasSubstr("a reload resets score"));
  }
  build_pair(source, "-matomics -mbulk-memory -nostdlib -Wl,--import-memory,--shared-memory,--max-memory=1048576");
  EXPECT_EQ(compare("--strict"), 0) << output;
}

TEST_F(Wasm, AModuleForThreadsWritesItsDataOnlyOnce) {
  build_pair("int score[EDIT(1, 1)] = {1}; const char* API(title)(void) { return EDIT(\"old\", \"new\") + *score; }",
             "-matomics -mbulk-memory -nostdlib -Wl,--import-memory,--shared-memory,--max-memory=1048576");
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("would read the old ones"), HasSubstr(": 1 errors")));
  EXPECT_EQ(run_line("inspect old.wasm --against old.wasm"), 0) << output;
}

TEST_F(Wasm, ATableSlotComesToMeanAnotherFunction) {
  build_pair(R"(static int heal(void) { return 1; } static int hurt(void) { return -1; }
                EDIT(, void* API(other)(void) { return hurt; })
                void* API(keep)(void) { return heal; }
                int API(call)(int (*kept)(void)) { return kept(); })",
             imported_memory);
  expect_in_node("next().call(old().keep())", "-1");
  EXPECT_EQ(compare("--strict"), 1);
  EXPECT_THAT(output,
              HasSubstr("game.c:3: error: table slot 1 had heal and now has hurt, so a kept pointer calls that"));
  EXPECT_EQ(run_line("inspect new.wasm --against new.wasm --strict"), 0) << output;
}

TEST_F(Wasm, TheOldMemoryMustFitTheNewLimits) {
  const std::string source = "int API(tick)(void) { return 1; }";
  build_pair(source, "-Wl,--import-memory,--max-memory=131072", "-Wl,--initial-memory=262144,--max-memory=262144");
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("(4 pages)"), HasSubstr("cannot be instantiated")));
  build_pair(source, imported_memory, "-Wl,--initial-memory=262144");
  EXPECT_EQ(compare(), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("unless the old one has grown"), HasSubstr("[memory-limits]")));
}

TEST_F(Wasm, ASideModuleIsCheckedAgainstItsMainModule) {
  build_pair("void API(draw)(EDIT(int, float) x) {}");
  scratch.write("side.c",
                "void draw(int), beep(void); static int n; __attribute__((visibility(\"default\")))"
                "void tick(void) { draw(++n); beep(); }");
  shell(
      "clang-19 --target=wasm32-wasi -g -fPIC -nostdlib side.c -o side.wasm "
      "-Wl,--experimental-pic,-shared,--no-entry,--unresolved-symbols=import-dynamic");
  EXPECT_EQ(run_line("inspect side.wasm --host old.wasm"), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("neither exports nor imports env.beep"), HasSubstr("a reload resets n (4")));
  EXPECT_EQ(run_line("inspect side.wasm --host new.wasm"), 1);
  EXPECT_THAT(output, HasSubstr("env.draw is imported as (i32), and the host has (f32)"));
}

TEST_F(Wasm, OtherFilesAreToldApart) {
  build_pair("int API(tick)(void) { return 1; }");
  build("native.c", "int tick(void) { return 1; }");
  shell("clang-19 --target=wasm32 -c -x c - -o object.o <<<'int f(int* p) { return *p; }'");
  EXPECT_EQ(run_line("inspect object.o"), 1);
  EXPECT_THAT(output, HasSubstr("it is an object file"));
  EXPECT_EQ(run_line("inspect new.wasm --against native.so"), 1);
  EXPECT_THAT(output, HasSubstr("a WebAssembly module, not an ELF file"));
  EXPECT_EQ(run_line("inspect native.so --memory same"), 2);
}

TEST_F(Wasm, DamagedFilesGetAnAnswer) {
  build_pair("struct W { int (*f)(void); } w; int API(one)(void) { w.f = one; return *\"text\"; }", imported_memory);
  const std::string whole = read_bytes(scratch / "new.wasm");
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const std::size_t size : {std::size_t{2}, std::size_t{8}, std::size_t{11}, whole.size() - 1}) {
    scratch.write("new.wasm", whole.substr(0, size));
    EXPECT_EQ(compare("--state W"), 1);
    EXPECT_THAT(output, HasSubstr("[truncated]"));
  }
  for (int round = 0; round < 100; ++round) {
    std::string damaged = whole;
    for (int byte = 0; byte < 2; ++byte) damaged[random() % damaged.size()] = static_cast<char>(random());
    scratch.write("new.wasm", damaged);
    EXPECT_THAT(compare("--state W"), ::testing::AnyOf(0, 1, 3)) << "round " << round << "\n" << output;
  }
}

}  // namespace
}  // namespace swapgate::harness
