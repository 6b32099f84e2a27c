// Neither the machine nor the environment may fake or hide a sanitizer's report.
#include <sys/personality.h>
#include <sys/syscall.h>

#include <cerrno>

#include "targets/linux/sanitizer_log.hpp"
#include "targets/linux/sanitizer_options.hpp"
#include "targets/linux/sanitizer_reports.hpp"
#include "targets/linux/sanitizer_trouble.hpp"
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A program that is linked there is in the way of AddressSanitizer's shadow memory.
constexpr const char* in_the_shadow = "-fPIE -pie -Wl,-Ttext-segment=0x10000000000";
// With 32 random bits, Linux sometimes puts a program there. It is where GCC 12's AddressSanitizer has its heap.
constexpr const char* in_the_old_heap = "-fPIE -pie -Wl,-Ttext-segment=0x610000000000";

TEST(SanitizerOptions, OnlyThoseThatHideNothingAreKept) {
  const SortedOptions options = sort_sanitizer_options(
      "detect_leaks=0:detect_leaks=true,external_symbolizer_path='/a b:c' log_path=\"x:y\"\n"
      "malloc_context_size=1::malloc_context_size=50:include=more:newly_invented=1:verbosity:color='never");
  EXPECT_THAT(options.kept,
              ElementsAre("detect_leaks=true", "external_symbolizer_path='/a b:c'", "malloc_context_size=50"));
  EXPECT_THAT(options.dropped, ElementsAre("detect_leaks=0", "log_path=\"x:y\"", "malloc_context_size=1",
                                           "include=more", "newly_invented=1", "verbosity", "color='never"));
  EXPECT_THAT(sort_sanitizer_options(" :,").dropped, IsEmpty());
}

TEST(SanitizerOutput, TroubleOfTheMachineIsToldFromABug) {
  const std::string fatal = "==7==LeakSanitizer has encountered a fatal error.\n";
  const std::string again =
      "WARNING: ThreadSanitizer: memory layout is incompatible, possibly due to high-entropy ASLR.";
  std::string endless;
  std::string many_crashes;
  for (int count = 0; count < 2000; ++count) {
    endless += "AddressSanitizer:DEADLYSIGNAL\n";
    many_crashes += "AddressSanitizer:DEADLYSIGNAL\n==7==ERROR: AddressSanitizer: SEGV on unknown address\n";
  }
  const std::string denied =
      "ThreadSanitizer: CHECK failed: tsan_platform_linux.cpp:282 \"((personality(old_personality | "
      "ADDR_NO_RANDOMIZE))) != ((-1))\"";
  for (const std::string& trouble : {fatal, endless, denied})
    EXPECT_THROW(require_working_sanitizers(trouble), SanitizerTrouble) << trouble.substr(0, 80);
  for (const std::string& other : {"Tracer caught signal 11: addr=0x0\n" + fatal, many_crashes, again})
    EXPECT_NO_THROW(require_working_sanitizers(other)) << other.substr(0, 80);
  EXPECT_THAT(find_sanitizer_reports(again), IsEmpty());
}

TEST(SanitizerOutput, AReportIsFoundOnceAmongMuchElse) {
  const testing::Scratch folder;
  SanitizerLog log(folder.path());
  const std::string chatter = std::string(std::size_t{1} << 20U, '.') + "\n";
  log.note_output(chatter + "game.c:3:9: runtime er");
  log.note_output("ror: signed integer overflow\n" + chatter);
  folder.write("sanitizer.7", "WARNING: ThreadSanitizer: data race\n");
  EXPECT_THAT(log.take_reports(), ElementsAre(HasSubstr("integer overflow"), HasSubstr("data race")));
  EXPECT_THAT(log.take_reports(), IsEmpty());
}

class Sanitized : public Workshop {
 protected:
  // The starter subject, with AddressSanitizer in its adapter and its modules.
  void make_subject(const std::string& adapter_flags = "", const std::string& command = "'./adapter'") {
    ASSERT_EQ(run_line("subject init ."), 0) << output;
    shell(concat(R"(gcc -fsanitize=address -I"$SHARE/adapter" adapter.c reloader.c -o adapter )", adapter_flags));
    scratch.write("subject.toml", concat("format = 1\ndialect = 'dialect.c'\ncompiler = ['gcc']\ncommand = [", command,
                                         "]\ncompile_flags = ['-fsanitize=address']\n"
                                         "link_flags = ['-fsanitize=address']\n"));
  }

  void make_engine(const std::string& flags) {
    shell(concat(R"(gcc -g "$FIXTURES/small_engine.c" -o engine )", flags));
    shell(R"(gcc -g -shared -fPIC "$FIXTURES/small_game.c" -o game.so)");
  }

  int run_without(long call, const std::string& line) {
    os::Command denied = command(split(line));
    denied.arguments.insert(denied.arguments.begin(), {WITHOUT_CALL, concat(call), concat(EPERM)});
    const Finished finished = run_to_end(denied);
    output = finished.output;
    return finished.exit.code;
  }

  static constexpr const char* one_scenario = "run --subject . --filter swap/code-change";
  static constexpr const char* on_the_engine = "run --module game.so --filter swap/code-change -- ./engine {module}";
};

TEST_F(Sanitized, NoVariableTakesAReportAway) {
  make_subject();
  scratch.write("leak.toml", "format = 1\nsteps = ['reload bad']\ngenerations.bad.traits = ['canary-leak']\n");
  scratch.write("all", "leak:*\n");
  for (const char* variable : {"ASAN_OPTIONS=detect_leaks=0", "LSAN_OPTIONS=log_path=/dev/null:exitcode=0",
                               "LSAN_OPTIONS=suppressions={}/all", "UBSAN_OPTIONS=leak_check_at_exit=0"}) {
    environment = {replace_all(variable, "{}/all", quote((scratch / "all").native()))};
    EXPECT_EQ(run_line("replay leak.toml --subject ."), 1) << variable << output;
    EXPECT_THAT(output, AllOf(HasSubstr("swapgate: ignoring"), HasSubstr("leak of 320 byte")));
  }
  environment = {"ASAN_OPTIONS=detect_leaks=1:strict_string_checks=1"};
  EXPECT_EQ(run_line(one_scenario), 0) << output;
  EXPECT_THAT(output, Not(HasSubstr("ignoring")));
}

