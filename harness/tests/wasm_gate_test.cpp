// WebAssembly subjects, in Node and in Chromium.
#include "swapgate/reports/overview.hpp"
#include "system/packages.hpp"
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;

class WasmGate : public Workshop {
 protected:
  void SetUp() override {
    if (!succeeds("node --version")) GTEST_SKIP() << "Node is not installed";
    if (!succeeds("echo 'int main(void) { return 0; }' | clang-19 --target=wasm32-wasi -x c - -o probe.wasm"))
      GTEST_SKIP() << "there is no Clang 19 with lld-19, wasi-libc and libclang-rt-19-dev-wasm32";
  }

  // With the program on its PATH. Returns the exit code.
  int run_script(const std::string& script) {
    const Finished finished =
        run_to_end({.arguments = {"bash", "-ec", "PATH=$0/bin:$PATH; " + script, BUILD_PREFIX},
                    .environment = {"XDG_CACHE_HOME=" BUILD_PREFIX "/wasm-cache", "FIXTURES=" FIXTURES},
                    .folder = scratch.path()});
    output = finished.output;
    return finished.exit.code;
  }

  bool succeeds(const std::string& script) { return run_script(script) == 0; }

  // The code block of the manual that holds these words.
  static std::string block_with(std::string_view words) {
    const std::string manual = read_bytes(MANUAL);
    const std::size_t at = manual.find(words);
    if (at == std::string::npos) throw ToolError("the manual lacks '{}'", words);
    const std::size_t begin = manual.find('\n', manual.rfind("```", at)) + 1;
    return manual.substr(begin, manual.find("```", at) - begin);
  }

  [[nodiscard]] Words causes() const {
    Words ids;
    const reports::RunResults all = results();
    for (const reports::RankedCause& cause : reports::rank_causes(all)) ids.push_back(cause.id);
    return ids;
  }

  [[nodiscard]] std::ptrdiff_t passes() const {
    return std::ranges::count_if(results().cases, [](const reports::CaseResult& each) {
      return each.verdict == reports::Verdict::pass && each.findings.empty();
    });
  }

  void describe_subject(const std::string& adapter, const std::string& dialect, const std::string& more) {
    scratch.write("subject.toml",
                  concat("format = 1\ntarget = 'wasm'\ncommand = ['node', '{share}/adapter/serve.mjs', '", adapter,
                         "']\ndialect = '{share}/subjects/", dialect, "/dialect.c'\n",
                         "compiler = ['clang-19', '--target=wasm32-wasi']\n", more));
  }
};

TEST_F(WasmGate, TheCarefulReloaderPassesAndSaysWhatCannotBeSeen) {
  ASSERT_EQ(run_script(block_with("swapgate run --subject wasm-checkpoint")), 0) << output;
  EXPECT_GE(passes(), 60);
  EXPECT_THAT(output, ContainsRegex("Not observable on this target: image-released, since"));
  for (const char* rule : {"image-released", "generation-immutable", "lease-kept"})
    EXPECT_FALSE(results().checked(rule)) << rule;
}

TEST_F(WasmGate, TheUsualTrickOverwritesStaticsAndHeap) {
  // The other scenarios would take three times as long, and add to none of these four causes but the first.
  const std::string filters =
      " --filter 'memory/*' --filter 'cleanup/*' --filter 'crash/*-stack-overflow' --filter swap/code-change";
  ASSERT_EQ(run_script(replace_all(block_with("swapgate run --subject wasm-same-memory"), "\n", filters)), 1) << output;
  Words first = causes();
  first.resize(4);
  EXPECT_THAT(first, ElementsAre("statics-overwritten", "heap-overwritten", "table-index-kept", "pointer-kept"));
  EXPECT_THAT(causes(), Not(Contains(::testing::AnyOf("closes-first", "reload-fails", "stuck-after-failure"))));
  EXPECT_THAT(read_bytes(scratch / "swapgate-out/summary.md"), Not(ContainsRegex("dlopen|fork")));
  EXPECT_GT(passes(), 0);
}

TEST_F(WasmGate, ACopyOfTheStarterWorksAndRunsInABrowser) {
  ASSERT_EQ(run_script(block_with("swapgate subject init")), 0) << output;
  if (!succeeds("command -v chromium")) GTEST_SKIP() << "Chromium is not installed";
  scratch.write("my-game/game.c", block_with("int game_frame(void)"));
  scratch.write("my-game/index.html", block_with("<button>"));
  const std::string compile = block_with("game.c -o game.wasm");
  ASSERT_EQ(run_script(concat("cd my-game\n", compile, "mv game.wasm first.wasm\nhead -c 500 first.wasm >cut.wasm\n",
                              "sed -i 's/^  int score;/  double added;\\n&/; s/+= 1)/+= 1000000)/' game.c\n",
                              "grep -q added game.c\n", compile,
                              R"(node "$FIXTURES"/wasm/{browse.mjs,probe.mjs} first.wasm cut.wasm game.wasm)")),
            0)
      << output;
  EXPECT_THAT(output, ContainsRegex("^1 2 3 .*CompileError"));
  Words seen = split(output.substr(0, output.find('\n')));
  std::erase(seen, "CompileError");
  EXPECT_EQ(seen.back(), concat(1000000 + seen.size() - 1)) << output;
}

