// One library, judged from its file. Where the loader can tell, it is asked too.
#include "inspect_fixture.hpp"

namespace swapgate::harness {
namespace {

TEST_F(Inspect, APlainLibraryGetsNoWordFromAnyLinker) {
  for (const char* flags : {"", "-fuse-ld=gold", "-fuse-ld=lld -O2", "-fuse-ld=mold -s", "-Wl,--hash-style=sysv"}) {
    build("game.c", plain_game, flags);
    EXPECT_EQ(run_line("inspect game.so --strict --entry tick"), 0) << flags << output;
  }
  build("game.cpp", "#include <iostream>\nextern \"C\" void tick() { std::cout << 1; }");
  EXPECT_EQ(run_line("inspect game.so --strict"), 0) << output;
  EXPECT_FALSE(fs::exists(scratch / "swapgate-out"));
}

TEST_F(Inspect, TellsWhatKindOfFileIsNoLibrary) {
  build("game.c", plain_game);
  shell(
      "gcc -c game.c; ar rc game.a game.o; echo 'int main(){}' | gcc -xc - -o program; head -c 5000 game.so >half\n"
      "objcopy --only-keep-debug game.so debug; cp game.so arm; printf '\\xb7' | dd of=arm bs=1 seek=18 conv=notrunc\n"
      "gcc -shared game.c -z nodlopen -o closed; mkfifo pipe");
  for (const auto& [file, words] : {std::pair{"game.o", "object file"},
                                    {"game.a", "static archive"},
                                    {"game.c", "not an ELF"},
                                    {"program", "executable"},
                                    {"half", "[truncated]"},
                                    {"debug", "only debug info"},
                                    {"arm", "AArch64"},
                                    {"closed", "nodlopen"}}) {
    EXPECT_EQ(run({"inspect", file}), 1);
    EXPECT_THAT(output, HasSubstr(words));
  }
  for (const char* file : {"absent", ".", "pipe"}) EXPECT_EQ(run({"inspect", file}), 2);
}

TEST_F(Inspect, FindsLibrariesAsTheLoaderDoes) {
  build("deep.c", "int deep(void) { return 1; }");
  shell("mkdir lib; mv deep.so lib/libdeep.so");
  build("physics.c", "int deep(void); int fall(void) { return deep(); }",
        "-Llib -ldeep && mv physics.so lib/libphysics.so");
  const auto link = [&](const std::string& flags) {
    build("game.c", "int fall(void); int tick(void) { return fall(); }", "-Llib -lphysics " + flags);
  };
  link("");
  expect_as_the_loader("refused", "the module needs libphysics.so");
  expect_as_the_loader("unloaded", "0 errors", "-Llib -lphysics -ldeep '-Wl,-rpath,$ORIGIN/lib'");
  link("'-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib'");
  expect_as_the_loader("refused", "libphysics.so needs libdeep.so");
  link("'-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib'");
  expect_as_the_loader("unloaded", "0 errors");
  build("deep.c", plain_game, "&& mv deep.so lib/libdeep.so");
  expect_as_the_loader("refused", "libphysics.so imports deep");
}

TEST_F(Inspect, ChecksSymbolVersions) {
  const auto library = [&](const char* script) {
    scratch.write("versions", script);
    build("libphysics.c", "int fall(void) { return 1; } int rise(void) { return 1; }", "-Wl,--version-script=versions");
  };
  library("V1 { rise; }; V2 { fall; };");
  build("game.c", "int fall(void); int tick(void) { return fall(); }", "-L. -lphysics -Wl,-rpath,.");
  expect_as_the_loader("unloaded", "0 errors");
  library("V1 { rise; fall; };");
  expect_as_the_loader("refused", "needs version V2");
  library("V1 { fall; }; V2 { rise; };");
  expect_as_the_loader("refused", "fall@V2");
}

TEST_F(Inspect, AnImportThatOnlyAHostCouldDefineIsNoPassWithoutOne) {
  build("game.c", "int engine_log(void);\nint tick(void) { return engine_log(); }");
  EXPECT_EQ(run_line("inspect game.so"), 3);
  expect_as_the_loader("refused", "game.c:2: error: the module imports engine_log");
  expect_as_the_loader("unloaded", "0 errors", "-rdynamic");
  build("game.c", "int engine_log(void) { return 1; }\nint tick(void) { return engine_log(); }");
  expect_as_the_loader("unloaded", "[shadowed-by-host]", "-rdynamic");
}

TEST_F(Inspect, FindsWhatKeepsALibraryLoaded) {
  const char* singleton = "inline int& flag() {\nstatic int value; return value; }\nint tick() { return ++flag(); }";
  build("game.cpp", singleton);
  expect_as_the_loader("pinned", "game.cpp:2: error: the unique symbol flag()::value");
  build("game.cpp", singleton, "-fno-gnu-unique");
  expect_as_the_loader("unloaded", "0 errors");
  build("game.c", plain_game, "-z nodelete");
  expect_as_the_loader("pinned", "[nodelete]");
  build("game.c", plain_game, "-Wl,-soname,game.so");
  expect_as_the_loader("pinned", "the host is linked against the module", "./game.so -Wl,-rpath,.");
  build("libkeeper.c", "int tick(void); int keep(void) { return tick(); }", "-z nodelete");
  build("game.c", plain_game, "-Wl,--no-as-needed -L. -lkeeper -Wl,-rpath,.");
  expect_as_the_loader("pinned", "libkeeper.so is never unloaded, binds to the module's tick");
}

TEST_F(Inspect, OnlyItsOwnStaticTlsCounts) {
  build("libowner.c", "__thread char scratch[256]; int tick(void) { return ++scratch[9]; }",
        "-ftls-model=initial-exec");
  EXPECT_EQ(run_line("inspect libowner.so"), 1);
  EXPECT_THAT(output, HasSubstr("256 bytes of static"));
  build("game.c", "extern __thread char scratch[]; int f(void) { return *scratch; }",
        "-ftls-model=initial-exec -L. -lowner -Wl,-rpath,.");
  EXPECT_EQ(run_line("inspect game.so"), 0) << output;
}

TEST_F(Inspect, ASanitizedModuleNeedsASanitizedHost) {
  build("game.c", plain_game, "-fsanitize=address");
  build("plain.c", plain_game);
  shell("echo 'int main(){}' >main.c; gcc main.c -o plain; gcc -fsanitize=address main.c -o sanitized");
  EXPECT_EQ(run_line("inspect game.so --host plain"), 1);
  EXPECT_EQ(run_line("inspect game.so --host sanitized --strict"), 0) << output;
  EXPECT_EQ(run_line("inspect plain.so --host sanitized"), 0);
  EXPECT_THAT(output, HasSubstr("warning: sanitizer mismatch"));
}

TEST_F(Inspect, AHostOnTheHostCoreHasItsSay) {
  shell("gcc -shared -fPIC -I\"$INCLUDE\" \"$FIXTURES/flawed_game.c\" -o game.so");
  shell(
      "printf '#include <swapgate/module.h>\\nSWG_IDENTITY(SDK, 0); int main(){}' >main.c\n"
      "for sdk in flawed other; do gcc -I\"$INCLUDE\" -DSDK=\\\"$sdk\\\" main.c -o $sdk; done");
  EXPECT_EQ(run_line("inspect game.so --host flawed"), 0) << output;
  EXPECT_EQ(run_line("inspect game.so --host other"), 1);
  EXPECT_THAT(output, HasSubstr("[incompatible]"));
}

TEST_F(Inspect, SaysWhyAnEntryIsMissing) {
  build("game.cpp",
        "int tick() { return 1; }\nextern \"C\" [[gnu::visibility(\"hidden\")]] void init() {}\nextern \"C\" void "
        "update() {}");
  EXPECT_EQ(run_line("inspect game.so --entry tick --entry init --entry updat"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("extern \"C\""), HasSubstr("game.cpp:2"), HasSubstr("did you mean 'update'")));
}

TEST_F(Inspect, WarningsNameTheUsersOwnLine) {
  for (const char* flags :
       {"", "-O2 -fno-plt -gsplit-dwarf", "-O2 -fuse-ld=mold -gdwarf-4", "-fuse-ld=lld -fcf-protection"}) {
    build("game.cpp", R"(#include <csignal>
      #include <string>
      #include <thread>
      thread_local std::string scratch;
      std::string title = std::getenv("HOME");
      const int limit = 3;
      extern "C" int tick(pthread_key_t* key) {
        static int seed = 1;
        std::thread([] {}).detach();
        pthread_key_create(key, nullptr);
        std::atexit([] {});
        std::signal(SIGINT, SIG_IGN);
        return scratch.size() + limit + seed++;
      })",
          concat("-fno-gnu-unique ", flags));
    EXPECT_EQ(run_line("inspect game.so"), 0) << output;
    for (const char* words :
         {":4: warning: scratch", "title .game.cpp:5.", "seed .game.cpp:8.", "static-constructor, static-state",
          ":9: warning: tick starts a thread", ":10: warning: tick creates a pthread key",
          ":11: warning: tick registers an exit", ":12: warning: tick may install a signal"}) {
      EXPECT_THAT(output, ::testing::ContainsRegex(words)) << flags;
    }
    EXPECT_THAT(output, AllOf(Not(HasSubstr("limit")), Not(HasSubstr("/usr/include"))));
  }
  EXPECT_EQ(run_line("inspect game.so --strict"), 1);
}

TEST_F(Inspect, TheBytesOfACallInsideAnotherInstructionAreNoCall) {
  build("game.c", R"(#include <signal.h>
    void installs(void) { signal(SIGINT, SIG_IGN); }
    void loads_a_number(void) {  // movabs, with a call of signal as five bytes of its operand
      __asm__ volatile(".byte 0x48, 0xb8; call signal@PLT; .byte 0, 0, 0" ::: "rax");
    })");
  EXPECT_EQ(run_line("inspect game.so"), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("installs may install a signal handler"), Not(HasSubstr("loads_a_number"))));
}