TEST_F(Sanitized, OnlyASanitizedSubjectLosesItsRandomAddresses) {
  if (::personality(0xffffffff) != 0) GTEST_SKIP() << "the test itself has no random addresses";
  make_subject("", "'sh', '-c', 'cat /proc/self/personality >\"$0/seen\"; exec \"$0/adapter\"', '{here}'");
  ASSERT_EQ(run_without(SYS_personality, one_scenario), 0) << output;
  EXPECT_EQ(read_bytes(scratch / "seen"), "00000000\n");
  if (!run_to_end({.arguments = {"setarch", "-R", "true"}}).exit.succeeded()) GTEST_SKIP() << "personality is denied";
  ASSERT_EQ(run_line(one_scenario), 0) << output;
  EXPECT_EQ(read_bytes(scratch / "seen"), "00040000\n");
  shell(R"(gcc -I"$SHARE/adapter" adapter.c reloader.c -o adapter; sed -i /_flags/d subject.toml)");
  ASSERT_EQ(run_line(one_scenario), 0) << output;
  EXPECT_EQ(read_bytes(scratch / "seen"), "00000000\n");
}

TEST_F(Sanitized, ARuntimeThatCannotStartIsAnErrorInEachCommand) {
  make_subject(in_the_shadow);
  for (const char* line : {one_scenario, "explore --subject . --runs 1",
                           "replay " BUILD_PREFIX "/share/swapgate/scenarios/swap/code-change.toml --subject ."}) {
    EXPECT_EQ(run_without(SYS_personality, line), 2) << output;
    EXPECT_THAT(output, AllOf(HasSubstr("Shadow memory range"), HasSubstr("sysctl vm.mmap_rnd_bits=28"),
                              Not(HasSubstr("adapter or dialect is broken"))));
  }
  make_engine(concat("-fsanitize=address ", in_the_shadow));
  EXPECT_EQ(run_line(on_the_engine), 2) << output;
  EXPECT_THAT(output, HasSubstr("a sanitizer cannot start"));
}

TEST_F(Sanitized, ARuntimeThatFaultsWithoutEndIsAnErrorEvenBehindAScript) {
  make_engine(concat("-fsanitize=address ", in_the_old_heap));
  shell("ASAN_OPTIONS=handle_segv=0:suppressions=/dev/null/none ./engine || :");
  if (contains(output, "failed to read")) GTEST_SKIP() << "this AddressSanitizer has its heap elsewhere";
  EXPECT_EQ(run_line(on_the_engine), 2) << output;
  EXPECT_THAT(output, HasSubstr("engine ends with SIGSEGV at once"));

  scratch.write("start.sh", "exec ./engine \"$1\"");
  EXPECT_EQ(run_line("run --module game.so --filter swap/code-change -- sh start.sh {module}"), 2) << output;
  EXPECT_THAT(output, HasSubstr("DEADLYSIGNAL without end"));
  make_subject(in_the_old_heap, "'sh', '-c', 'exec \"$0/adapter\"', '{here}'");
  EXPECT_EQ(run_line(one_scenario), 2) << output;
  EXPECT_THAT(output, HasSubstr("DEADLYSIGNAL without end"));
}

TEST_F(Sanitized, ALeakCheckThatMayNotUsePtraceIsAnError) {
  make_subject();
  EXPECT_EQ(run_without(SYS_ptrace, one_scenario), 2) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("LeakSanitizer cannot look for leaks"), HasSubstr("--cap-add SYS_PTRACE")));
  shell(R"(echo 'const char* __asan_default_options(void) { return "detect_leaks=0"; }' >>adapter.c
           gcc -fsanitize=address -I"$SHARE/adapter" adapter.c reloader.c -o adapter)");
  EXPECT_EQ(run_without(SYS_ptrace, one_scenario), 0) << output;
}

TEST_F(Sanitized, ADebuggerThatMayNotAttachIsAnError) {
  EXPECT_EQ(run_without(SYS_ptrace, "replay " BUILD_PREFIX "/share/swapgate/scenarios/schema/swapped-fields.toml "
                                    "--subject close-then-open --gdb"),
            2);
  EXPECT_THAT(output, HasSubstr("ptrace is denied"));
}

TEST_F(Sanitized, AReportOfAnEngineThatLivesOnIsAFinding) {
  make_engine("-fsanitize=address,undefined");
  EXPECT_EQ(run_line("run --module game.so --filter crash/*-constructor-segfault -- ./engine {module}"), 0) << output;
  EXPECT_THAT(output, ::testing::ContainsRegex("holds: [^\n]*sanitizer"));
  // It overflows when a generation starts in a world that has been played.
  shell(R"(sed 's/world->on_frame = add_bonus;/&  volatile int most = 0x7fffffff; most += world->frames > 0;/' \
               "$FIXTURES/small_game.c" >game.c
           gcc -g -shared -fPIC -fsanitize=undefined -I"$FIXTURES" game.c -o game.so)");
  environment = {"UBSAN_OPTIONS=log_path=/dev/null"};
  EXPECT_EQ(run_line(on_the_engine), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("[sanitizer, 1 scenario]"), HasSubstr("signed integer overflow")));
}

}  // namespace
}  // namespace swapgate::harness
