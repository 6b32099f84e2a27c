// What the checkers share. Each walks a timeline and minds one family of rules.
#pragma once

#include "oracle/oracle.hpp"

namespace swapgate::harness {

class Verdicts {
 public:
  explicit Verdicts(Judgement& judgement) : judgement_(judgement) {}

  void checked(Rule rule) { judgement_.checked.emplace(name_of(rule)); }
  // Only a rule's first violation is kept: later ones mostly follow from it.
  void violated(Rule rule, std::string message);
  [[nodiscard]] bool is_violated(Rule rule) const { return earliest_.contains(rule); }
  void note(Rule rule, std::string message);
  void untested(std::string reason) {
    if (judgement_.untested.empty()) judgement_.untested = std::move(reason);
  }
  void tally(const std::string& name) { ++judgement_.tallies[name]; }

  template <class... Arguments>
  bool require(Rule rule, bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
    checked(rule);
    if (!holds) violated(rule, fmt::format(otherwise, std::forward<Arguments>(arguments)...));
    return holds;
  }

  // Calls checker.on(each) for the kinds of observation that it has an `on` for, then checker.finish().
  template <class Checker>
  void walk(const Evidence& evidence, std::size_t play, Checker checker) {
    for (position_ = {play, 0}; position_.index < evidence.plays[play].size(); ++position_.index) {
      std::visit(
          [&](const auto& each) {
            if constexpr (requires { checker.on(each); }) checker.on(each);
          },
          evidence.plays[play][position_.index]);
    }
    if constexpr (requires { checker.finish(); }) checker.finish();
  }

 private:
  struct Kept {
    std::size_t finding;
    Judgement::Position position;
  };

  Judgement& judgement_;
  std::map<Rule, Kept> earliest_;
  Judgement::Position position_;
};

// A planted fault that fired.
struct Firing {
  const FaultKind& kind;
  const Place& place;

  static std::optional<Firing> in(const Witnessed& seen);
  // An error from a frame leaves the state as untrustworthy as a crash does.
  [[nodiscard]] bool ends_play() const {
    return kind.ends_process() || (kind.effect == FaultKind::Effect::rejection && place.time == Place::Time::in_frame);
  }
};

// "generation 2 (broken)"
std::string label(const Evidence& evidence, int generation);

// One per file.
using Check = void(const Evidence& evidence, std::size_t play, Verdicts& verdicts);
Check check_continuity, check_attempts, check_frames, check_expectations, check_lifetimes, check_images, check_store,
    check_residue, check_authoring;
void check_sanitizers(const Evidence& evidence, Verdicts& verdicts);
void check_traced(const Evidence& evidence, Verdicts& verdicts);
void check_all_was_exercised(const Evidence& evidence, Verdicts& verdicts);

}  // namespace swapgate::harness
