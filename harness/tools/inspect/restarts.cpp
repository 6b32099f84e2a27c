#include "tools/inspect/restarts.hpp"

#include "system/files.hpp"
#include "system/text.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {
namespace {

// One with no symptom comes with any reload, and is no change to declare.
bool needs_restart(const reports::Finding& finding) {
  return finding.severity == reports::Severity::error && !finding.symptom.empty() &&
         is_among(finding.rule, "layout signature overwritten-state moved-statics memory-limits");
}

// Case, spacing and a byte order mark make no difference.
std::vector<std::string> words_of_line(std::string_view line) {
  return split(replace_all(lower_case(line), "\xEF\xBB\xBF", ""), " \t:");
}

bool has_line(std::string_view text, std::string_view line) {
  const std::vector<std::string> wanted = words_of_line(line);
  for (const std::string& each : split(text, "\r\n")) {
    if (words_of_line(each.substr(0, each.find(" #"))) == wanted) return true;
  }
  return false;
}

}  // namespace

void settle_restart(const std::string& module, std::string_view declarations, Review& review) {
  std::set<std::string> fingerprints;
  review.revise([&](const reports::Finding& finding) {
    if (needs_restart(finding)) fingerprints.insert(finding.symptom);
  });
  if (fingerprints.empty()) return;
  std::string all;
  for (const std::string& each : fingerprints) all += each + " ";
  const std::string line = concat("Needs-Restart: ", module, " ", digest_of(all).substr(0, 12));
  const bool is_declared = has_line(declarations, line);
  std::set<std::string> names;
  review.revise([&](reports::Finding& finding) {
    if (!needs_restart(finding)) return;
    if (is_declared) {
      finding.severity = reports::Severity::warning;
      finding.excuse = reports::Excuse::known;
      if (finding.message == finding.summary) names.insert(finding.name);
    } else {
      finding.cure += concat("; or declare a restart with this line in the file of --restarts:\n", line);
    }
  });
  if (!is_declared) return;
  review.note("restart",
              {.rule = "layout", .message = concat("this change needs a restart, as declared, for ", some_of(names))});
}

}  // namespace swapgate::harness
