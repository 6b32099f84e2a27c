#include <pugixml.hpp>
#include <sstream>

#include "swapgate/reports/writers.hpp"

namespace swapgate::reports {
namespace {

// Jenkins shows the message attribute and GitLab the body, so both are written.
void add_outcome(pugi::xml_node test, const CaseResult& result) {
  if (result.verdict == Verdict::pass) return;
  std::string body = result.reason.empty() ? "" : result.reason + "\n";
  for (const Finding& finding : result.findings) body += describe(finding) + "\n";
  if (!result.replay.empty()) body += "\nreplay: " + result.replay;
  body = clipped(body, 100'000);
  const char* element = result.verdict == Verdict::fail ? "failure" : "error";
  pugi::xml_node outcome =
      test.append_child(result.verdict == Verdict::skip && !result.is_required ? "skipped" : element);
  outcome.append_attribute("message") = clipped(body.substr(0, body.find('\n')), 1000).c_str();
  outcome.text() = body.c_str();
}

void add_counts(pugi::xml_node node, const RunResults& results) {
  node.append_attribute("tests") = results.cases.size();
  node.append_attribute("failures") = results.count(Verdict::fail);
  node.append_attribute("errors") = results.count(Verdict::error) + results.count_unchecked();
}

}  // namespace

std::string write_junit(const RunResults& given, const ReadAsset&) {
  RunResults results = given;
  if (exit_code(results) == ExitCode::unchecked && results.count_unchecked() == 0)
    results.cases.push_back({.id = "unchecked/everything", .reason = "nothing was checked"});
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  suites.append_attribute("name") = "swapgate";
  add_counts(suites, results);
  pugi::xml_node suite = suites.append_child("testsuite");
  suite.append_attribute("name") = printable(results.subject).c_str();
  add_counts(suite, results);
  suite.append_attribute("skipped") = results.count(Verdict::skip) - results.count_unchecked();
  for (const CaseResult& result : results.cases) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("name") =
        printable(result.preset.empty() ? result.id : result.id + " [" + result.preset + "]").c_str();
    test.append_attribute("classname") =
        printable(results.subject + "." + result.id.substr(0, result.id.find('/'))).c_str();
    test.append_attribute("time") = std::to_string(result.seconds).c_str();
    add_outcome(test, result);
  }
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace swapgate::reports
