#pragma once

#include "gate/oracle/oracle.hpp"
#include "results/causes.hpp"
#include "results/verdicts.hpp"

namespace swapgate::harness {

// What a game's developer would notice. A baseline records it, so that a worse one blocks.
struct Symptom {
  std::string_view name;
  std::optional<reports::Harm> harm;  // Otherwise that of the cause.

  bool operator==(const Symptom&) const = default;
};

inline constexpr Symptom died{.name = "died", .harm = reports::Harm::death};
inline constexpr Symptom frames_stopped{.name = "frames stopped", .harm = reports::Harm::death};
inline constexpr Symptom hung{.name = "hung", .harm = reports::Harm::hang};

// One way in which a rule was broken.
struct Violation {
  Rule rule;
  Cause cause;
  Position position = 0;
  Symptom symptom;
  std::uint64_t amount = 0;     // Of frames or of leaked things.
  std::uint64_t tolerance = 0;  // By how much that may vary between runs.
};

// What the checkers find in one scenario.
class Findings {
 public:
  // Nothing is kept of these rules.
  explicit Findings(std::map<Rule, std::string> unobservable) : unobservable_(std::move(unobservable)) {}

  void begin_play(std::size_t play) { play_ = play; }
  void checked(Rule rule) {
    if (!unobservable_.contains(rule)) verdicts_.checked(name_of(rule));
  }

  // Of those with one rule, cause and symptom the first is kept, with the largest amount: the rest follow from it.
  template <class... Arguments>
  void add(const Violation& violation, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    keep(violation, fmt::format(message, std::forward<Arguments>(arguments)...));
  }

  // The rule counts as checked either way.
  template <class... Arguments>
  bool require(bool holds, const Violation& otherwise, fmt::format_string<Arguments...> message,
               Arguments&&... arguments) {
    checked(otherwise.rule);
    if (!holds) add(otherwise, message, std::forward<Arguments>(arguments)...);
    return holds;
  }

  void note(Rule rule, std::string message);
  // The scenario did not test what it meant to.
  void unknown(const std::string& reason) { verdicts_.unknown(reason); }
  // Likewise, but nobody asked for it: the subject has never claimed to go there.
  void does_not_apply(std::string reason) { inapplicable_ = std::move(reason); }
  void tally(const std::string& name) { verdicts_.tally(name); }
  void show_state(std::vector<reports::FieldChange> fields) { state_ = std::move(fields); }

  [[nodiscard]] bool is_violated(Rule rule) const;
  // Whether anything but a leak was found.
  [[nodiscard]] bool has_gone_wrong() const;
  [[nodiscard]] Judgement conclude(const Evidence& evidence) const;

 private:
  struct Kept {
    Violation violation;
    Locus locus;
    reports::Harm harm;
    std::string message;
  };

  void keep(const Violation& violation, std::string message);

  std::map<Rule, std::string> unobservable_;
  Verdicts verdicts_;
  std::vector<Kept> kept_;
  std::vector<reports::FieldChange> state_;
  std::string inapplicable_;
  std::size_t play_ = 0;
};

}  // namespace swapgate::harness
