#include "gate/scenario/scenario.hpp"

#include <gmock/gmock.h>

#include "gate/explore/random_scenario.hpp"
#include "gate/explore/shrink.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

using ::testing::HasSubstr;

std::vector<Scenario> parse(const std::string& text) { return parse_scenarios(text, "file.toml", "family/name"); }

std::string complaint(const std::string& text) {
  try {
    parse(text);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

const std::string clean = R"(format = 1
steps = ["step 2", { do = "reload next", expect = "refused" }]
[generations.next]
fault = { kind = "segfault", at = "restore" }
)";

TEST(ScenarioFile, ReadsTheSameHoweverItWasSaved) {
  const std::string other_case =
      "Format = 1\nSTEPS = [\"Step  2\", { Do = \"RELOAD Next\", expect = \"Refused\" }]\n"
      "[Generations.NEXT]\nfault = { kind = \"SegFault\", AT = \"Restore\" }";
  for (const std::string& variant :
       {replace_all(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean, replace_all(clean, "\n", " \t\n\n"), other_case}) {
    EXPECT_EQ(parse(variant), parse(clean)) << variant;
  }
}

TEST(ScenarioFile, MistakesNameFileLineAndCause) {
  const auto with = [](std::string_view from, std::string_view to) { return complaint(replace_all(clean, from, to)); };
  EXPECT_EQ(with("fault =", "falut ="), "file.toml:4: unknown key 'falut'; did you mean 'fault'?");
  EXPECT_EQ(with("reload next", "reload nxt"), "file.toml:2: 'reload' cannot be 'nxt'; did you mean 'next'?");
  EXPECT_THAT(with("\"restore\"", "\"nowhere\""),
              HasSubstr("file.toml:4: 'at' cannot be 'nowhere'; expected one of: constructor"));
  EXPECT_THAT(with("step 2", "step 0"), HasSubstr("file.toml:2: 'step' must be a whole number from 1"));
  EXPECT_THAT(with("step 2", "step"), HasSubstr("takes one word"));
  EXPECT_THAT(with("format = 1", ""), HasSubstr("'format = 1' is missing"));
  EXPECT_THAT(with("format = 1", "format = 2"), HasSubstr("newer Swapgate"));
  EXPECT_THAT(with("format = 1", "format = 1\nFORMAT = 1"), HasSubstr("file.toml:2: 'format' is given twice"));
  EXPECT_THAT(with("}]", "}"), HasSubstr("file.toml:3: "));
  EXPECT_THAT(with("expect =", "wait = false, runs = \"next\", expect ="), HasSubstr("need frames after this step"));
}

TEST(ScenarioFile, TextCannotEscapeIntoSourceOrPaths) {
  EXPECT_THAT(complaint(clean + "schema.fields = ['1 a);evil( i32']"), HasSubstr("must have 1 to 24 letters"));
  EXPECT_THAT(complaint(clean + "gate = { name = '../x', at = 'frame' }"), HasSubstr("must have 1 to 24 letters"));
  EXPECT_THAT(complaint("id = '../../x'\n" + clean), HasSubstr("must read family/name"));
  EXPECT_THAT(complaint(replace_all(clean, "expect =", "file = '../x', expect =")), HasSubstr("relative path"));
}

TEST(ScenarioFile, InputPastALimitIsRefused) {
  EXPECT_THAT(complaint("format = 1\nsteps = [{ repeat = 1000, steps = [{ repeat = 1000, steps = ['pause'] }] }]"),
              HasSubstr("100000 steps"));
  EXPECT_THAT(complaint(clean + "[matrix]\na = [1,2,3,4,5,6]\nb = [1,2,3,4,5,6]\nc = [1,2,3,4,5,6]\nd = [1,2,3,4,5,6]"),
              HasSubstr("1000 cells"));
  EXPECT_THAT(complaint("a = " + std::string(20, '[') + std::string(20, ']')), HasSubstr("nested deeper"));
  EXPECT_THAT(complaint("a" + replace_all(std::string(100'000, '.'), ".", ".a") + " = 1"), HasSubstr("100 dots"));
}

TEST(ScenarioFile, AMatrixGivesEveryCombinationWithTypedValues) {
  const std::string text = R"(format = 1
steps = [{ do = "{verb} first", frames = "{size.frames}" }]
[matrix]
verb = ["reload", "restart"]
size = [{ name = "short", frames = 1 }, { name = "long", frames = 9 }])";
  const std::vector<Scenario> cells = parse(text);
  ASSERT_EQ(cells.size(), 4U);
  EXPECT_EQ(cells[1].id, "family/name-reload-long");
  EXPECT_EQ(cells[1].actions.at(0).frames, 9U);
  EXPECT_EQ(cells[2].actions.at(0).verb, Verb::restart);
  EXPECT_THAT(complaint(replace_all(text, "{verb}", "{verbs}")), HasSubstr("file.toml:2: {verbs} is not"));
}

TEST(Catalogue, SurvivesBeingWrittenOutAndUsesTheWholeVocabulary) {
  std::set<std::string> used;
  for (const Scenario& scenario : read_catalogue(Installation::at(BUILD_PREFIX).share / "scenarios")) {
    EXPECT_EQ(parse(to_toml(scenario)), std::vector{scenario}) << scenario.id;
    EXPECT_FALSE(scenario.about.empty()) << scenario.id;
    for (const GenerationPlan& plan : scenario.generations) {
      used.insert(plan.traits.begin(), plan.traits.end());
      used.insert(plan.build_fault);
      if (plan.fault) used.insert({plan.fault->kind, plan.fault->place});
    }
  }
  for (const auto& names : {names_in(fault_kinds()), names_in(places()), names_in(traits()), build_faults()}) {
    for (const std::string& name : names) EXPECT_TRUE(used.contains(name) || name.starts_with("canary-")) << name;
  }
}

Abilities everything() {
  const std::vector<std::string> all = features();
  return {{"restart", "build", "pause", "resume", "collect", "lease"}, {all.begin(), all.end()}};
}

TEST(Explorer, OneSeedGivesOneValidHistoryWithinTheSubjectsAbilities) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Scenario history = random_scenario(seed, everything());
    EXPECT_EQ(history, random_scenario(seed, everything()));
    EXPECT_NE(history.actions, random_scenario(seed + 1, everything()).actions);
    EXPECT_EQ(parse(to_toml(history)), std::vector{history});
    const Scenario modest = random_scenario(seed, {});
    EXPECT_TRUE(modest.needed_verbs().empty() && modest.needed_features().empty());
  }
}

TEST(Explorer, ShrinksToTheStepsThatMatter) {
  Scenario history = random_scenario(3, everything());
  history.actions.insert(history.actions.begin() + 2, {Verb::cancel});
  history.actions.insert(history.actions.end() - 2, {Verb::cancel});
  const Scenario smallest = shrink(history, [](const Scenario& tried) {
    return std::ranges::count(tried.actions, Verb::cancel, &Action::verb) == 2;
  });
  EXPECT_EQ(smallest.actions, (std::vector<Action>{{Verb::cancel}, {Verb::cancel}}));
  EXPECT_EQ(smallest.generations.size(), 1U);
}

}  // namespace
}  // namespace swapgate::harness