TEST_F(WasmGate, AModuleThatTheSubjectLinksIsStartedByItsFirstCall) {
  describe_subject(
      "{share}/subjects/wasm-checkpoint/adapter.mjs", "wasm-checkpoint",
      "build = ['clang-19', '--target=wasm32-wasi', '-mexec-model=reactor', '{object}', '-o', '{output}']");
  EXPECT_EQ(run_line("run --subject . --filter swap/code-change --filter crash/live-constructor-abort"), 0) << output;
  EXPECT_EQ(passes(), 2);
}

TEST_F(WasmGate, ACandidateThatHangsInAWorkerIsRefused) {
  describe_subject(FIXTURES "/wasm/rehearsing_adapter.mjs", "wasm-checkpoint", "");
  EXPECT_EQ(run_line("run --subject . --filter crash/rehearsed-constructor-endless-loop"), 0) << output;
  EXPECT_EQ(passes(), 1);
}

TEST_F(WasmGate, OtherTargetsGetNoneOfItsScenarios) {
  EXPECT_EQ(run({"replay", BUILD_PREFIX "/share/swapgate/scenarios/memory/statics-grow.toml"}), 3) << output;
  EXPECT_THAT(output, HasSubstr("every scenario was skipped"));
}

TEST_F(Program, WithoutNodeOrClangAWasmSubjectNamesThePackages) {
  environment = {"PATH=/nonexistent"};
  EXPECT_EQ(run({"run", "--subject", "wasm-checkpoint"}), 2);
  EXPECT_THAT(output, HasSubstr(how_to_install({Software::wasm_compiler, Software::node})));
  run({"doctor"});
  EXPECT_THAT(output, HasSubstr("optional Clang for wasm32-wasi"));
  EXPECT_THAT(output, HasSubstr("optional Node 18"));
}

struct WasmHabit {
  const char* name;
  const char* scenario;
  const char* rule;
  const char* cause;
  const char* words = "";
};

constexpr auto wasm_habits = std::to_array<WasmHabit>({
    {"catches-nothing", "crash/live-restore-segfault", "survives", "crash-untried", "a trap (memory access out of"},
    {"scribbles", "crash/error-live-restore", "rollback-exact", "rollback-inexact"},
    {"says-nothing", "file/empty", "refusal-explained", "refusal-unclear"},
    {"trusts-the-file", "abi/incompatible-hidden-entry", "early-refusal", "unfit-library"},
    {"trusts-the-file", "file/truncated-in-the-last-data-page", "fresh-code", "partial-file"},
    {"keeps-old-exports", "swap/code-change", "fresh-code", "old-code-runs"},
    {"copies-all-memory", "swap/code-change", "fresh-code", "statics-overwritten"},
    {"forgets", "swap/code-change", "state-carried", "state-reset"},
    {"copies-pointers", "memory/heap-block-kept", "state-carried", "pointer-kept"},
    {"keeps-a-view", "memory/grows-frame", "fresh-code", "view-kept"},
    {"sulks", "file/empty", "recovers", "stuck-after-failure"},
    {"never-stops", "swap/code-change", "retire-order", "teardown-order"},
    {"leaks-descriptors", "swap/there-and-back", "no-residue", "descriptors-leak"},
    {"hoards", "swap/hundred-in-a-row", "no-residue", "memory-leak"},
    {"builds-at-once", "build/burst-of-saves", "one-writer", "builds-overlap"},
});

class BrokenWasmSubject : public WasmGate {
 protected:
  int judge(const std::string& habit, const std::set<std::string>& scenarios) {
    describe_subject(
        FIXTURES "/wasm/broken_adapter.mjs", "wasm-checkpoint",
        habit == "builds-at-once" ? "supports = ['background-build']" : "supports = ['restore', 'errors']");
    environment = {"HABIT=" + habit};
    Words arguments{"run", "--subject", "."};
    for (const std::string& scenario : scenarios) arguments.insert(arguments.end(), {"--filter", scenario});
    return run(arguments);
  }
};

TEST_F(BrokenWasmSubject, EachHabitBreaksItsRule) {
  for (const WasmHabit& habit : wasm_habits) {
    SCOPED_TRACE(habit.name);
    ASSERT_EQ(judge(habit.name, {habit.scenario}), 1) << output;
    Words found;
    for (const reports::CaseResult& result : results().cases) {
      for (const reports::Finding& finding : result.findings) found.push_back(finding.rule + " " + finding.cause);
    }
    EXPECT_THAT(found, Contains(concat(habit.rule, " ", habit.cause))) << output;
    // Builds that race also put the wrong one in play.
    EXPECT_TRUE(causes().size() == 1 || habit.name == std::string("builds-at-once")) << output;
    EXPECT_THAT(output, HasSubstr(habit.words));
  }
}

TEST_F(BrokenWasmSubject, WithNoHabitTheSameRulesHold) {
  std::set<std::string> scenarios{"build/success"};
  for (const WasmHabit& habit : wasm_habits) scenarios.insert(habit.scenario);
  scenarios.erase("build/burst-of-saves");
  ASSERT_EQ(judge("none", scenarios), 0) << output;
  EXPECT_EQ(passes(), std::ssize(scenarios)) << output;
  for (const WasmHabit& habit : wasm_habits) EXPECT_TRUE(results().checked(habit.rule)) << habit.rule;
}

}  // namespace
}  // namespace swapgate::harness
