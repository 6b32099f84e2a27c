// Other people's reloaders, as their maintainers would put them under the gate.
#include "program.hpp"

namespace swapgate::harness {
namespace {

using ::testing::Not;

TEST_F(Program, QuietLeaksAndStalePointersAreCaught) {
  const Path subject = scratch.write(
      "subject.toml", concat("format = 1\ncommand = ['", BUILD_PREFIX, "/harness/tests/sloppy_subject']\n",
                             "dialect = '{share}/subjects/close-then-open/dialect.c'"));
  for (const auto& [sin, finding] : {std::pair{"none", "1 passed"},
                                     {"memfd", "still mapped"},
                                     {"copies", "files are left"},
                                     {"zombie", "never reaped"},
                                     {"stale", "1 failed"}}) {
    environment = {concat("SLOPPY=", sin)};
    run({"run", "--filter", "swap/code-change", "--subject", subject});
    EXPECT_THAT(output, HasSubstr(finding));
  }
}

TEST_F(Program, TheCacheNoticesAnEditToAnythingThatTheDialectIncludes) {
  scratch.write("dialect.c", "#include \"engine headers/extra.h\"\n#include \"close-then-open/dialect.c\"\n");
  scratch.write("engine headers/extra.h", "");
  const Path subject = scratch.write("subject.toml",
                                     "format = 1\ncommand = ['{programs}/swapgate-close-then-open']\ndialect = "
                                     "'dialect.c'\ncompile_flags = ['-I{share}/subjects']");
  const Words arguments{"run", "--filter", "swap/same-bytes", "--subject", subject, "--cache", "cache"};
  EXPECT_EQ(run(arguments), 0) << output;
  scratch.write("engine headers/extra.h", "#error edited");
  EXPECT_EQ(run(arguments), 2);
  EXPECT_THAT(output, HasSubstr("#error edited"));
}

class OwnSubject : public Program {
 protected:
  void SetUp() override { ASSERT_EQ(run({"subject", "init", "my engine"}), 0); }

  void edit(const char* name, std::string_view from, std::string_view to) {
    const std::string text = read_bytes(scratch / "my engine" / name);
    ASSERT_THAT(text, HasSubstr(std::string(from)));
    write_bytes(scratch / "my engine" / name, replace_all(text, from, to));
  }

