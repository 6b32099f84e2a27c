// What `trace` finds, and what it leaves alone.
#include "trace_fixture.hpp"

namespace swapgate::harness {
namespace {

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
    {"path", "use-after-unload", {"fopen failed with EFAULT", "save_path"}},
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
    {"replace", "stays-mapped", {"thread_local", "scratch"}, "-DSTICKY"},
    {"replace", "stays-mapped", {"nodelete"}, "-Wl,-z,nodelete"},
    {"next", "stays-mapped", {"spawn_count", "old value"}, "-DUNIQUE"},
    {"lookup", "stays-mapped", {"dlsym returned tick of one.so", "two.so (generation"}},
    {"literal", "use-after-unload", {"the text \"physics step\""}},
    {"stat", "use-after-unload", {"stat failed with EFAULT", "physics step"}},
    {"sendmsg", "use-after-unload", {"sendmsg failed with EFAULT", "send_kept_text"}},
    {"coroutine", "use-after-unload", {"return into patrol", "suspended in the module"}},
    {"handle", "use-after-unload", {"dlsym was given the handle of one.so"}},
    {"terminate_handler", "slot-in-image", {"the terminate handler", "print_backtrace"}},
    {"new_handler", "slot-in-image", {"the new handler", "print_backtrace"}},
    {"environment", "slot-in-image", {"an entry of the environment", "AUDIO_DRIVER=quiet"}},
    {"signal_stack", "slot-in-image", {"the signal stack", "spare_bytes"}},
    {"log_name", "slot-in-image", {"openlog", "goblins"}},
    {"timer", "slot-in-image", {"a timer", "on_timer"}},
    {"file_buffer", "slot-in-image", {"the stream on descriptor 0", "spare_bytes"}},
    {"stream_buffer", "slot-in-image", {"std::clog", "console_buffer"}},
    {"cookie_stream", "slot-in-image", {"fopencookie", "close_console"}},
    {"exit_handler", "slot-in-image", {"an exit handler", "flush_scores"}},
    {"fork_handler", "slot-in-image", {"a fork handler", "forget_process_id"}},
    {"abort_at_load", "crash-at-reload", {"SIGABRT", "two.so (generation 2)", "register_types"}},
    {"crash_at_unload", "crash-at-reload", {"SIGSEGV", "one.so (generation 1)", "release_twice"}},
    {"delete_unmade_key", "foreign-key", {"repeat_habit"}},
    {"build_table", "leak", {"allocated by build_table"}},
    {"map_table", "growth", {"the memory that map_table"}},
    {"take_key", "growth", {"pthread keys grew"}},
    {"forgotten", "stale-pointer", {"saved_callback"}},
    {"in_arena", "stale-pointer", {"a mapping of 1048576 bytes", "make_arena"}},
    {"in_thread", "stale-pointer", {"the thread-local callback_of_thread"}},
    {"in_container", "stale-pointer", {"the global callbacks_by_id"}},
    {"descriptors", "growth", {"descriptors grew"}},
    {"images", "growth", {"images grew"}},
};
INSTANTIATE_TEST_SUITE_P(, TracedBug, ::testing::ValuesIn(bugs),
                         [](const auto& each) { return concat(each.index, "_", each.param.story); });

// The images grow in the mended twins too.
TEST_F(Trace, AGenerationThatIsNeverClosedMustNotGoOnRunning) {
  build_engine();
  for (const auto& [story, culprit] :
       {std::pair{"old_pointer", "the global saved_callback"}, std::pair{"old_thread", "a thread still runs"}}) {
    run({"trace", "--", "./engine", story});
    EXPECT_THAT(output, AllOf(HasSubstr("[old-generation]"), HasSubstr(culprit)));
    EXPECT_EQ(run({"trace", "--", "./engine", story, "mended"}), 0) << output;
    EXPECT_THAT(output, Not(HasSubstr("[old-generation]")));
  }
}

TEST_F(Trace, AHangInAConstructorGetsItsStack) {
  build_engine();
  EXPECT_EQ(trace("./engine hang_at_load"), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("held in a constructor or destructor of two.so"), HasSubstr("register_types")));
}

TEST_F(Trace, ALibraryThatIsResidentOnPurposeIsNotBlamed) {
  build("resident.c", "static int calls;\nint tick(void) { return ++calls; }", "-Wl,-z,nodelete");
  build_engine();
  shell("cp resident.so one.so; cp one.so two.so");
  EXPECT_EQ(trace("./engine descriptors mended"), 0) << output;
}