// The distance to the variable counts from the end of the instruction, which the constant follows.
TEST_F(Inspect, AConstructorThatStoresAConstantNamesTheRightVariable) {
  build("game.cpp", R"(struct Counter { int value; [[gnu::always_inline]] Counter() : value(7) {} };
    static int neighbour;
    static Counter counter;
    extern "C" int tick() { return ++neighbour + ++counter.value; })");
  EXPECT_EQ(run_line("inspect game.so --out swapgate-out"), 0);
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/results.json"),
              AllOf(HasSubstr("counter is constructed"), Not(HasSubstr("neighbour is constructed"))));
}

TEST_F(Inspect, RustsOwnRuntimeIsLeftOut) {
  scratch.write("game.rs", "#[no_mangle] pub extern \"C\" fn tick() { println!(\"{}\", vec![1].len()); }");
  shell("rustc -g --crate-type=cdylib game.rs -o game.so");
  EXPECT_EQ(run_line("inspect game.so --strict"), 0) << output;
  scratch.write(
      "game.rs",
      "static mut SEED: u32 = 1;\nthread_local!(static NAME: String = String::new());\n"
      "#[no_mangle] pub unsafe extern \"C\" fn tick() { SEED += 1; NAME.with(|_| ()); std::thread::spawn(|| ()); }");
  shell("rustc -g --crate-type=cdylib game.rs -o game.so");
  EXPECT_EQ(run_line("inspect game.so"), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("game.rs:1: warning: a reload resets game::SEED"),
                            HasSubstr("game::NAME is a thread_local"), HasSubstr("[thread]")));
}

TEST_F(Inspect, ABaselineAcceptsAFindingButNotTheNextOne) {
  build("game.c", "int Seed = 1;");
  EXPECT_EQ(run_line("inspect game.so --strict --baseline known.toml --update-baseline"), 0);
  EXPECT_EQ(run_line("inspect game.so --strict --baseline known.toml"), 0) << output;
  build("game.c", "int cache = 1;");
  EXPECT_EQ(run_line("inspect game.so --strict --baseline known.toml --out swapgate-out"), 1);
  EXPECT_THAT(output, HasSubstr("symbol/seed: this known failure is fixed"));
  const reports::Finding finding = results().cases.at(0).findings.at(0);
  EXPECT_EQ(std::tie(finding.rule, finding.name, finding.source.file), std::tuple("static-state", "cache", "game.c"));
}

}  // namespace
}  // namespace swapgate::harness
