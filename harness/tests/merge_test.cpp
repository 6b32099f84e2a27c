// Shards, merged results and their page.
#include "browser.hpp"

namespace swapgate::harness {
namespace {

class Merge : public Browser {
 protected:
  std::vector<std::pair<std::string, reports::Verdict>> verdicts_in(const std::string& folder) {
    std::vector<std::pair<std::string, reports::Verdict>> verdicts;
    for (const auto& each : reports::from_json(read_bytes(scratch / folder / "results.json")).cases)
      verdicts.emplace_back(each.id, each.verdict);
    return verdicts;
  }

  std::vector<std::string> overview_in(const std::string& folder) {
    const reports::RunResults results = reports::from_json(read_bytes(scratch / folder / "results.json"));
    return reports::Report(results).overview;
  }

  void expect_shards_to_equal_the_whole(const std::string& command, int code) {
    EXPECT_EQ(run_line(command + " --out whole"), code) << output;
    for (const char* part : {"1", "2", "3"}) run_line(concat(command, " --shard ", part, "/3 --out ", part));
    EXPECT_EQ(run_line("report merge 3 1 2 --out merged"), code) << output;
    EXPECT_EQ(verdicts_in("merged"), verdicts_in("whole"));
    EXPECT_THAT(overview_in("merged"), ::testing::Contains(HasSubstr(" attempts")));
  }
};

TEST_F(Merge, ThreeShardsEqualOneRun) {
  expect_shards_to_equal_the_whole("run --subject close-then-open --filter schema/*", 1);
  EXPECT_EQ(overview_in("merged"), overview_in("whole"));
  // A history lets frames run freely for a while, so its count of recoveries differs from run to run.
  expect_shards_to_equal_the_whole("explore --runs 4", 0);
}

TEST_F(Merge, AMissingShardOrPresetIsNoPass) {
  for (const char* part : {"1", "2"})
    ASSERT_EQ(run_line(concat("run --filter swap/* --preset a --shard ", part, "/2 --out ", part)), 0);
  EXPECT_EQ(run_line("report merge 1 --out half"), 3);
  EXPECT_THAT(output, HasSubstr("shard 2 of 2"));
  EXPECT_THAT(read_bytes(scratch / "half/junit.xml"), ::testing::ContainsRegex("<(error|failure) "));
  EXPECT_EQ(run_line("report merge half 2 --preset a"), 0) << output;
  EXPECT_EQ(run_line("report merge 1 2 --preset a --preset b"), 3);
  EXPECT_EQ(run_line("report merge 1 2 1"), 2);
  EXPECT_EQ(run_line("report merge 1 2 --out 1"), 2);
  EXPECT_EQ(run_line("report merge 1 2 absent"), 2);
  ASSERT_EQ(run_line("run --filter file/t* --preset a --shard 2/2 --out other"), 0);
  EXPECT_EQ(run_line("report merge 1 other"), 3) << "a shard of other work";
  run_line("run --filter swap/* --preset a --shard 2/2 --out other --baseline known.toml --update-baseline");
  EXPECT_EQ(run_line("report merge 1 other"), 3) << "a shard that accepts anything";
  ASSERT_EQ(run_line("run --filter no/such --preset b --out empty"), 3);
  EXPECT_EQ(run_line("report merge 1 2 empty --out again"), 3);
  EXPECT_EQ(run_line("report merge again"), 3);
  build("game.c", "int tick(void) { return 1; }");
  ASSERT_EQ(run_line("inspect game.so --preset b --out inspected"), 0);
  EXPECT_EQ(run_line("report merge 1 2 inspected --preset a"), 0);
  EXPECT_EQ(run_line("report merge 1 2 inspected --preset a --preset b"), 3);
  fs::create_directory(scratch / "killed");
  EXPECT_EQ(run_line("report merge 1 2 killed"), 3);
}

TEST_F(Merge, ThePageHasAGridWithFiltersAndTellsEachFailure) {
  const std::string selection = "run --filter schema/swapped-fields --filter swap/code-change ";
  ASSERT_EQ(run_line(selection + "--preset good --out a"), 0);
  ASSERT_EQ(run_line(selection + "--preset bad --out b --subject close-then-open"), 1);
  ASSERT_EQ(run_line("report merge a b"), 1);
  const std::string seen = evaluate("swapgate-out/report.html",
                                    R"([byId('overview').innerText, byId('grid').innerText, byId('details').innerText,
      (byId('family').value = 'swap', byId('family').oninput(), byId('grid').rows.length), byId('details').innerText
    ].join('|').replace(/\s+/g, ' '))");
  for (const char* text :
       {"1. State whose layout has changed",
        "close-then-open, bad host-core, good schema/swapped-fields fail pass swap/code-change pass pass|",
        "Timeline Generation Step Outcome", "first violation", "What the scenario changed",
        "actor1.health 213 213 416 ← first wrong field", "Replay"}) {
    EXPECT_THAT(seen, HasSubstr(text));
  }
  EXPECT_THAT(seen, ::testing::EndsWith("|2|"));
}

TEST_F(Merge, ThePageOfManyFailuresListsAllAndTellsTheFirstAndEachCausesExample) {
  reports::RunResults results{"s", {"survives", "recovers"}, {}, {{"p", "s", "run"}}};
  for (int number = 1000; number < 4000; ++number) {
    const reports::Finding finding{.rule = number == 3999 ? "recovers" : "survives", .message = concat("why ", number)};
    results.cases.push_back({.id = concat("f/", number),
                             .verdict = reports::Verdict::fail,
                             .findings = {finding},
                             .checked = {"survives"},
                             .log = std::string(2000, 'x')});
  }
  scratch.write("results.json", reports::to_json(results));
  ASSERT_EQ(run_line("report merge results.json"), 1);
  EXPECT_LT(fs::file_size(scratch / "swapgate-out/report.html"), 3'000'000U);
  const std::string seen = evaluate("swapgate-out/report.html", R"([byId('summary').innerText,
      byId('shown').innerText, (byId('more').click(), byId('grid').rows.length),
      ...['f/1999', 'f/2000', 'f/3999'].map((name) => (byId('name').value = name, show(), byId('details').innerText.slice(0, 90)))
    ].join('|').replace(/\s+/g, ' '))");
  for (const char* text : {"3000 fail|3000 results, the first 500 shown|1001|", "[survives] why 1999",
                           "f/2000 p [survives] There are too many", "[recovers] why 3999"})
    EXPECT_THAT(seen, HasSubstr(text));
}

