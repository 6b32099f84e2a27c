// What `check` compares, how it finds the first bad frame, and how it ends.
#include <csignal>

#include "scripted_game.hpp"

namespace swapgate::harness {
namespace {

using ::testing::ContainsRegex;

class CheckPlay : public ScriptedGame {
 protected:
  void build_cpp_game(const std::string& file, const std::string& source, const std::string& flags = "") {
    build(file, concat("#include \"swapgate/module.hpp\"\n", source, "\nSWG_MODULE(Game, \"scripted\", 0);"),
          "-std=c++20 -I\"$INCLUDE\" -Wl,--version-script=" + quote(BUILD_PREFIX "/lib/cmake/swapgate/module.map") +
              " " + flags);
  }
};

TEST_F(CheckPlay, AStateThatNeverChangesIsNoPass) {
  build_game("puts(\"press start\")");
  EXPECT_EQ(run_line("check game.so --frames 4"), 3);
  EXPECT_THAT(output, HasSubstr("the state never changes"));
  build_game("self->score += number == 4");
  EXPECT_EQ(run_line("check game.so --frames 4"), 0) << output;
}

// A small state is compared after each frame and a large one is not, so both are tried.
TEST_F(CheckPlay, ASwapThatHarmsAfterOneFrameAloneIsFound) {
  for (const char* size : {"", "-DBULK_BYTES=100000"}) {
    for (const int frame : {37, 42}) {
      build_game(concat("self->score += 1 + (number == ", frame + 1, " ? self->forgotten : 0); self->forgotten = 1"),
                 size);
      EXPECT_EQ(run_line("check game.so --frames 43"), 1);
      EXPECT_THAT(output,
                  HasSubstr(concat("with a swap after frame ", frame, ", in frame ", frame + 1, " game.score")));
    }
    build_game("self->score += 1 + (number == 38 ? self->kept : 0); self->kept = 1", size);
    EXPECT_EQ(run_line("check game.so --frames 43 --strict"), 0) << output;
  }
}

TEST_F(CheckPlay, TheFirstBadFrameIsFoundThoughTheHarmShowsLate) {
  for (const char* size : {"", "-DBULK_BYTES=100000"}) {
    build_game("self->forgotten += number == 21; self->score += number == 55 ? self->forgotten + 1 : 1", size);
    for (const char* jobs : {"1", "3"}) {
      EXPECT_EQ(run_line(concat("check game.so --frames 60 -j ", jobs)), 1);
      EXPECT_THAT(output, ContainsRegex("after frame 21, in frame 55 game.score is 55, expected 56; the swap lost the "
                                        "member game::forgotten [^,]*scripted_game.c"));
    }
  }
}

TEST_F(CheckPlay, WhatARestoredInstanceDoesLateIsFound) {
  build_game("self->score += self->is_restored && ++self->forgotten == 20 ? 2 : 1");
  EXPECT_EQ(run_line("check game.so --frames 30"), 1);
  EXPECT_THAT(output, HasSubstr("with a swap after frame 1, in frame 21 game.score"));
}

TEST_F(CheckPlay, AGameWithJobsThatLogPasses) {
  scratch.write("job.h", R"(#include "swapgate/module.h"
    static void work(void* given) { const swg_services* services = given; services->log(services->host, "done"); })");
  build_game("++self->score; self->services->job_start(self->services->host, work, (void*)self->services, NULL)",
             "-D_GNU_SOURCE= -include job.h -DBULK_BYTES=100000");
  EXPECT_EQ(run_line("check game.so --frames 20 --strict"), 0) << output;
  EXPECT_THAT(output, HasSubstr("40 calls"));
}

// Its file would give the same image again, with the statics as they were.
TEST_F(CheckPlay, AnImageThatStaysMappedIsNotUsedAgain) {
  build_game(
      "static int instances; instances += !self->forgotten++; self->score += instances;"
      "signal(SIGUSR1, (void (*)(int))create)",
      "-D_GNU_SOURCE= -include signal.h");
  EXPECT_EQ(run_line("check game.so --frames 20"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("[resident-image]"), HasSubstr("equal the plain run")));
}

TEST_F(CheckPlay, StdoutIsCompared) {
  build_game(R"(++self->score; if (!self->forgotten++) puts("level one"))");
  EXPECT_EQ(run_line("check game.so --frames 4"), 1);
  EXPECT_THAT(output, HasSubstr("after frame 1, in frame 2 line 1 on stdout is `level one`, expected no more lines"));
  EXPECT_EQ(run_line("check game.so --frames 4 --ignore-lines ^level --strict"), 0) << output;
  build_game(R"(if (!self->score++) puts("level one"); if (!self->forgotten++) fputs("a warning\n", stderr))");
  EXPECT_EQ(run_line("check game.so --frames 4 --strict"), 0) << output;
  EXPECT_THAT(output, HasSubstr("1 lines on stdout"));
}

TEST_F(CheckPlay, StdoutThatNeverRepeatsIsLeftOutWithAWarning) {
  build_game(R"(++self->score; printf("process %d\n", getpid()))");
  EXPECT_EQ(run_line("check game.so --frames 4"), 0) << output;
  EXPECT_THAT(output, HasSubstr("warning: stdout is not compared"));
  EXPECT_EQ(run_line("check game.so --frames 4 --ignore-lines process --strict"), 0) << output;
}

TEST_F(CheckPlay, TheToleranceIsOffByDefaultAndOnlyForFloats) {
  build_game(R"(self->speed += 1 + self->is_restored * 1e-7; printf("speed %.9f\n", self->speed))");
  EXPECT_EQ(run_line("check game.so --frames 10"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("game.speed is 1.0000001, expected 1"), HasSubstr("give --tolerance")));
  EXPECT_EQ(run_line("check game.so --frames 10 --tolerance 1e-9"), 1);
  EXPECT_EQ(run_line("check game.so --frames 10 --tolerance 1e-6 --strict"), 0) << output;
  EXPECT_THAT(output, HasSubstr("floats were up to 1e-07 apart"));
  build_game("self->score += 1000000000 + self->is_restored");
  EXPECT_EQ(run_line("check game.so --frames 2 --tolerance 1e-6"), 1);
  for (const char* wrong : {"1", "nan", "0,1", "small"})
    EXPECT_EQ(run_line(concat("check game.so --tolerance ", wrong)), 2) << wrong;
}

TEST_F(CheckPlay, ATransientMemberDeepInALongVectorIsNamed) {
  const std::string source = R"(
    #include <vector>
    struct Unit { int health = 0; Unit* friendly = nullptr; };
    struct Tower { RELOADING reloading; };
    struct Game {
      std::vector<Unit> units = std::vector<Unit>(3000);
      std::vector<Tower> towers = std::vector<Tower>(2);
      void frame(const swg_services&, const swg_frame&) {
        units[5].friendly = &units[2000];
        units[2900].health += ++*towers[1].reloading;
      }
    };
    )";
  build_cpp_game("lossy.cpp", source, "'-DRELOADING=swapgate::Transient<int>'");
  EXPECT_EQ(run_line("check lossy.so --frames 3"), 1);
  EXPECT_THAT(output, ContainsRegex("lossy.cpp:5: error: .* units.2900..health is 2, expected 3; the swap lost the "
                                    "member Tower::reloading"));
  build_cpp_game("sound.cpp", replace_all(source, "*towers[1].reloading", "towers[1].reloading"), "-DRELOADING=int");
  EXPECT_EQ(run_line("check sound.so --frames 3 --strict"), 0) << output;
}

TEST_F(CheckPlay, RustsOwnBufferForStdoutIsNoLeakButWhatIsLostWhilePrintingIs) {
  scratch.write("work.rs", R"(
    struct Lossy;
    impl std::fmt::Display for Lossy {
      fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(std::mem::forget(vec![1u8; 50])) }
    }
    #[no_mangle] pub extern "C" fn work() { println!("{}", Lossy); })");
  shell("rustc -g --crate-type=staticlib work.rs");
  build_game("void work(void); work(); ++self->score", "libwork.a -fuse-ld=lld -Wl,--gc-sections,--version-script=" +
                                                           quote(BUILD_PREFIX "/lib/cmake/swapgate/module.map"));
  EXPECT_EQ(run_line("check game.so --frames 2"), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("work.rs:4: error: heap memory"), HasSubstr(": 1 errors")));
}

