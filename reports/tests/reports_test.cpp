#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "swapgate/reports/merge.hpp"
#include "swapgate/reports/terminal.hpp"
#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

CaseResult with(Verdict verdict) { return {.id = "family/name", .verdict = verdict, .checked = {"survives"}}; }

std::string report(std::string_view file, const RunResults& results, const ReadAsset& read_asset = nullptr) {
  std::ostringstream text;
  std::ranges::find(formats(), file, &Format::file)->write(text, Report(results), {.read_asset = read_asset});
  return text.str();
}

TEST(ExitCode, TwoComesBeforeOneAndOneBeforeThree) {
  const auto code = [](std::vector<CaseResult> cases) { return exit_code({.cases = std::move(cases)}); };
  EXPECT_EQ(code({with(Verdict::pass), with(Verdict::skip)}), ExitCode::pass);
  EXPECT_EQ(code({with(Verdict::skip), with(Verdict::fail)}), ExitCode::finding);
  EXPECT_EQ(code({with(Verdict::fail), with(Verdict::error)}), ExitCode::tool_failed);
  EXPECT_EQ(code({}), ExitCode::unchecked);
  EXPECT_EQ(code({with(Verdict::skip)}), ExitCode::unchecked);
  EXPECT_EQ(code({{.verdict = Verdict::pass}}), ExitCode::unchecked);
}

RunResults failure_saying(const std::string& message) {
  CaseResult failure = with(Verdict::fail);
  failure.findings = {{"survives", Severity::error, message}};
  failure.tallies = {{"attempts", 2}};
  failure.replay = "swapgate replay it";
  return {"subject", {"survives", "recovers"}, {failure}};
}

const std::string hostile = std::string("<b>&\"]]>\x1b[2J\xff\xef\xbf\xbf") + '\0' + "end\nsecond line";

TEST(Json, RoundTripsAndSaysWhichRulesWereChecked) {
  const RunResults results = failure_saying("süß");
  EXPECT_EQ(from_json(to_json(results)).cases, results.cases);
  EXPECT_THAT(to_json(results), HasSubstr(R"("recovers": "not observable")"));
  EXPECT_THAT(from_json(to_json(failure_saying(hostile))).cases.at(0).findings.at(0).message, HasSubstr("end"));
}

TEST(Json, IsLaidOutAsOneDocumentAndAnyOtherFormIsRefused) {
  RunResults results = failure_saying("a [] b");
  results.cases.resize(3, results.cases[0]);
  for (const std::string& text : {to_json(results), to_json({})})
    EXPECT_EQ(nlohmann::ordered_json::parse(text).dump(1) + "\n", text);
  for (const char* change :
       {R"({"results": [1]})", R"({"results": {"a": 1}})", R"({"format": 2})", R"({"format": null})"}) {
    auto json = nlohmann::ordered_json::parse(to_json(results));
    json.merge_patch(nlohmann::ordered_json::parse(change));
    EXPECT_ANY_THROW(from_json(json.dump())) << change;
  }
}

TEST(JUnit, HostileTextStaysTextInBothMessageAndBody) {
  const std::string xml = report("junit.xml", failure_saying(hostile));
  EXPECT_EQ(xml.find_first_of(std::string("\x1b\xff\0", 3)), std::string::npos);
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(xml.c_str()));
  const pugi::xml_node failure = document.select_node("//testcase[@name='family/name']/failure").node();
  EXPECT_THAT(failure.attribute("message").value(),
              ::testing::AllOf(HasSubstr("<b>&\"]]>"), ::testing::EndsWith("end")));
  EXPECT_THAT(failure.text().get(), HasSubstr("second line\n\nreplay: swapgate replay it"));
}

RunResults hostile_everywhere() {
  RunResults results = failure_saying(hostile + "\n```\n# [link](x) {0}" + std::string(std::size_t{4} << 20U, 'x'));
  results.subject = results.cases[0].id = results.cases[0].preset = "| <img> *" + hostile;
  results.cases[0].findings[0].source = {"src/a b\xff.c", 7};
  return results;
}

nlohmann::ordered_json sarif_run(const RunResults& results) {
  return nlohmann::ordered_json::parse(report("results.sarif", results))["runs"][0];
}

TEST(Sarif, AFindingHasItsLineAndHostileTextStaysText) {
  const auto result = sarif_run(hostile_everywhere())["results"].at(0);
  EXPECT_EQ(result["locations"][0]["physicalLocation"].dump(),
            R"({"artifactLocation":{"uri":"src/a%20b%FF.c"},"region":{"startLine":7,"startColumn":1,"endLine":7}})");
  EXPECT_EQ(result["level"], "error");
  const std::string message = result["message"]["text"];
  EXPECT_THAT(message, HasSubstr(R"(\[link\](x) {{0}})"));
  EXPECT_LT(message.size(), 2000U);
}

TEST(Sarif, EachRuleHasTheTextsThatGitHubRequires) {
  const auto rules = sarif_run(failure_saying("why"))["tool"]["driver"]["rules"];
  ASSERT_EQ(rules.size(), 2U);
  for (const char* key : {"shortDescription", "fullDescription", "help"}) EXPECT_NE(rules[0].at(key).at("text"), "");
}

