#include "workshop.hpp"

namespace swapgate::harness {
namespace {

class Trace : public Workshop {
 protected:
  // The engine finds the modules by its RUNPATH alone.
  void build_engine(const std::string& module_flags = "", const std::string& engine_flags = "") {
    shell(engine_flags.empty() ? "cp " TRACED_ENGINE " engine"
                               : "g++ -g $FIXTURES/traced_engine.cpp -o engine '-Wl,-rpath,$ORIGIN' " + engine_flags);
    shell(module_flags.empty() ? "cp " TRACED_GAMES "1.so one.so; cp " TRACED_GAMES "2.so two.so"
                               : concat("game() { g++ -g -shared -fPIC $FIXTURES/traced_game.cpp ", module_flags,
                                        " \"$@\"; }; game -o one.so; game -DGENERATION=2 -o two.so"));
  }

  int trace(const std::string& command) { return run({"trace", "--strict", "--", "bash", "-ec", command}); }
};

struct Bug {
  const char* story;
  const char* rule;
  Words mentions;
  const char* module_flags = "";  // If there are any, the mended twin is the module without them.
};

class TracedBug : public Trace, public ::testing::WithParamInterface<Bug> {};

TEST_P(TracedBug, IsReportedAndItsCureIsNot) {
  const Bug& bug = GetParam();
  build_engine(bug.module_flags);
  EXPECT_EQ(run({"trace", "--strict", "--", "./engine", bug.story}), 1) << output;
  EXPECT_THAT(output, HasSubstr(concat("[", bug.rule, "]")));
  for (const std::string& text : bug.mentions) EXPECT_THAT(output, HasSubstr(text));
  build_engine();
  EXPECT_EQ(run({"trace", "--strict", "--", "./engine", bug.story, "mended"}), 0) << output;
}

const std::vector<Bug> bugs{
    {"call",
     "use-after-unload",
     {"call of tick", "one.so (generation 1)", "keep_callback", "the global saved_callback", "was unloaded by"}},
    {"read", "use-after-unload", {"read of high_score", "the global saved_score"}},
    {"write", "use-after-unload", {"write of high_score"}},
    {"table", "use-after-unload", {"a heap block", "at offset 16", "make_table"}},
    {"vtable", "use-after-unload", {"Goblin", "a heap block", "allocated by spawn"}},
    {"deleted", "use-after-unload", {"call of tick", "traced_game.cpp:"}},
    {"caught", "use-after-unload", {"recovered", "call of tick"}},
    {"forked", "use-after-unload", {"call of tick"}},
    {"late", "use-after-unload", {"one.so (generation 1)"}},
    {"blocked", "use-after-unload", {"call of tick"}},
    {"path", "use-after-unload", {"read of save_path"}},
    {"namespace", "use-after-unload", {"call of tick"}},
    {"deep_key", "handler-in-image", {"free_scratch"}},
    {"global", "stays-mapped", {"RTLD_GLOBAL", "uses the old generation"}},
    {"mapped", "overwritten", {"one.so"}},
    {"moved", "stale-reopen", {"one.so"}},
    {"thread", "thread-in-image", {"autosave_loop"}},
    {"handler", "handler-in-image", {"SIGUSR1", "on_user_signal"}},
    {"key", "handler-in-image", {"free_scratch"}},
    {"reopen", "stale-reopen", {"one.so"}},
    {"overwrite", "overwritten", {"one.so"}},
    {"replace", "stays-mapped", {"thread_local"}, "-DSTICKY"},
    {"replace", "stays-mapped", {"nodelete"}, "-Wl,-z,nodelete"},
    {"next", "stays-mapped", {"spawn_count", "old value"}, "-DUNIQUE"},
    {"forgotten", "stale-pointer", {"saved_callback"}},
    {"descriptors", "growth", {"descriptors grew"}},
    {"images", "growth", {"images grew"}},
};
INSTANTIATE_TEST_SUITE_P(, TracedBug, ::testing::ValuesIn(bugs),
                         [](const auto& each) { return concat(each.index, "_", each.param.story); });

TEST_F(Trace, AWarningBlocksOnlyWhenStrictAndABaselineAcceptsAnError) {
  build_engine();
  EXPECT_EQ(run_line("trace -- ./engine forgotten"), 0) << output;
  run_line("trace --baseline known.toml --update-baseline -- ./engine handler");
  EXPECT_EQ(run_line("trace --baseline known.toml -- ./engine handler"), 0) << output;
  EXPECT_EQ(run_line("trace --baseline known.toml -- ./engine key"), 1) << output;
}

TEST_F(Trace, WhatWasNotSeenOrFailedIsNoPass) {
  build_engine();
  EXPECT_EQ(trace("echo 'int main(void) { return 0; }' | gcc -xc -"), 3);
  EXPECT_EQ(trace("./engine call mended; exit 5"), 3);
  EXPECT_THAT(output, HasSubstr("status 5"));
  EXPECT_EQ(run_line("trace -- ./absent"), 2);
  shell("echo 'int main(void) { return 0; }' | gcc -static -xc - -o static");
  EXPECT_EQ(run_line("trace -- ./static"), 3);
  EXPECT_THAT(output, HasSubstr("linked statically"));
}

TEST_F(Trace, FollowsChildrenWhoseFailureIsHiddenAndLeavesTheStreamsAlone) {
  build_engine();
  EXPECT_EQ(trace("sh -c './engine call' || true"), 1) << output;
  shell(concat("echo 5 | ", program_path, " trace -- sh -c 'cat; ./engine write mended' 2>/dev/null"));
  EXPECT_EQ(output, "5\n7\n");
}

TEST_F(Trace, AnAsanBuildWorksAndStillReportsItsOwnFaults) {
  build_engine("-fsanitize=address", "-fsanitize=address");
  environment = {"LD_LIBRARY_PATH=" + scratch.path().native()};  // ASan's dlopen loses the RUNPATH, also alone.
  EXPECT_EQ(trace("./engine call mended"), 0) << output;
  EXPECT_EQ(trace("./engine call"), 1);
  EXPECT_THAT(output, HasSubstr("the global saved_callback"));
  EXPECT_EQ(trace("./engine overflow"), 3);
  EXPECT_THAT(output, HasSubstr("AddressSanitizer: heap-buffer-overflow"));
}

TEST_F(Trace, ATsanBuildStartsThoughItNeedsMuchStaticTls) {
  build_engine("-fsanitize=thread", "-fsanitize=thread");
  environment = {"LD_LIBRARY_PATH=" + scratch.path().native()};
  EXPECT_EQ(trace("./engine call mended"), 0) << output;
  EXPECT_EQ(trace("./engine call"), 1) << output;
}

TEST_F(Trace, AThreadThatIsLookedAtSeesNoInterruption) {
  build_engine();
  EXPECT_EQ(trace("./engine epoll"), 0) << output;
}

TEST_F(Trace, ANewModuleThatGetsAnOldLibraryIsReported) {
  build("rules.c", "int rule(void) { return 1; }");
  build("game.c", "int rule(void);\nint tick(void) { return rule(); }", "-L. -l:rules.so '-Wl,-rpath,$ORIGIN'");
  build("next.c", "int rule(void) { return 2; }");
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <stdio.h>
    int main(int count, char** arguments) {
      void* old = dlopen("./game.so", RTLD_NOW);
      if (count > 1) rename(arguments[1], "rules.so");
      return !dlopen("./game2.so", RTLD_NOW) || dlclose(old);
    })");
  shell("gcc main.c; cp game.so game2.so");
  EXPECT_EQ(trace("./a.out"), 0) << output;
  EXPECT_EQ(trace("./a.out next.so"), 1);
  EXPECT_THAT(output, HasSubstr("the old code of rules.so"));
}

TEST_F(Trace, AFailedOpenKeepsItsMessage) {
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <malloc.h>
    #include <stdio.h>
    int main(void) { return dlopen("absent.so", RTLD_NOW) || malloc_usable_size(NULL) || puts(dlerror()) < 0; })");
  shell("gcc main.c");
  trace("./a.out");
  EXPECT_THAT(output, HasSubstr("absent.so: cannot open"));
}

