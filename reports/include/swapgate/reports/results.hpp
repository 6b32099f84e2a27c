// What a judging command found.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::reports {

enum class Verdict : std::uint8_t {
  pass,
  fail,
  error,  // The tool could not do its work; says nothing of the subject.
  skip,
};

enum class Severity : std::uint8_t { note, warning, error };

// Why a broken rule is only a warning.
enum class Excuse : std::uint8_t {
  none,
  unclaimed,  // The subject never promised it.
  known,      // The baseline has it.
};

// What a finding costs a game's developer.
enum class Harm : std::uint8_t { wrong_result, death, hang, disruption, leak };

struct SourceLine {
  std::string file;  // Empty if unknown.
  std::uint64_t line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

struct Finding {
  std::string rule;
  Severity severity = Severity::error;
  std::string message;
  Excuse excuse = Excuse::none;
  // Of a finding about a user's own code.
  std::string name;  // The symbol, or the path of the field.
  std::string before;
  std::string after;
  SourceLine source;
  std::string cure;
  std::string library;  // The third-party library that it is in, if any.
  // What is behind it. Findings with one cause have one summary.
  std::string cause;  // An id. If it is empty, the rule stands for it.
  std::string summary;
  Harm harm = Harm::disruption;
  // What happened, for a baseline.
  std::string symptom;
  std::uint64_t amount = 0;
  std::uint64_t tolerance = 0;  // By how much the amount may vary between runs.

  bool operator==(const Finding&) const = default;
};

// One request of a failed scenario, with how it ended.
struct StoryLine {
  std::string generation;
  std::string what;
  std::string outcome;
  bool is_violation = false;

  bool operator==(const StoryLine&) const = default;
};

// One field of a wrong state.
struct FieldChange {
  std::string field;
  std::string before;  // After the frame before.
  std::string after;
  std::string expected;
  bool is_first_wrong = false;

  bool operator==(const FieldChange&) const = default;
};

struct CaseResult {
  std::string id;
  Verdict verdict = Verdict::error;
  std::vector<Finding> findings;
  std::string reason;                            // Of an error or a skip.
  std::set<std::string> checked;                 // The rules for which there was evidence.
  std::map<std::string, std::uint64_t> tallies;  // How its swap attempts ended.
  std::string replay;                            // The command that runs a failure again.
  double seconds = 0;
  bool is_required = false;     // If it is a skip, what was asked for is not checked.
  std::string preset;           // Only in merged results.
  std::set<std::string> needs;  // Of a skip: what the subject would have to offer.
  // Of a scenario that went wrong.
  std::vector<std::string> changes;  // What it did to the modules.
  std::vector<StoryLine> story;
  std::vector<FieldChange> state_change;
  std::string log;

  // The rules of its findings that have this excuse; with none, those that make it fail.
  [[nodiscard]] std::set<std::string> broken_rules(Excuse excuse = Excuse::none) const;
  // Makes an excused warning of each finding that passes the test. If no error is left, the verdict becomes a skip:
  // the failure does not block, and it is no pass either.
  void excuse(const std::function<bool(const Finding&)>& is_excused, Excuse why);
  // Whether the rule was checked, and no finding breaks it.
  [[nodiscard]] bool holds(const std::string& rule) const;
  [[nodiscard]] bool is_excused() const { return verdict == Verdict::skip && !findings.empty() && !checked.empty(); }
  bool operator==(const CaseResult&) const = default;
};

inline constexpr std::uint64_t shards_limit = 10'000;

// One part of some work, under one preset.
struct Shard {
  std::string preset;
  std::string subject;
  std::string work;  // Equal for the parts of one whole.
  std::uint64_t number = 1;
  std::uint64_t count = 1;
  bool has_evidence = false;  // Only in merged results.
  std::string build;          // A digest of the subject's files, if they are known.

  auto operator<=>(const Shard&) const = default;
};

struct RunResults {
  std::string subject;
  std::vector<std::string> rules;  // All that there are, checked or not.
  std::vector<CaseResult> cases;
  std::vector<Shard> shards;
  std::set<std::string> promises;  // If there are any, only they count as evidence.

  [[nodiscard]] std::size_t count(Verdict verdict) const;
  [[nodiscard]] bool checked(const std::string& rule) const;
  [[nodiscard]] bool has_evidence() const;
};

enum class ExitCode : std::uint8_t { pass = 0, finding = 1, tool_failed = 2, unchecked = 3 };
ExitCode exit_code(const RunResults& results);

// With its rule, source line and cure.
std::string describe(const Finding& finding);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Severity severity);
std::string_view name_of(Excuse excuse);
std::string_view name_of(Harm harm);

}  // namespace swapgate::reports
