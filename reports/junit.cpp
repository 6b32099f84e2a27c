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

void write_case(std::ostream& out, const CaseResult& result, const std::string& subject) {
  pugi::xml_document document;
  pugi::xml_node test = document.append_child("testcase");
  test.append_attribute("name") =
      printable(result.preset.empty() ? result.id : result.id + " [" + result.preset + "]").c_str();
  test.append_attribute("classname") = printable(subject + "." + result.id.substr(0, result.id.find('/'))).c_str();
  test.append_attribute("time") = std::to_string(result.seconds).c_str();
  add_outcome(test, result);
  test.print(out, " ", pugi::format_default, pugi::encoding_auto, 2);
}

constexpr std::string_view place_of_cases = "  <cases />\n";

std::string document_without_cases(const Report& report, std::size_t added_errors) {
  const Census& census = report.census;
  const auto add_counts = [&](pugi::xml_node node) {
    node.append_attribute("tests") = census.total + added_errors;
    node.append_attribute("failures") = census.count(Verdict::fail);
    node.append_attribute("errors") = census.count(Verdict::error) + census.unchecked + added_errors;
  };
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  suites.append_attribute("name") = "swapgate";
  add_counts(suites);
  pugi::xml_node suite = suites.append_child("testsuite");
  suite.append_attribute("name") = printable(report.head.subject).c_str();
  add_counts(suite);
  suite.append_attribute("skipped") = census.count(Verdict::skip) - census.unchecked;
  suite.append_child("cases");
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace

void write_junit(std::ostream& out, const Report& report, const Surroundings&) {
  const bool checked_nothing = report.exit_code == ExitCode::unchecked && report.census.unchecked == 0;
  const std::string frame = document_without_cases(report, checked_nothing ? 1 : 0);
  const std::size_t place = frame.rfind(place_of_cases);
  out << frame.substr(0, place);
  report.cases.for_each([&](const CaseResult& result) { write_case(out, result, report.head.subject); });
  if (checked_nothing)
    write_case(out, {.id = "unchecked/everything", .reason = "nothing was checked"}, report.head.subject);
  out << frame.substr(place + place_of_cases.size());
}

}  // namespace swapgate::reports
