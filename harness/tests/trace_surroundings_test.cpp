// `trace` under other allocators, on a machine that denies it something, and when it is stopped.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "trace_fixture.hpp"

namespace swapgate::harness {
namespace {

class TraceUnder : public Trace, public ::testing::WithParamInterface<const char*> {};

TEST_P(TraceUnder, AnAllocatorItWorksAndStaysQuiet) {
  build_engine();
  const std::string engine = concat("LD_PRELOAD=$LD_PRELOAD:", soname_of(GetParam()), " ./engine ");
  EXPECT_EQ(trace(engine + "build_table mended"), 0) << output;
  EXPECT_THAT(output, HasSubstr("the heap is not glibc's"));
  EXPECT_EQ(trace(engine + "call"), 1) << output;
  EXPECT_THAT(output, HasSubstr("the global saved_callback"));
}

INSTANTIATE_TEST_SUITE_P(, TraceUnder, ::testing::Values("libmimalloc", "libtcmalloc_minimal", "libjemalloc"),
                         [](const auto& each) { return each.param; });

TEST_F(Trace, AnAllocatorThatIsPartOfTheProgramIsLeftAlone) {
  build_engine();
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <string.h>
    static _Alignas(16) char pool[1 << 22], *top = pool;
    void* malloc(size_t size) {
      char* header = memset(top, 0x55, 16);
      top += 16 + (size + 15) / 16 * 16;
      return header + 16;
    }
    void* calloc(size_t count, size_t size) { return malloc(count * size); }
    void* realloc(void* old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
    void free(void* block) {}
    int main(void) {
      for (int count = 0; count < 3; ++count) dlclose(dlopen(strdup("./one.so"), RTLD_NOW));
    })");
  shell("gcc -fno-builtin main.c");
  EXPECT_EQ(run_line("trace -- ./a.out"), 0) << output;
}

TEST_F(Trace, TheHeapStaysWhereItIsBesideAnAuditorOfBindings) {
  build("auditor.c", R"(#include <elf.h>
    unsigned la_version(unsigned version) { return version; }
    Elf64_Addr la_symbind64(Elf64_Sym* symbol) { return symbol->st_value; })",
        "-nostdlib");
  trace(R"(LD_AUDIT=$LD_AUDIT:./auditor.so grep -c '\[heap]' /proc/self/maps)");
  EXPECT_THAT(output, ::testing::StartsWith("1\n"));
}

class HinderedTrace : public Trace {
 protected:
  static constexpr int kills = 0;  // In place of an error.

  // Root may look into any process, unless it gives up that right. The output ends with the exit code.
  void run_without_privilege(const std::string& arguments) {
    shell(concat(::geteuid() == 0 ? "setpriv --bounding-set=-sys_ptrace --inh-caps=-sys_ptrace " : "", program_path,
                 " ", arguments, " || echo exit $?"));
  }

  // A library that is built with `-include closing.h` makes its process one that others cannot look into.
  void write_closing_header() {
    scratch.write("closing.h", R"(#include <sys/prctl.h>
      __attribute__((constructor)) static void close_process(void) { prctl(PR_SET_DUMPABLE, 0); })");
  }

