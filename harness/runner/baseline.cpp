#include "runner/baseline.hpp"

#include "oracle/rules.hpp"
#include "scenario/vocabulary.hpp"
#include "swapgate/os/process.hpp"
#include "system/document.hpp"

namespace swapgate::harness {

using reports::Excuse;

Baseline Baseline::read(const Path& file) {
  const Node document = read_document(file);
  document.allow_keys({"format", "known"});
  Baseline baseline;
  for (const Node& entry : document.require("known").as_table()) {
    if (!entry.as_list().empty()) baseline.known_[entry.key] = entry.as_choices(names_in(rule_texts()));
  }
  return baseline;
}

std::set<std::string> Baseline::known_in(const std::string& id) const {
  const auto entry = known_.find(id);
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
  known_[result.id] = broken;
  if (broken.empty()) known_.erase(result.id);
}

// By a rename, so that a full disk cannot leave half a baseline.
void Baseline::write(const Path& file) const {
  std::string text = "# Known failures. `swapgate run --update-baseline` rewrites this file.\nformat = 1\n\n[known]\n";
  for (const auto& [id, rules] : known_)
    text += fmt::format("{} = [\"{}\"]\n", toml_quoted(id), fmt::join(rules, "\", \""));
  const Path target = fs::weakly_canonical(file);
  const Path next = concat(target.native(), ".swapgate-", os::process_id());
  write_bytes(next, text);
  fs::rename(next, target);
}

}  // namespace swapgate::harness