TEST_F(Trace, ALibraryThatCameWithTheModuleMustGoWithIt) {
  build_engine();
  const auto build_with = [&](const std::string& linkage) {
    build("terrain.cpp", linkage + R"( int& starts() { static int start_count; return start_count; }
      extern "C" int start() { return ++starts(); })");
    build("one.c", "int start(void);\nint tick(void) { return start(); }", "-L. -l:terrain.so '-Wl,-rpath,$ORIGIN'");
    shell("cp one.so two.so");
  };
  build_with("inline");
  EXPECT_EQ(trace("./engine call mended"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("terrain.so came with the module"), HasSubstr("start_count")));
  build_with("static");
  EXPECT_EQ(trace("./engine call mended"), 0) << output;
}

TEST_F(Trace, ALibraryThatGoesWithTheModuleMustNotHaveThreads) {
  build_engine();
  shell("mv one.so saver.so");
  build("one.c", "int tick(void) { return 1; }", "-Wl,--no-as-needed -L. -l:saver.so '-Wl,-rpath,$ORIGIN'");
  shell("cp one.so two.so");
  EXPECT_EQ(trace("./engine thread"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("[thread-in-image]"), HasSubstr("link the program with that library")));
  EXPECT_EQ(trace("./engine thread mended"), 0) << output;
}

TEST_F(Trace, AThreadLocalOfAnEngineThatIsItselfLoadedIsNamed) {
  build_engine();
  build("core.c", R"(#include <dlfcn.h>
    _Thread_local void* cached_tick;
    int run(int is_mended) {
      for (int count = 0; count < 3; ++count) {
        void* module = dlopen("./one.so", RTLD_NOW);
        if (count == 0 || is_mended) cached_tick = dlsym(module, "tick");
        dlclose(module);
      }
      return 0;
    })");
  scratch.write("main.c", R"(#include <dlfcn.h>
    int main(int count, char** arguments) {
      return ((int (*)(int))dlsym(dlopen("./core.so", RTLD_NOW), "run"))(count > 1);
    })");
  shell("gcc main.c");
  EXPECT_EQ(trace("./a.out"), 1) << output;
  EXPECT_THAT(output, HasSubstr("the thread-local cached_tick in core.so"));
  EXPECT_EQ(trace("./a.out mended"), 0) << output;
}

TEST_F(Trace, AnotherPluginWithTheSameEntryIsNoReload) {
  build_engine();
  const auto build_plugin = [&](const char* file, const std::string& calls) {
    build(file, "#include <unistd.h>\nint tick(void) { return " + calls + "; }", "-s");
  };
  build_plugin("one.c", "getpid() + getppid() + getpgrp()");
  build_plugin("two.c", "getuid() + getgid() + getegid()");
  EXPECT_EQ(trace("./engine call mended"), 3) << output;
  build_plugin("two.c", "getpid() - getppid() - getpgrp()");
  EXPECT_EQ(trace("./engine call mended"), 0) << output;
}

TEST_F(Trace, GrowthIsCheckedOnlyAfterEnoughReloads) {
  build_engine();
  const auto checks_growth = [&](const char* story) {
    run({"trace", "--out", "swapgate-out", "--", "./engine", story, "mended"});
    return std::ranges::count(results().cases, "rule/growth", &reports::CaseResult::id) == 1;
  };
  EXPECT_FALSE(checks_growth("call"));
  EXPECT_TRUE(checks_growth("descriptors"));
}

TEST_F(Trace, ABaselineWithAnOddNameInItIsReadAgain) {
  build_engine();
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <stdio.h>
    int main(void) {
      const char* name = "./\"odd\\ \n\xff = [x].so";
      rename("one.so", name), dlopen(name, RTLD_NOW), rename("two.so", name);
      return !dlopen(name, RTLD_NOW);
    })");
  shell("gcc main.c");
  EXPECT_EQ(run_line("trace --baseline known.toml --update-baseline -- ./a.out"), 0) << output;
  build_engine();
  EXPECT_EQ(run_line("trace --baseline known.toml -- ./a.out"), 0) << output;
  EXPECT_THAT(read_bytes(scratch / "known.toml"), HasSubstr("stale-reopen"));
}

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
  EXPECT_EQ(trace("./engine probe"), 3);
  EXPECT_THAT(output, HasSubstr("only closed: one.so"));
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
