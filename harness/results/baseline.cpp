#include "results/baseline.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <ranges>

#include "results/missing_tools.hpp"
#include "support/os/interception.hpp"
#include "swapgate/reports/text.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

using reports::CaseResult;
using reports::Excuse;
using reports::Finding;

// What a seed means changes when the explorer learns a new fault, so all random histories share one entry.
const std::string any_history = "explore/*";

constexpr std::size_t baseline_limit_bytes = 64U << 20U;
constexpr std::string_view after_module = ": ";

// No file's name has a slash, and no id has a colon before its first.
bool names_a_module(std::string_view key) { return key.find(after_module) < key.find('/'); }

void require_readable(const std::string& text, const Path& file) {
  if (text.size() > baseline_limit_bytes) {
    throw ToolError("{} is left as it was: it would be larger than the limit of {} bytes", file.native(),
                    baseline_limit_bytes);
  }
  try {
    parse_document(text, file);
  } catch (const DocumentError& error) {
    throw ToolError("{} is left as it was, since it could not be read again: {}", file.native(), error.what());
  }
}

bool is_random_history(const std::string& id) { return id.starts_with("explore/"); }

// On the folder, since the file is replaced and a lock file would be left among the user's own.
os::OwnedHandle lock_folder_of(const Path& file) {
  const Path folder = fs::weakly_canonical(fs::absolute(file)).parent_path();
  os::OwnedHandle lock = os::own(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(os::descriptor_of(lock), LOCK_EX) != 0) must<void>(os::failure("lock", folder.native()));
  return lock;
}

}  // namespace

Baseline::Known Baseline::Known::of(const Finding& finding) {
  return {.rule = finding.rule,
          .what = lower_case(finding.cause + (finding.symptom.empty() ? "" : ", " + finding.symptom)),
          .amount = finding.amount + finding.tolerance};
}

bool Baseline::Known::is_like(const Finding& finding) const {
  return finding.severity != reports::Severity::note && rule == finding.rule &&
         (what.empty() || what == finding.cause || what == of(finding).what);
}

std::string Baseline::Known::text() const {
  return rule + (what.empty() ? "" : ": " + what) + (amount > 0 ? concat(" x", amount) : "");
}

Baseline::Baseline(Path file, bool updates, std::vector<std::string> rules, std::string_view module)
    : file_(std::move(file)), updates_(updates), rules_(std::move(rules)) {
  if (!module.empty()) prefix_ = concat(lower_case(reports::printable(module)), after_module);
  if (!file_.empty()) read();
}

BaselineFile Baseline::read() {
  known_.clear();
  passed_.clear();
  if (updates_ && !fs::exists(file_)) return {};
  const std::string text = must(os::read_file(file_, baseline_limit_bytes));
  const Node document = parse_document(text, file_);
  document.allow_keys({"format", "known", "passed"});
  for (const Node& entry : document.require("known").as_table()) {
    for (Node item : entry.as_list()) {
      std::vector<std::string> words = split(replace_all(lower_case(item.as_text()), ":", " "));
      const auto amount = words.size() > 2 && words.back().starts_with('x')
                              ? parse_number<std::uint64_t>(words.back().substr(1))
                              : std::nullopt;
      if (amount) words.pop_back();
      item.text = words.empty() ? "" : words.front();
      known_[entry.key].push_back({.rule = item.as_choice(rules_),
                                   .what = fmt::format("{}", fmt::join(words | std::views::drop(1), " ")),
                                   .amount = amount.value_or(0)});
    }
  }
  if (const Node* passed = document.find("passed")) {
    for (const Node& entry : passed->as_table()) {
      if (entry.as_flag()) passed_.insert(entry.key);
    }
  }
  return {text, document};
}

std::vector<Baseline::Known> Baseline::known_in(const std::string& id) const {
  std::vector<Known> entries;
  for (const std::string& key : std::set{lower_case(id), prefix_ + lower_case(id)}) {
    const auto entry = known_.find(key);
    if (entry != known_.end()) std::ranges::copy(entry->second, std::back_inserter(entries));
  }
  return entries;
}

std::vector<std::string> Baseline::ids() const {
  std::set<std::string> ids;
  for (const auto& [key, entries] : known_) {
    if (!names_a_module(key)) {
      ids.insert(key);
    } else if (!prefix_.empty() && key.starts_with(prefix_)) {
      ids.insert(key.substr(prefix_.size()));
    }
  }
  return {ids.begin(), ids.end()};
}

std::set<std::string> Baseline::rules_known_in(const std::string& id) const {
  std::set<std::string> rules;
  for (const Known& known : known_in(id)) rules.insert(known.rule);
  return rules;
}

std::string Baseline::digest() const {
  if (updates_) return "anything";
  std::string text = fmt::format("{}\n", fmt::join(passed_, "\n"));
  for (const auto& [id, entries] : known_) {
    for (const Known& known : entries) text += concat(id, " ", known.text(), "\n");
  }
  return digest_of(text);
}

