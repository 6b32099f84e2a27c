#include "runner/baseline.hpp"

#include <fmt/format.h>

#include "runner/rule_book.hpp"
#include "swapgate/document.hpp"
#include "swapgate/os/process.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

using reports::Excuse;

Baseline Baseline::read(const Path& file, bool may_be_new) {
  if (file.empty() || (may_be_new && !fs::exists(file))) return {};
  const Node document = read_document(file);
  document.allow_keys({"format", "known"});
  Baseline baseline;
  for (const Node& entry : document.require("known").as_table()) {
    if (!entry.as_list().empty()) baseline.known_[entry.key] = entry.as_choices(every_rule());
  }
  return baseline;
}

std::set<std::string> Baseline::known_in(const std::string& id) const {
  const auto entry = known_.find(lower_case(id));
  return entry != known_.end() ? entry->second : std::set<std::string>();
}

std::set<std::string> Baseline::fixed_in(const reports::CaseResult& result) const {
  std::set<std::string> fixed = known_in(result.id);
  std::erase_if(fixed, [&](const std::string& rule) {
    const bool was_tested = result.verdict == reports::Verdict::pass || result.checked.contains(rule);
    return !was_tested || result.broken_rules(Excuse::known).contains(rule) ||
           result.broken_rules(Excuse::unclaimed).contains(rule);
  });
  return fixed;
}

void Baseline::update(const reports::CaseResult& result) {
  if (result.checked.empty()) return;
  std::set<std::string> broken = result.broken_rules();
  broken.merge(result.broken_rules(Excuse::known));
  known_[lower_case(result.id)] = broken;
  if (broken.empty()) known_.erase(lower_case(result.id));
}

std::vector<std::string> Baseline::ids() const {
  std::vector<std::string> ids;
  ids.reserve(known_.size());
  for (const auto& [id, rules] : known_) ids.push_back(id);
  return ids;
}

// After a tool error the run is no full account of what fails.
void Baseline::settle(reports::RunResults& results, const Path& file, bool updates) {
  if (updates && reports::exit_code(results) > reports::ExitCode::finding) {
    fmt::print(stderr, "swapgate: {} is left as it was\n", file.native());
  } else if (updates) {
    for (reports::CaseResult& result : results.cases) {
      update(result);
      result.excuse(known_in(result.id), Excuse::known);
    }
    write(file);
    fmt::print("{} now accepts these findings; leave --update-baseline out of a merge gate\n", file.native());
    return;
  }
  for (reports::CaseResult& result : results.cases) {
    for (const std::string& rule : fixed_in(result)) {
      result.findings.push_back(
          {rule, reports::Severity::note, "this known failure is fixed; --update-baseline removes it"});
    }
  }
}

std::string Baseline::to_toml() const {
  std::string text = "# Known failures. `--update-baseline` rewrites this file.\nformat = 1\n\n[known]\n";
  for (const auto& [id, rules] : known_)
    text += fmt::format("{} = [\"{}\"]\n", toml_quoted(id), fmt::join(rules, "\", \""));
  return text;
}

// By a rename, so that a full disk cannot leave half a baseline.
void Baseline::write(const Path& file) const {
  const Path target = fs::weakly_canonical(file);
  const Path next = concat(target.native(), ".swapgate-", os::process_id());
  write_bytes(next, to_toml());
  fs::rename(next, target);
}

}  // namespace swapgate::harness