  int trace_without(int call, int error, const std::string& story) {
    Words words{WITHOUT_CALL, concat(call), concat(error), program_path, "trace", "--", "./engine"};
    std::ranges::copy(split(story), std::back_inserter(words));
    const Finished finished = run_to_end({.arguments = words, .folder = scratch.path()});
    output = finished.output;
    return finished.exit.code;
  }
};

TEST_F(HinderedTrace, DoesNotPassWhatItCouldNotWatch) {
  build_engine();
  EXPECT_EQ(trace_without(SYS_inotify_add_watch, ENOSPC, "call mended"), 3) << output;
  EXPECT_THAT(output, HasSubstr("max_user_watches"));
  EXPECT_EQ(trace_without(SYS_inotify_init1, EMFILE, "call mended"), 2) << output;
  EXPECT_EQ(trace_without(SYS_get_robust_list, EPERM, "in_thread"), 3) << output;
  EXPECT_THAT(output, HasSubstr("get_robust_list is denied"));
  EXPECT_NE(trace_without(SYS_pidfd_open, ENOSYS, "overwrite"), 0) << output;
}

TEST_F(HinderedTrace, SaysThatPtraceIsDenied) {
  build_engine();
  for (const auto& [error, story] : {std::pair{EPERM, "thread"}, {kills, "thread"}, {EPERM, "old_thread"}}) {
    EXPECT_EQ(trace_without(SYS_ptrace, error, story), 3) << output;
    EXPECT_THAT(output, AllOf(HasSubstr("ptrace is denied"), HasSubstr("SYS_PTRACE")));
  }
  EXPECT_EQ(trace_without(SYS_ptrace, kills, "call mended"), 0) << output;
}

TEST_F(HinderedTrace, ReadsMemoryInAnotherWayIfItMust) {
  build_engine();
  for (const int error : {EPERM, kills}) {
    EXPECT_EQ(trace_without(SYS_process_vm_readv, error, "call"), 1) << output;
    EXPECT_THAT(output, HasSubstr("saved_callback"));
  }
}

TEST_F(HinderedTrace, SaysWhyMemoryCannotBeRead) {
  write_closing_header();
  build_engine("-include closing.h");
  run_without_privilege("trace -- ./engine call mended");
  EXPECT_THAT(output, AllOf(HasSubstr("PR_SET_DUMPABLE"), HasSubstr("exit 3")));
}

TEST_F(HinderedTrace, CheckSaysWhyItNamesNoCause) {
  write_closing_header();
  shell(R"(gcc -g -shared -fPIC -I"$INCLUDE" -D_GNU_SOURCE= -include closing.h "$FIXTURES/flawed_game.c" \
           -DFLAW='"static-seed"' -o game.so)");
  run_without_privilege("check game.so --frames 4");
  EXPECT_THAT(output,
              AllOf(HasSubstr("the cause was not looked for"), HasSubstr("PR_SET_DUMPABLE"), HasSubstr("exit 1")));
}

TEST_F(HinderedTrace, DoesNotPassAModuleThatItHadNoRoomToCopy) {
  build_engine();
  shell(concat("trap '' XFSZ; ulimit -f 4; ", program_path, " trace -- ./engine call mended || echo exit $?"));
  EXPECT_THAT(output, AllOf(HasSubstr("cannot be copied"), HasSubstr("exit 3")));
}

TEST_F(HinderedTrace, AProcessThatIsKilledDuringAReloadIsNoHindrance) {
  build("plain.c", "int tick(void) { return 1; }");
  shell(concat("exec ", quote(program_path), " trace --strict -- ", quote(KILLED_RELOADER), " $$"));
  EXPECT_THAT(output, AllOf(HasSubstr("reloaded: plain.so"), ::testing::Not(HasSubstr("the heap is not glibc's"))));
}

TEST_F(HinderedTrace, DoesNotPassAProcessThatCouldNotReachIt) {
  build_engine();
  scratch.write("main.c", R"(#include <dlfcn.h>
    int dup(int);
    int main(void) {
      void* module = dlopen("./one.so", RTLD_NOW);
      while (dup(0) >= 0) continue;
      return dlclose(module);
    })");
  shell("gcc main.c");
  EXPECT_EQ(trace("./engine call mended; ulimit -n 64; ./a.out"), 3) << output;
  EXPECT_THAT(output, HasSubstr("no descriptor left"));
}

TEST_F(Trace, FollowsAChildWithAnEnvironmentOfItsOwn) {
  build_engine();
  EXPECT_EQ(trace("env -i ./engine call || true"), 1) << output;
  EXPECT_EQ(trace("LD_PRELOAD=libm.so.6 LD_AUDIT= ./engine call || true"), 1) << output;
  EXPECT_EQ(trace("env -i ./engine call mended"), 0) << output;
}

TEST_F(Trace, KeepsOneCopyOfAFileHoweverOftenItIsLoaded) {
  build_engine();
  shell("mkdir temporary");
  environment = {"TMPDIR=" + (scratch / "temporary").native()};
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <stdlib.h>
    int main(void) {
      for (int count = 0; count < 12; ++count) dlclose(dlopen("./one.so", RTLD_NOW));
      return system("echo $(find temporary -type f | wc -l) copies");
    })");
  shell("gcc main.c");
  EXPECT_EQ(trace("./a.out"), 0) << output;
  EXPECT_THAT(output, ::testing::StartsWith("1 copies"));
}

class StoppedTrace : public Trace, public ::testing::WithParamInterface<int> {};

// The engine has left its parent's session. The output ends when all that could write to it have ended.
TEST_P(StoppedTrace, LeavesNoProcessAndNoFile) {
  build_engine();
  shell("mkdir temporary; mkfifo started");
  environment = {"TMPDIR=" + (scratch / "temporary").native()};
  const std::string script = concat("setsid ./engine wait >started & read -r id <started; echo $id >engine.id; ",
                                    "kill -", GetParam(), " $(awk '/^PPid/ { print $2 }' /proc/$PPID/status); wait");
  EXPECT_EQ(run({"trace", "--", "sh", "-c", script}), GetParam() == SIGKILL ? -1 : 3) << output;
  EXPECT_TRUE(wait_for_end(std::stoi(read_bytes(scratch / "engine.id")), {}));
  EXPECT_TRUE(fs::is_empty(scratch / "temporary"));
}

INSTANTIATE_TEST_SUITE_P(, StoppedTrace, ::testing::Values(SIGINT, SIGTERM, SIGKILL),
                         [](const auto& each) { return std::string(::sigabbrev_np(each.param)); });

}  // namespace
}  // namespace swapgate::harness