TEST(Sarif, FindingsWithNoPlaceInTheRepositoryAreOneAlertForEachCauseAtTheSubject) {
  RunResults results = failure_saying("why");
  results.subject = "tools/engine --level 1";
  results.cases.resize(3, results.cases[0]);
  results.cases[2].findings[0].cause = "another";
  results.cases[2].findings[0].source = {"/usr/include/a.h", 3};
  const auto alerts = sarif_run(results)["results"];
  ASSERT_EQ(alerts.size(), 2U);
  for (const auto& alert : alerts)
    EXPECT_EQ(alert["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "tools/engine");
  EXPECT_THAT(alerts[0].dump(), ::testing::AllOf(HasSubstr("for 2 findings"), HasSubstr("swapgate replay it")));
  EXPECT_THAT(alerts[1].dump(), HasSubstr("at /usr/include/a.h:3"));
  EXPECT_NE(alerts[0].at("partialFingerprints"), alerts[1].at("partialFingerprints"));
}

TEST(Sarif, PastTheLimitOfGitHubTheMostSevereAreKept) {
  RunResults results = failure_saying("why");
  std::vector<Finding>& findings = results.cases[0].findings;
  findings.assign(5002, {.rule = "survives", .severity = Severity::warning, .message = "why"});
  std::uint64_t line = 0;
  for (Finding& finding : findings) finding.source = {"a.c", ++line};
  findings.back().severity = Severity::error;
  const auto run = sarif_run(results);
  EXPECT_EQ(run["results"].size(), 5000U);
  EXPECT_EQ(run["results"][0]["level"], "error");
  EXPECT_THAT(run["invocations"].dump(), HasSubstr("2 more findings"));
}

RunResults with_every_member() {
  CaseResult result{.id = "b/full",
                    .verdict = Verdict::skip,
                    .reason = "why",
                    .checked = {"survives", "recovers"},
                    .tallies = {{"attempts", 2}, {"committed", 1}},
                    .replay = "replay",
                    .seconds = 0.5,
                    .is_required = true,
                    .needs = {"services"},
                    .changes = {"one", "two"},
                    .story = {{"1", "load", "ok", true}},
                    .state_change = {{"health", "1", "2", "3", true}},
                    .log = "log"};
  result.findings = {{"survives",
                      Severity::warning,
                      "message",
                      Excuse::known,
                      "name",
                      "old",
                      "new",
                      {"a.c", 7},
                      "cure",
                      "library",
                      "cause",
                      "summary",
                      Harm::hang,
                      "symptom",
                      3,
                      4}};
  return {"subject", {"survives"}, {with(Verdict::pass), result}, {{"preset", "subject", "run"}}};
}

TEST(Merger, GivesEachResultBackWholeAndInOrder) {
  RunResults results = with_every_member();
  std::stringstream spool;
  Merger merger(spool);
  std::istringstream text(to_json(results));
  merger.add(text);
  std::vector<CaseResult> merged;
  merger.finish({}).cases.for_each([&](const CaseResult& result) { merged.push_back(result); });
  for (CaseResult& result : results.cases) result.preset = "preset";
  EXPECT_THAT(merged, ::testing::ElementsAre(results.cases[1], results.cases[0]));
}

TEST(Merger, AFullDiskIsAFailureOfItsOwnKind) {
  std::fstream spool("/dev/full", std::ios::in | std::ios::out);
  std::istringstream text(to_json(with_every_member()));
  EXPECT_THROW(Merger(spool).add(text), std::ios_base::failure);
}

TEST(Markdown, FitsACommentAndHostileTextStaysText) {
  RunResults results = hostile_everywhere();
  EXPECT_LT(report("junit.xml", results).size(), 200'000U);
  results.cases[0].findings[0].message.resize(5000);
  results.cases.resize(200, results.cases[0]);
  const std::string text = report("summary.md", results);
  EXPECT_LT(text.size(), 65'536U);
  EXPECT_EQ(printable(text), text);
  EXPECT_THAT(text, ::testing::AllOf(HasSubstr(": failed"), HasSubstr("more are in the HTML report")));
  std::istringstream lines(text.substr(text.find('\n')));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("    ")) {
      EXPECT_EQ(line.find_first_of("<`["), std::string::npos) << line;
    }
  }
}

TEST(Reports, AreToldFromOtherPeoplesFiles) {
  EXPECT_TRUE(is_own_report(to_json({})) && is_own_report(report("junit.xml", {})));
  EXPECT_FALSE(is_own_report(R"(<testsuites name="mine"/>)") || is_own_report(R"({"format": 1})"));
}

std::string shown(Terminal::Style style) {
  char* text = nullptr;
  std::size_t size = 0;
  std::FILE* out = ::open_memstream(&text, &size);
  Terminal terminal(out, style, 2);
  const RunResults results = failure_saying(hostile);
  terminal.show(results.cases.front());
  terminal.conclude(results);
  std::fclose(out);
  std::string copy(text, size);
  std::free(text);
  return copy;
}

TEST(Terminal, HasABarOnlyWhenAskedAndRepeatsFailuresWithTheirReplay) {
  EXPECT_THAT(shown({}), ::testing::AllOf(Not(HasSubstr("\x1b")), HasSubstr("FAIL family/name  [survives]"),
                                          HasSubstr("replay: swapgate replay it")));
  EXPECT_THAT(shown({.progress_bar = true}), HasSubstr("] 1/2"));
}

TEST(Formats, EachKnowsItsOwnFile) {
  const ReadAsset read_asset = [](const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(PAGES + name).rdbuf();
    return text.str();
  };
  for (const Format& format : formats()) {
    EXPECT_THAT(report(format.file, failure_saying(hostile), read_asset).substr(0, 200), HasSubstr(format.mark))
        << format.file;
  }
}

}  // namespace
}  // namespace swapgate::reports