TEST_F(CheckPlay, LeaksAreFoundUnderEachAllocator) {
  compile_host("const swapgate::HostOptions options;");
  const std::string source = R"(#include <cstring>
    #include <cstdlib>
    struct alignas(64) Wide { int value; };
    extern "C" void work(bool frees) {
      int* numbers = new int[100];
      Wide* wide = new Wide;
      char* text = strdup("abc");
      void* block = malloc(10);
      if (frees) delete[] numbers, delete wide, free(text), free(block);
    })";
  scratch.write("work.cpp", source);
  shell("g++ -g -fPIC -c work.cpp; echo 'void work(_Bool);' >work.h");
  build_game("work(0); ++self->score", "-include work.h work.o -lstdc++");
  shell("mv game.so leaky.so");
  build_game("work(1); ++self->score", "-include work.h work.o -lstdc++");
  for (const char* allocator : {"libc", "libjemalloc", "libmimalloc", "libtcmalloc_minimal"}) {
    link_host("-l:" + soname_of(allocator));
    EXPECT_EQ(run_line("check game.so --host host --frames 2 --strict"), 0) << allocator << output;
    EXPECT_EQ(run_line("check leaky.so --host host --frames 2"), 1) << allocator;
    for (const int line : {5, 6, 7, 8})
      EXPECT_THAT(output, HasSubstr(concat("work.cpp:", line, ": error: heap memory"))) << allocator;
  }
  environment = {"LD_PRELOAD=libjemalloc.so.2"};
  EXPECT_EQ(run_line("check leaky.so --frames 2"), 1) << output;
}