TEST_F(Merge, SarifNamesFilesFromTheTopOfTheRepositoryWhereverEachCommandRan) {
  shell("mkdir -p project/.git project/src project/build elsewhere; ln -s src project/link");
  scratch.write("project/src/game.c", "static int frames; int tick(void) { return ++frames; }");
  shell("cd project/build; gcc -g -shared -fPIC ../link/game.c -o game.so; PATH=" BUILD_PREFIX R"(/bin:$PATH
    swapgate inspect game.so --entry absent --out ../../inspected || true
    cd ../../elsewhere; rm -r ../project; swapgate report merge ../inspected --out ../merged || true)");
  for (const char* folder : {"inspected", "merged"}) {
    EXPECT_THAT(read_bytes(scratch / folder / "results.sarif"),
                AllOf(HasSubstr(R"("uri": "src/game.c")"), HasSubstr("game.so\"\n"),
                      HasSubstr("does not export absent"), HasSubstr("This does not hold: Each --entry is exported.")));
  }
}

TEST_F(Merge, HostileTextStaysTextInThePage) {
  const std::string hostile =
      concat("</script><!--<script><img src=x onerror=\"document.title='owned'\">@data@\x1b\xff", std::string(1, '\0'),
             std::string(std::size_t{4} << 20U, '<'), "end");
  reports::CaseResult result{.id = hostile.substr(0, 80), .verdict = reports::Verdict::fail, .log = hostile};
  result.findings = {{.rule = "survives", .message = hostile}};
  result.story = {{"1", hostile.substr(0, 80), hostile.substr(0, 80)}};
  scratch.write("results.json",
                reports::to_json({hostile.substr(0, 80), {"survives"}, {result}, {{"<b>", "s", "run"}}}));
  ASSERT_EQ(run_line("report merge results.json"), 1) << output.substr(0, 500);
  EXPECT_LT(fs::file_size(scratch / "swapgate-out/report.html"), std::size_t{1} << 20U);
  EXPECT_EQ(evaluate("swapgate-out/report.html", R"([document.title, document.querySelectorAll('img, b').length,
      /<img src=x[^]*<<<end/.test(byId('details').innerText)].join())"),
            "Swapgate report,0,true");
}

}  // namespace
}  // namespace swapgate::harness
