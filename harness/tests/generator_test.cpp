// Generations share what they can, and a scenario whose tool is missing is skipped and never passed.
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

class WithoutTools : public Workshop {
 protected:
  // The PATH then has every program of /usr/bin but those that match. GCC, unlike Clang, looks for a linker only there.
  void lack(const std::string& patterns) {
    shell("rm -rf bin; mkdir bin; cp -s /usr/bin/* bin 2>/dev/null || :; cd bin; rm -f " + patterns);
    environment = {"PATH=" + (scratch / "bin").native(), "CC=gcc", "CXX=g++"};
  }
};

TEST_F(WithoutTools, TheirScenariosAreSkippedWithTheReason) {
  lack("*ld.gold *ld.lld *mold rustc objcopy ninja g++");
  const std::map<std::string, std::string> tools{
      {"swap/linked-by-gold", "the linker gold"},  {"swap/linked-by-lld", "the linker lld"},
      {"swap/linked-by-mold", "the linker mold"},  {"swap/written-with-rust", "rustc"},
      {"swap/written-with-stl", "a C++ compiler"}, {"build/success", "Ninja"}};
  std::string filters = " --filter swap/code-change";
  for (const auto& [id, tool] : tools) filters += " --filter " + id;
  EXPECT_EQ(run_line("run" + filters), 0) << output;
  EXPECT_THAT(output, HasSubstr("installing the linker gold ("));
  for (const reports::CaseResult& result : results().cases) {
    const bool needs_one = tools.contains(result.id);
    EXPECT_EQ(result.verdict, needs_one ? reports::Verdict::skip : reports::Verdict::pass) << result.id;
    EXPECT_EQ(result.checked.empty(), needs_one) << result.id;
    EXPECT_THAT(result.reason, HasSubstr(needs_one ? tools.at(result.id) : ""));
  }
  EXPECT_EQ(run_line("run --filter swap/linked-by-gold"), 3) << output;
}

TEST_F(WithoutTools, OneThatIsThereButBrokenCountsAsMissing) {
  lack("ninja");
  shell("printf '#!/bin/sh\nexit 1\n' >bin/ninja; chmod +x bin/ninja");
  EXPECT_EQ(run_line("run --filter build/success"), 3) << output;
  EXPECT_THAT(output, HasSubstr("missing or broken on this machine: Ninja"));
}

TEST_F(WithoutTools, ABaselineStillAsksForWhatPassedElsewhere) {
  const std::string gate = "run --filter swap/code-change --filter swap/linked-by-lld --baseline known.toml";
  scratch.write("known.toml", "format = 1\n[known]\n[passed]\n'swap/linked-by-lld' = true\n");
  lack("*ld.lld");
  EXPECT_EQ(run_line(gate + " --update-baseline"), 0) << output;
  EXPECT_EQ(run_line(gate), 3) << output;
  EXPECT_THAT(output, HasSubstr("the baseline says that it passed"));
  EXPECT_EQ(run_line("report merge swapgate-out --out merged"), 3) << output;
}

TEST_F(WithoutTools, ASubjectThatCannotRunAtAllIsAnError) {
  lack("zig");
  for (const std::string command : {"run", "explore"}) {
    EXPECT_EQ(run({command, "--subject", "zig-module"}), 2) << output;
    EXPECT_THAT(output, HasSubstr("missing or broken on this machine: Zig"));
  }
}

class Parts : public Workshop {
 protected:
  void SetUp() override { ASSERT_EQ(run_line("subject init ."), 0); }

  int run_with_own_cache(const std::string& filter) {
    return run({"run", "--subject", ".", "--cache", "cache", "--filter", filter});
  }

  [[nodiscard]] std::ptrdiff_t count_in_cache(const std::string& name) const {
    return std::ranges::count(files_under(scratch / "cache"), Path(name), &Path::filename);
  }
};

TEST_F(Parts, ADialectIsCompiledOnceForAllThatItDoesNotMention) {
  ASSERT_EQ(run_with_own_cache("swap/linked-by-bfd"), 0) << output;
  EXPECT_GE(count_in_cache("module.so"), 3);
  EXPECT_EQ(count_in_cache("game.o"), 1);
}

TEST_F(Parts, ADialectGetsEachMacroThatItMentions) {
  for (const char* condition :
       {"defined SPECIMEN_TRAIT_BFD", "SPECIMEN_BEHAVIOUR == 2", "PASTE(SPECIMEN_TRAIT_, BFD)"}) {
    const std::string dialect = read_bytes(scratch / "dialect.c");
    scratch.write("dialect.c",
                  concat(dialect, "#define PASTE(a, b) a##b\n#if ", condition, "\n#error it was given\n#endif\n"));
    EXPECT_EQ(run_with_own_cache("swap/linked-by-bfd"), 2) << condition;
    EXPECT_THAT(output, AllOf(HasSubstr("it was given"), Not(HasSubstr("dialect is broken"))));
    scratch.write("dialect.c", dialect);
  }
}

TEST_F(Parts, ADialectThatIsSavedDuringARunLeavesNothingStale) {
  scratch.write("edit.c", R"(#if SPECIMEN_BEHAVIOUR == 2
    __attribute__((constructor)) static void crash(void) { __builtin_trap(); }
    #endif
  )");
  // Two starts are the handshake's, and the third is the scenario's.
  scratch.write("start", R"sh(here=$(dirname "$0")
    echo >>"$here/starts"
    [ "$(wc -l <"$here/starts")" != 3 ] || cat "$here/edit.c" >>"$here/dialect.c"
    exec "$here/adapter")sh");
  scratch.write("subject.toml",
                replace_all(read_bytes(scratch / "subject.toml"), R"(["./adapter"])", "['sh', '{here}/start']"));
  run_with_own_cache("swap/code-change");
  EXPECT_EQ(run_with_own_cache("swap/code-change"), 1) << output;
}

TEST_F(Parts, ADialectMayLeanOnWhatTheRestOfTheSpecimenIncludes) {
  shell("echo 'int own_number(void) { return read_stamp().generation + getpid(); }' >>dialect.c");
  EXPECT_EQ(run_with_own_cache("swap/code-change"), 0) << output;
  EXPECT_EQ(count_in_cache("game.o"), 0);
}

}  // namespace
}  // namespace swapgate::harness