TEST_F(CheckPlay, AHostWithItsOwnOperatorNewGetsAWarning) {
  compile_host(R"(#include <cstdlib>
    const swapgate::HostOptions options;
    void* operator new(std::size_t size) { return std::malloc(size); })");
  link_host();
  build_game("++self->score");
  EXPECT_EQ(run_line("check game.so --host host --frames 2"), 0) << output;
  EXPECT_THAT(output, HasSubstr("warning: leaks through new may be missed"));
}

// The first run with swaps diverges. Another stops in a frame, which the test sees by the line of progress.
TEST_F(CheckPlay, AnInterruptKeepsWhatWasFoundAndLeavesNoFile) {
  build_game("self->score += 1 + (number == 1 && self->is_restored); if (number == 3 && self->is_restored) pause()");
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::create_directory(scratch / "temporary");
    environment = {"TMPDIR=" + (scratch / "temporary").native()};
    os::Ends channel = must(os::stream_channel());
    os::Command line = command({"check", "game.so", "--frames", "4", "-j", "1", "--out", "swapgate-out"});
    line.output = channel.theirs.get();
    os::Child program = must(os::Child::spawn(line));
    channel.theirs = {};
    output.clear();
    std::array<char, 4096> chunk{};
    bool is_interrupted = false;
    while (const std::size_t size = must(os::receive(channel.ours.get(), chunk, os::Blocking::yes)).value_or(0)) {
      output.append(chunk.data(), size);
      if (contains(output, "swaps: 1 of 6 runs") && !std::exchange(is_interrupted, true)) ::kill(program.id(), signal);
    }
    EXPECT_EQ(program.wait().code, signal);
    EXPECT_THAT(output, AllOf(HasSubstr("after frame 0, by frame 1 game.score"), HasSubstr("was interrupted")));
    EXPECT_EQ(results().count(reports::Verdict::fail), 1U);
    EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
  }
}

}  // namespace
}  // namespace swapgate::harness