  int judge(const char* filter, const Words& more = {}) {
    Words arguments{"run", "--subject", "my engine", "--filter", filter};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run(arguments);
  }
};

TEST_F(OwnSubject, StartsOutWorkingAndIsNeverOverwritten) {
  EXPECT_EQ(judge("*"), 0) << output;
  EXPECT_EQ(run({"explore", "--subject", "my engine", "--runs", "3"}), 0) << output;
  EXPECT_EQ(run({"explore", "--subject", "my engine", "--seed", "14", "--runs", "1"}), 0) << output;
  edit("adapter.c", "/* Puts", "/* Mine. Puts");
  EXPECT_EQ(run({"subject", "init", "my engine"}), 2);
  EXPECT_THAT(read_bytes(scratch / "my engine/adapter.c"), HasSubstr("Mine"));
}

TEST_F(OwnSubject, AnExpectationThatDoesNotBindItIsNamed) {
  scratch.write("wrong.toml",
                "format = 1\nabout = 'x'\nsteps = [{ do = 'reload next', expect = 'refused' }]\n[generations.next]\n");
  EXPECT_EQ(run({"replay", "wrong.toml", "--subject", "my engine"}), 0) << output;
  EXPECT_THAT(output, ::testing::ContainsRegex("Not checked: some of what .*/wrong expects"));
  EXPECT_EQ(run({"replay", "wrong.toml"}), 1) << output;
  EXPECT_THAT(output, ::testing::Not(HasSubstr("Not checked")));
}

TEST_F(OwnSubject, AProcessIsResidueOnlyIfTheSubjectLeavesItAndItLasts) {
  edit("subject.toml", "dialect =",
       R"(build = ['sh', '-c', 'setsid sleep 999 >/dev/null 2>&1 & cc -shared "$0" -o "$1"', '{object}', '{output}'])"
       "\ndialect =");
  EXPECT_EQ(judge("swap/code-change"), 0) << output;
  edit("adapter.c", "const struct reload outcome", R"(system("sleep 0.2 &"); const struct reload outcome)");
  EXPECT_EQ(judge("swap/code-change"), 0) << output;
  edit("adapter.c", "sleep 0.2", "sleep 999");

  EXPECT_EQ(judge("swap/code-change"), 1);
  EXPECT_THAT(output, HasSubstr("[no-residue]"));
}

TEST_F(OwnSubject, ARuleThatItNeverPromisedIsReportedApartAndIsNoPass) {
  edit("dialect.c", "SPECIMEN_FIELDS(FIELD_TEXT) ", "");
  EXPECT_EQ(judge("schema/swapped-fields"), 1);
  edit("subject.toml", "# promises = [", "promises = ['retire-order', ");
  EXPECT_EQ(judge("schema/swapped-fields"), 0);
  EXPECT_THAT(output, HasSubstr("never promised: state-carried (1 of 1)"));
  EXPECT_EQ(results().cases.at(0).verdict, reports::Verdict::skip);
  edit("subject.toml", "promises = [", "promises = ['State-Carried', ");
  EXPECT_EQ(judge("schema/swapped-fields"), 1);
  EXPECT_THAT(output, HasSubstr("broken promises: state-carried (1 of 1)"));
}

TEST_F(OwnSubject, ABrokenAdapterOrDialectIsDiagnosedBeforeAnyScenario) {
  struct Mistake {
    const char *file, *from, *to, *diagnosis;
  };
  for (const auto [file, from, to, diagnosis] : {
           Mistake{"adapter.c", "int main", "oops int main", "prepare command ended"},
           {"adapter.c", "int main(void) {", "int main(void) { return puts(\"no licence\");", "no licence"},
           {"adapter.c", "int main(void) {", "int main(void) { dprintf(3, \"hello there\\n\");", "broke the protocol"},
           {"adapter.c", "reloader_update() == 0", "1", "0 frames ran in a step"},
           {"reloader.c", "\"GAME\"", "\"GAMES\"", "does not export GAME"},
           {"dialect.c", "specimen_attach(state);", ";;", "an instance that was not alive"},
           {"dialect.c", "if (is_fresh) specimen_reset(state);", "(void)is_fresh;", "expected"},
           {"dialect.c", "const struct game GAME", "oops struct game GAME", "does not compile"},
           {"subject.toml",
            "delivery =", "delivry =", "subject.toml:6: unknown key 'delivry'; did you mean 'delivery'?"},
       }) {
    edit(file, from, to);
    EXPECT_EQ(judge("swap/code-change"), 2) << to;
    EXPECT_THAT(output, ::testing::AllOf(HasSubstr(diagnosis), Not(HasSubstr("swap/code-change"))));
    fs::remove_all(scratch / "my engine");
    SetUp();
  }
}

TEST_F(OwnSubject, ALoaderThatNeverReportsIsJudgedByTheWitness) {
  edit("adapter.c", "int main(void) {",
       "static const char* quiet(const char* path) { return load(path), SWG_UNTOLD; }\nint main(void) {");
  edit("adapter.c", ".reload = load", ".reload = quiet");
  EXPECT_EQ(judge("swap/code-change", {"--filter", "crash/error-live-restore"}), 0) << output;
  EXPECT_THAT(output, ::testing::ContainsRegex("not observable: refusal-explained.* 2 passed"));
  edit("adapter.c", "return load(path), SWG_UNTOLD;", "return SWG_UNTOLD;");
  EXPECT_EQ(judge("swap/code-change"), 1);
  EXPECT_THAT(output, HasSubstr("generation 2 (next) never ran a frame"));
}

TEST_F(OwnSubject, ADialectThatPassesOverAPlantedErrorGetsNoPass) {
  edit("dialect.c", "if (specimen_begin_frame(state) != NULL) return -1;", "specimen_begin_frame(state);");
  EXPECT_EQ(judge("crash/error-in-frame"), 3);
  EXPECT_THAT(output, HasSubstr("ran a frame that specimen_begin_frame had failed"));
}

TEST_F(OwnSubject, ADialectWithAFixedBlockGetsOnlyTheStatesThatFit) {
  edit("subject.toml", ", \"large-state\"", "");
  edit("dialect.c", "#define TEXT_OF", "_Static_assert(SPECIMEN_WORLD_BYTES <= 4096, \"\");\n#define TEXT_OF");
  EXPECT_EQ(judge("swap/state-size-*"), 0) << output;
  EXPECT_THAT(output, HasSubstr("1 passed, 0 failed, 0 errors, 2 skipped"));
}

TEST_F(OwnSubject, ALoaderThatCopiesZeroedStaticsFindsNoneOfTheSpecimens) {
  ASSERT_EQ(judge("swap/there-and-back", {"--keep"}), 0);
  const Path module = scratch / "swapgate-out/swap/there-and-back/work/delivery/libgame.so";
  for (const std::string& line : split(run_to_end({{"nm", "--defined-only", "-S", module}}).output, "\n")) {
    const Words words = split(line);
    if (words.size() == 4 && lower_case(words[2]) == "b") {
      EXPECT_THAT(words[3], ::testing::StartsWith("completed")) << "only the C runtime's own";
    }
  }
}

TEST_F(OwnSubject, ItsOwnCompilerFlagsAndBuildCommandAreUsed) {
  edit("dialect.c", "#include \"game.h\"",
       "#include \"game.h\"\n_Static_assert(FROM_COMPILER + FROM_FLAGS == 3, \"\");");
  edit("subject.toml", "delivery =",
       "compiler = ['cc', '-DFROM_COMPILER=1']\ncompile_flags = ['-DFROM_FLAGS=2']\nlink_flags = "
       "['-fuse-ld=lld']\ndelivery =");
  EXPECT_EQ(judge("swap/code-change"), 0) << output;
  edit("subject.toml", "link_flags = ['-fuse-ld=lld']", "build = ['sh', '{here}/link.sh', '{object}', '{output}']");
  scratch.write("my engine/link.sh", R"(cc -shared "$1" -o "$2")");
  EXPECT_EQ(judge("swap/code-change"), 0) << output;
  scratch.write("my engine/link.sh", "echo edited; exit 1");
  EXPECT_EQ(judge("swap/code-change"), 2);
  EXPECT_THAT(output, HasSubstr("edited"));
}

TEST_F(Program, ABaselineExcusesOnlyWhatItKnowsAndPointsOutWhatIsFixed) {
  const auto judge = [&](const char* subject, const char* filter, const char* option = "--keep") {
    return run({"run", "--subject", subject, "--filter", filter, "--baseline", "known.toml", option});
  };
  EXPECT_EQ(judge("close-then-open", "schema/swapped-fields"), 2);
  EXPECT_EQ(judge("close-then-open", "schema/swapped-fields", "--update-baseline"), 0);
  EXPECT_EQ(judge("close-then-open", "schema/swapped-fields"), 0);
  EXPECT_THAT(output, HasSubstr("known failures: state-carried (1 of 1)"));
  EXPECT_EQ(judge("close-then-open", "schema/carried-reordered"), 1);
  EXPECT_EQ(judge("close-then-open", "schema/carried-reordered", "--update-baseline"), 0);
  EXPECT_EQ(judge("versioned-copy", "schema/swapped-fields"), 0);
  EXPECT_THAT(output, HasSubstr("[state-carried] schema/swapped-fields: this known failure is fixed"));
  EXPECT_EQ(judge("versioned-copy", "schema/swapped-fields", "--update-baseline"), 0);
  EXPECT_THAT(read_bytes(scratch / "known.toml"),
              ::testing::AllOf(HasSubstr("carried-reordered"), Not(HasSubstr("swapped-fields\" = ["))));
  scratch.write("known.toml",
                "\xEF\xBB\xBF"
                "format = 1\r\n[known]\r\n'Schema/Swapped-Fields' = ['survives']\r\n");
  EXPECT_EQ(judge("close-then-open", "schema/swapped-fields"), 1);
  scratch.write("known.toml", "my notes");
  EXPECT_EQ(judge("close-then-open", "schema/swapped-fields", "--update-baseline"), 2);
  EXPECT_EQ(read_bytes(scratch / "known.toml"), "my notes");
}

TEST_F(Program, ABaselineCanNeverAcceptAToolError) {
  scratch.write("own/idle.toml",
                "format = 1\nsteps = ['reload g']\ngenerations.g.fault = { kind = 'abort', at = 'create' }");
  const std::string known = "format = 1\n[known]\n'own/idle' = ['survives']";
  scratch.write("known.toml", known);
  EXPECT_EQ(run({"run", "--scenarios", "own", "--baseline", "known.toml", "--update-baseline"}), 2);
  EXPECT_EQ(read_bytes(scratch / "known.toml"), known);
}

TEST_F(Program, SubjectsAreComparedAndTheRustOneRunsStaleCode) {
  for (const char* subject : {"rust-libloading", "signal-guard"}) {
    EXPECT_EQ(run({"run", "--subject", subject, "--out", subject, "--filter", "swap/code-change", "--filter",
                   "swap/same-size-and-time"}),
              1);
  }
  EXPECT_THAT(read_bytes(scratch / "rust-libloading/junit.xml"),
              HasSubstr("[fresh-code] generation 1 (first), frame 4 ran, expected generation 2"));
  EXPECT_EQ(run({"report", "compare", "rust-libloading", "signal-guard/results.json"}), 0);
  EXPECT_THAT(output,
              ::testing::ContainsRegex(
                  "swap +\\| 2 of 2 +\\| 1 of 2 .*fresh-code +\\| 2 of 2 +\\| 1 of 2 .*one-writer +\\| - +\\| - "));
  EXPECT_EQ(run({"report", "compare", "signal-guard/junit.xml"}), 2);
}

}  // namespace
}  // namespace swapgate::harness
