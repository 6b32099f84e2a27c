// What a judging command found.
#pragma once

#include <cstdint>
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

  bool operator==(const Finding&) const = default;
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
  bool is_required = false;  // If it is a skip, what was asked for is not checked.

  // The rules of its findings that have this excuse; with none, those that make it fail.
  [[nodiscard]] std::set<std::string> broken_rules(Excuse excuse = Excuse::none) const;
  // Makes an excused warning of each finding under one of these rules. If no error is left, the verdict becomes a skip:
  // the failure does not block, and it is no pass either.
  void excuse(const std::set<std::string>& rules, Excuse why);
  [[nodiscard]] bool is_excused() const { return verdict == Verdict::skip && !findings.empty() && !checked.empty(); }
  bool operator==(const CaseResult&) const = default;
};

struct RunResults {
  std::string subject;
  std::vector<std::string> rules;  // All that there are, checked or not.
  std::vector<CaseResult> cases;

  [[nodiscard]] std::size_t count(Verdict verdict) const;
  [[nodiscard]] bool checked(const std::string& rule) const;
  [[nodiscard]] std::map<std::string, std::uint64_t> tallies() const;
};

enum class ExitCode : std::uint8_t { pass = 0, finding = 1, tool_failed = 2, unchecked = 3 };
ExitCode exit_code(const RunResults& results);

// With its rule, source line and cure.
std::string describe(const Finding& finding);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Severity severity);
std::string_view name_of(Excuse excuse);

}  // namespace swapgate::reports