TEST_F(Trace, RealProgramsThatUnloadCorrectlyGetNoWord) {
  build("plain.c", "int tick(void) { return 1; }");
  scratch.write("reload.py", R"(import ctypes, _ctypes
for _ in range(8):
    library = ctypes.CDLL("./plain.so")
    assert library.tick() == 1
    _ctypes.dlclose(library._handle)
    del library
)");
  scratch.write("reload.pl", R"(require DynaLoader;
    for (1 .. 8) {
      my $library = DynaLoader::dl_load_file("./plain.so") or die;
      DynaLoader::dl_find_symbol($library, "tick") or die;
      DynaLoader::dl_unload_file($library) or die;
    })");
  scratch.write("gmodule.c", R"(#include <gmodule.h>
    int main(void) {
      for (int count = 0; count < 8; ++count) {
        int (*tick)(void);
        GModule* module = g_module_open("./plain.so", G_MODULE_BIND_LOCAL);
        if (!g_module_symbol(module, "tick", (gpointer*)&tick) || tick() != 1 || !g_module_close(module)) return 1;
      }
    })");
  shell("gcc gmodule.c -o gmodule $(pkg-config --cflags --libs gmodule-2.0); cp /usr/lib/bash/basename builtin.so");
  for (const char* command :
       {"/usr/bin/python3 reload.py", "perl reload.pl", "./gmodule",
        "for n in 1 2 3 4 5 6 7 8; do enable -f ./builtin.so basename; basename /a/b; enable -d basename; done"}) {
    EXPECT_EQ(run({"trace", "--", "bash", "-ec", command}), 0) << command << "\n" << output;
    EXPECT_THAT(output, AllOf(HasSubstr("8 closes"), Not(HasSubstr("error:"))));
  }
}

TEST_F(Trace, ASubjectCanBePutUnderIt) {
  EXPECT_EQ(run_line("run --trace --filter swap/*"), 0) << output;
  EXPECT_EQ(run_line("run --trace --subject rust-libloading --filter swap/code-change"), 1);
  EXPECT_THAT(output, HasSubstr("[stale-reopen]"));
  EXPECT_EQ(run_line("explore --trace --runs 2"), 0) << output;
}

}  // namespace
}  // namespace swapgate::harness
