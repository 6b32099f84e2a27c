// The pages that a new user follows, on the example engine.
#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

class FirstSteps : public ManualPage {
 protected:
  // The pages go on in a copy of the example. Here that is the scratch folder itself.
  void SetUp() override {
    shell(R"(ln -s "$FIXTURES/../../../docs" docs && cp docs/example/{Makefile,engine.c,game.c} . && make)");
  }

  void follow_section(const std::string& name, const std::string& heading) {
    const std::string text = page(name);
    const std::size_t start = text.find("\n## " + heading);
    ASSERT_NE(start, std::string::npos) << heading;
    follow(text.substr(start, text.find("\n## ", start + 1) - start));
  }
};

TEST_F(FirstSteps, TheExampleEngineFailsAsTheManualShows) {
  follow_section("unmodified.md", "Try it on the example engine");
  follow_section("unmodified.md", "Your library is safe");
  follow_section("unmodified.md", "Your own test as a reload test");
}

TEST_F(FirstSteps, ABugIsFoundReplayedAndWrittenDown) {
  follow_section("reproducing.md", "From a report to a failing scenario");
  follow_section("reproducing.md", "When you have only a symptom");
  follow_section("reproducing.md", "Writing the scenario yourself");
  EXPECT_EQ(run_line("replay swapgate-out/file/written-slowly --module libgame.so -- ./engine"), 1) << output;
  EXPECT_EQ(run_line("replay half.toml"), 0);
  EXPECT_THAT(output, HasSubstr("This plays on Swapgate's own reloader"));
}

TEST_F(FirstSteps, ACellThatIsNamedForASanitizerMustHaveOne) {
  const std::string cell = "run --module libgame.so --filter swap/code-change --preset ";
  EXPECT_EQ(run_line(cell + "linux-ASan -- ./engine"), 3);
  EXPECT_THAT(output, HasSubstr("the preset 'linux-ASan' names a sanitizer"));
  EXPECT_EQ(run_line(cell + "pleasant -- ./engine"), 0) << output;
  shell("make -B CC='cc -fsanitize=undefined'");
  EXPECT_EQ(run_line(cell + "ubsan -- ./engine"), 0) << output;
}

TEST_F(FirstSteps, TheStandInBuildsTheProgramOnceAndPassesItsArgumentsOn) {
  scratch.write("dev", R"(#!/bin/sh
    echo dev "$@" && cp --remove-destination "${PROGRAM:?}" "${0%/*}/build/$2/bin/swapgate")");
  shell(R"(install -D "$FIXTURES/../../../packaging/build-on-first-use" "a clone/build/asan-gcc/bin/swapgate"
           install dev "a clone/dev"
           PATH="$PWD/a clone/build/asan-gcc/bin:$PATH"
           swapgate list || echo "the build failed"
           PROGRAM=/usr/bin/printf swapgate '[%s]' 'one word' && swapgate again)");
  EXPECT_THAT(output, AllOf(HasSubstr("the build failed"), HasSubstr("dev build asan-gcc swapgate\n[one word]again")));
}

TEST_F(FirstSteps, MeasurementsBecomeADashboard) {
  follow_section("latency.md", "From nothing to a dashboard");
  EXPECT_THAT(read_bytes(scratch / "latency.html"), HasSubstr("libgame"));
}

}  // namespace
}  // namespace swapgate::harness
