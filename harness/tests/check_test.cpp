// Users' own modules, each with one flaw, and their mended twin.
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

class Check : public Workshop {
 protected:
  void build_game(const std::string& file, const std::string& flaw, const char* flags = "") {
    shell(concat("gcc -g -shared -fPIC -I\"$INCLUDE\" \"$FIXTURES/flawed_game.c\" -DFLAW='\"", flaw, "\"' ", flags,
                 " -o ", file));
  }

  // "flawed_game.c:LINE: ", of the line that is marked with the flaw's name.
  static std::string marked_line(const std::string& flaw) {
    const std::string source = read_bytes(FIXTURES "/flawed_game.c");
    const std::string before = source.substr(0, source.find("/* " + flaw + " */"));
    return before == source ? "" : concat("flawed_game.c:", std::ranges::count(before, '\n') + 1, ": ");
  }
};

struct Flaw {
  const char *name, *finding;
};
class CheckFlaw : public Check, public ::testing::WithParamInterface<Flaw> {};

TEST_P(CheckFlaw, IsCaughtAtItsFieldOrLine) {
  build_game("game.so", GetParam().name);
  EXPECT_EQ(run_line("check game.so --frames 8"), 1);
  EXPECT_THAT(output,
              ::testing::ContainsRegex(concat(marked_line(GetParam().name), "error: [^\n]*", GetParam().finding)));
}

INSTANTIATE_TEST_SUITE_P(
    , CheckFlaw,
    ::testing::Values(Flaw{"static-seed", "after frame 1, in frame 2 game.score is .*reset the static seed"},
                      Flaw{"glyph-cache", "in frame 2 call 1 to the host is `log rasterizing a glyph`.*has_glyph"},
                      Flaw{"unsaved-member",
                           "after frame 1, in frame 2 game.score.*lost the member game::combo [^,]*transparent"},
                      Flaw{"mixed-up-restore", "at once game.lives is 0, expected 3"},
                      Flaw{"lost-timer", "in frame 4 game.score"}, Flaw{"late-crash", "after frame 5, .*SIGILL"},
                      Flaw{"save-writes", "checkpoints changes the run: with none, by frame 2 game.score"},
                      Flaw{"never-resumes", "game.score"},
                      Flaw{"validate-writes", "refused after validate, by frame 2 game.lives"},
                      Flaw{"kept-block", "memory block"}, Flaw{"kept-heap", "4000 bytes in 4 generation"},
                      Flaw{"kept-handle", "resource handle"}, Flaw{"kept-descriptor", "/dev/null"},
                      Flaw{"kept-key", "stays mapped: a pthread key"}, Flaw{"kept-thread", "stays mapped: a thread"},
                      Flaw{"kept-handler", "stays mapped: a signal handler"}),
    [](const auto& each) { return replace_all(each.param.name, "-", "_"); });

TEST_F(Check, TheMendedGamePassesAndItsUpgradeIsExplained) {
  build_game("old.so", "none");
  build_game("new.so", "none", "-DVERSION=2 -O2");
  EXPECT_EQ(run_line("check old.so new.so --frames 8 --strict"), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("each of 8 frames"), HasSubstr("migrated: game.score"),
                            HasSubstr("defaulted: game.armour"), HasSubstr("dropped: game.hats"),
                            HasSubstr("renamed: lives to game.hearts"), HasSubstr("carried: game.combo"),
                            HasSubstr("6 of 6 rules")));
  build_game("new.so", "no-default", "-DVERSION=2");
  EXPECT_EQ(run_line("check old.so new.so --frames 2"), 1);
  EXPECT_THAT(output, HasSubstr("a restart is required: migrate: game.armour is new and has no default"));
  build_game("new.so", "mixed-up-restore", "-DVERSION=2");
  EXPECT_EQ(run_line("check old.so new.so --frames 2"), 1);
  EXPECT_THAT(output, HasSubstr("right after an upgrade at frame 0, game.lives is 0, expected 3"));
}

TEST_F(Check, TheGamesOwnOutputIsShownOnlyWithAFailure) {
  scratch.write("chatter.h", R"(#include <stdio.h>
    __attribute__((constructor)) static void chatter(void) { fputs("on stderr\n", stderr); puts("on stdout too"); })");
  build_game("game.so", "none", "-include chatter.h -D_GNU_SOURCE=");
  EXPECT_EQ(run_line("check game.so --frames 8"), 0) << output;
  EXPECT_THAT(output, AllOf(Not(HasSubstr("on stderr")), Not(HasSubstr("on stdout too"))));
  build_game("game.so", "late-crash", "-include chatter.h -D_GNU_SOURCE=");
  EXPECT_EQ(run_line("check game.so --frames 8"), 1);
  EXPECT_THAT(output, HasSubstr("on stderr"));
}

TEST_F(Check, AReportOfUbsanIsNoPassThoughItWouldPlayOn) {
  scratch.write("overflow.h", R"(static volatile int most = 2147483647;
    __attribute__((constructor)) static void overflow(void) { most = most + 1; })");
  build_game("game.so", "none", "-include overflow.h -fsanitize=undefined");
  EXPECT_EQ(run_line("check game.so --frames 2"), 1);
  EXPECT_THAT(output, HasSubstr("signed integer overflow"));
  environment = {"UBSAN_OPTIONS=suppressions='" + scratch.write("all", "signed-integer-overflow:*\n").native() + "'"};
  EXPECT_EQ(run_line("check game.so --frames 2"), 1) << output;
  EXPECT_THAT(output, HasSubstr("signed integer overflow"));
}

TEST_F(Check, WhatCannotBeComparedIsNoPass) {
  build_game("game.so", "random");
  EXPECT_EQ(run_line("check game.so --frames 4"), 3);
  EXPECT_THAT(output, HasSubstr("not deterministic: runs without a reload differ at frame 1, game.lives"));
  build("other.c", "int tick(void) { return 1; }");
  EXPECT_EQ(run_line("check other.so"), 3);
  EXPECT_EQ(run_line("check game.so --host other.so"), 2);
  EXPECT_EQ(run_line("check absent.so game.so"), 2);
}

}  // namespace
}  // namespace swapgate::harness
