// `check` under a reloader of the user's own.
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

class CheckSubject : public Workshop {
 protected:
  // It takes only RELOADS reloads, if that is set, and says that it took all.
  void SetUp() override {
    scratch.write("adapter.c", R"(
      #include <dlfcn.h>
      #include "swapgate_subject.h"
      static void* library;
      static int state[2], reloads;
      static const char* load(const char* path) {
        if (library && getenv("RELOADS") && reloads++ >= atoi(getenv("RELOADS"))) return NULL;
        if (library) dlclose(library), printf("reloaded\n");
        if (!(library = dlopen(path, RTLD_NOW))) return dlerror();
        void (*adopt)(int*) = dlsym(library, "adopt");
        return adopt ? adopt(state), NULL : NULL;
      }
      static const char* step(void) { return ((void (*)(int*))dlsym(library, "tick"))(state), NULL; }
      static void stop(void) {}
      static void dump(FILE* file) { fprintf(file, "score %d\nseed=%d\n", state[0], state[1]); }
      int main(void) { return swg_serve(&(swg_subject){load, load, step, stop, .dump = dump}); })");
    scratch.write("subject.toml",
                  "format = 1\nprepare = ['cc', '-I{share}/adapter', 'adapter.c']\ncommand = ['./a.out']");
    build("good.c", sound_tick);
  }

  int check(const std::string& arguments) { return run_line(concat("check --subject subject.toml ", arguments)); }

  static constexpr const char* sound_tick = "void tick(int* state) { state[0] += ++state[1]; }";
};

TEST_F(CheckSubject, OneThatDumpsItsStateServesItsOwnAbi) {
  build("bad.c", "\nstatic int seed;\nvoid tick(int* state) { state[0] += ++seed; }");
  EXPECT_EQ(check("good.so --frames 4 --strict"), 0) << output;
  EXPECT_EQ(check("bad.so --frames 4"), 1);
  EXPECT_THAT(output, HasSubstr("bad.c:2: error: with a swap after frame 1, in frame 2 score is 2, expected 3"));
  EXPECT_EQ(run_line("check good.so --subject close-then-open"), 2);
}

TEST_F(CheckSubject, EverySwapMustBeSeen) {
  environment = {"RELOADS=0"};
  EXPECT_EQ(check("good.so --frames 10"), 3);
  environment = {"RELOADS=1"};
  EXPECT_EQ(check("good.so --frames 10"), 3);
  EXPECT_THAT(output, HasSubstr("after 2 of 10 frames, first after frame 8, the reload mapped no new copy"));
  environment = {"RELOADS=2"};
  EXPECT_EQ(check("good.so --frames 10"), 0) << output;
}

TEST_F(CheckSubject, NewTakesOverFromOld) {
  build("forgetful.c", concat(sound_tick, "void adopt(int* state) { if (getenv(\"OLD\")) state[1] = 0; }"),
        "-include stdlib.h");
  build("old.c", "void tick(int* state) { setenv(\"OLD\", \"\", 1); state[0] += ++state[1]; }", "-include stdlib.h");
  EXPECT_EQ(check("forgetful.so --frames 3"), 0) << output;
  EXPECT_EQ(check("old.so forgetful.so --frames 3"), 1);
  EXPECT_THAT(output, HasSubstr("right after an upgrade at frame 1, seed is 0, expected 1"));
  EXPECT_EQ(check("old.so good.so --frames 3 --strict"), 0) << output;
  EXPECT_THAT(output, HasSubstr("carried: score, seed"));
  EXPECT_EQ(check("absent.so good.so"), 2);
}

TEST_F(CheckSubject, ItsGamesOutputIsCompared) {
  build("loud.c", "static int has_begun;\nvoid tick(int* state) { ++*state; if (!has_begun++) puts(\"hello\"); }",
        "-include stdio.h");
  EXPECT_EQ(check("loud.so --frames 3"), 1);
  EXPECT_THAT(output, HasSubstr("in frame 2 line 1 on stdout is `hello`"));
}

TEST_F(CheckSubject, AReportOfUbsanIsNoPass) {
  build("wraps.c", "void tick(int* state) { *state += STEP; }", "-fsanitize=undefined -DSTEP=2000000000");
  EXPECT_EQ(check("wraps.so --frames 2"), 1);
  EXPECT_THAT(output, HasSubstr("signed integer overflow"));
  build("wraps.c", "void tick(int* state) { *state += STEP; }", "-fsanitize=undefined -DSTEP=2");
  EXPECT_EQ(check("wraps.so --frames 2"), 0) << output;
}

}  // namespace
}  // namespace swapgate::harness