void Baseline::apply_to(CaseResult& result) const {
  std::vector<Known> entries = known_in(result.id);
  if (is_random_history(result.id)) std::ranges::copy(known_in(any_history), std::back_inserter(entries));
  const auto is_known = [&](const Finding& finding) {
    return std::ranges::any_of(entries, [&](const Known& known) {
      return known.is_like(finding) && (known.amount == 0 || finding.amount <= known.amount);
    });
  };
  result.excuse(is_known, Excuse::known);
  for (Finding& finding : result.findings) {
    const auto smaller = std::ranges::find_if(entries, [&](const Known& known) { return known.is_like(finding); });
    if (smaller != entries.end() && !updates_ && !is_known(finding))
      finding.message += concat(" (the baseline allows x", smaller->amount, ", and this is x", finding.amount, ")");
  }
  const bool is_unjudged = result.verdict == reports::Verdict::skip && !result.is_excused() && !result.is_required;
  if (updates_ || !is_unjudged || !passed_.contains(lower_case(result.id))) return;
  result.is_required = true;
  result.reason = "the baseline says that it passed, and now " + result.reason;
}

// A new failure may hide the known one, and an update would accept it.
void Baseline::point_out_fixed(CaseResult& result) const {
  if (result.verdict == reports::Verdict::fail) return;
  for (const Known& known : known_in(result.id)) {
    const bool was_tested = result.verdict == reports::Verdict::pass || result.checked.contains(known.rule);
    if (!was_tested || std::ranges::any_of(result.findings, [&](const Finding& each) { return known.is_like(each); }))
      continue;
    result.findings.push_back(
        {.rule = known.rule,
         .severity = reports::Severity::note,
         .message =
             concat(result.id,
                    ": this known failure is fixed, unless it comes only now and then; --update-baseline removes it")});
  }
}

// The shared entry only grows, since no set of seeds can show that a failure is gone. A history may repeat its
// trouble any number of times, so amounts are left out of it.
void Baseline::record(const CaseResult& result, BaselineFile& file) {
  const bool is_shared = is_random_history(result.id);
  const std::string id = is_shared ? any_history : prefix_ + lower_case(result.id);
  // An entry that held for any module becomes this one's.
  if (!prefix_.empty() && known_.erase(lower_case(result.id)) > 0) file.set("known", lower_case(result.id), {});
  std::vector<Known>& entries = known_[id];
  const std::vector<Known> earlier = is_shared ? entries : std::exchange(entries, {});
  for (const Finding& finding : result.findings) {
    const auto is_like = [&](const Known& known) {
      return known.is_like(finding) && known.what == Known::of(finding).what;
    };
    if (finding.severity == reports::Severity::note || finding.excuse == Excuse::unclaimed) continue;
    Known& added = entries.emplace_back(Known::of(finding));
    if (is_shared) added.amount = 0;
    // An amount that only varies is left alone, so that an update of an unchanged subject changes nothing.
    const auto same = std::ranges::find_if(earlier, is_like);
    if (finding.tolerance > 0 && same != earlier.end() && finding.amount <= same->amount) added = *same;
  }
  std::set<std::string> texts;
  for (const Known& known : entries) texts.insert(toml_quoted(known.text()));
  file.set("known", id, texts.empty() ? std::nullopt : std::optional(fmt::format("[{}]", fmt::join(texts, ", "))));
}

// It reads the file again under a lock, since another shard may have written to it meanwhile.
void Baseline::update(reports::RunResults& results, bool records_passes) {
  const os::OwnedHandle lock = lock_folder_of(file_);
  BaselineFile file = read();
  for (CaseResult& result : results.cases) {
    if (!result.checked.empty()) record(result, file);
    const bool has_passed = result.verdict == reports::Verdict::pass;
    // A machine that lacks a tool must not take a scenario out of the gate for all others.
    if (records_passes && !is_for_want_of_tools(result))
      file.set("passed", lower_case(result.id), has_passed ? std::optional("true") : std::nullopt);
    apply_to(result);
  }
  const std::string text = file.text();
  require_readable(text, file_);
  must(os::replace_file(file_, text));
  fmt::print("{} now accepts these findings; leave --update-baseline out of a merge gate\n", file_.native());
}

// After a tool error the run is no full account of what fails.
void Baseline::settle(reports::RunResults& results, bool records_passes) {
  const bool is_whole = results.count(reports::Verdict::error) == 0 && results.has_evidence() &&
                        std::ranges::none_of(results.cases, &CaseResult::is_required);
  if (updates_ && is_whole) return update(results, records_passes);
  if (updates_)
    fmt::print(stderr, "swapgate: {} is left as it was, since not everything was checked\n", file_.native());
  for (CaseResult& result : results.cases) point_out_fixed(result);
}

}  // namespace swapgate::harness
