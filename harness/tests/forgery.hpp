// Real evidence, and the means to falsify one observation of it.
#pragma once

#include <gmock/gmock.h>

#include "gate/driver/driver.hpp"
#include "gate/oracle/oracle.hpp"
#include "gate/plugins/editing/editing.hpp"
#include "scratch.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

inline Evidence gather_evidence(const std::string& subject_name, std::string_view scenario_text) {
  own_descendants();
  const testing::Scratch scratch;
  const Installation installation = Installation::at(BUILD_PREFIX);
  const Subject subject = built_in_subject(installation, subject_name);
  const Path cache = Path(BUILD_PREFIX) / "cache";
  const auto target = make_target({.installation = installation, .subject = subject, .cache = cache});
  const Generator generator(installation, subject, *target, cache);
  const Scenario scenario = parse_scenarios(scenario_text, "test", "oracle/test").front();
  return drive(scenario, subject, generator, {.folder = scratch.path()});
}

class Forgery {
 public:
  explicit Forgery(Evidence genuine) : evidence(std::move(genuine)) {}

  template <class Kind, class Test>
  Timeline::iterator find(Test test, int skipped = 0) {
    const auto found = std::ranges::find_if(timeline(), [&](Observation& each) {
      return std::holds_alternative<Kind>(each) && test(std::get<Kind>(each)) && skipped-- == 0;
    });
    if (found == timeline().end()) throw ToolError("the genuine evidence lacks an observation");
    return found;
  }

  Timeline::iterator at(int generation, std::string_view name, int skipped = 0) {
    const auto is_it = [&](const Witnessed& seen) {
      return seen.generation == generation && name_of(seen.event) == name;
    };
    return find<Witnessed>(is_it, skipped);
  }
  Witnessed& event(int generation, std::string_view name, int skipped = 0) {
    return std::get<Witnessed>(*at(generation, name, skipped));
  }
  event::Frame& frame(int generation, int skipped = 0) {
    return std::get<event::Frame>(event(generation, "frame", skipped).event);
  }
  Noticed& notice(NoticeTopic topic) {
    return std::get<Noticed>(*find<Noticed>([&](const Noticed& each) { return each.topic == topic; }));
  }

  Timeline::iterator request(Verb verb) {
    return find<Requested>([&](const Requested& each) { return each.verb == verb; });
  }
  Timeline::iterator request(EditingVerb verb) {
    return find<Requested>([&](const Requested& each) { return each.plugin_verb == name_of(verb); });
  }
  Timeline::iterator attempt(int generation) {
    return find<Requested>([&](const Requested& each) { return each.generation == generation; });
  }
  Answered& answer_to(Timeline::iterator request) {
    const std::uint64_t tag = std::get<Requested>(*request).tag;
    return std::get<Answered>(*find<Answered>([&](const Answered& each) { return each.tag == tag; }));
  }
  Answered& answer(int generation) { return answer_to(attempt(generation)); }
  static void refuse(Answered& answer, Reply reply = Reply::refused) { answer = {answer.tag, reply, "edit", "no"}; }

  Survey& first_survey() {
    return std::any_cast<Survey&>(
        std::get<PluginRecord>(*find<PluginRecord>([](const PluginRecord&) { return true; })).content);
  }

  Sampled& last_sample(Sampled::Moment moment = Sampled::Moment::settled) {
    Sampled* last = nullptr;
    for (Observation& each : timeline()) {
      if (auto* sample = std::get_if<Sampled>(&each); sample != nullptr && sample->moment == moment) last = sample;
    }
    return last != nullptr ? *last : throw ToolError("no such sample");
  }

  Timeline& timeline() { return evidence.plays.front(); }

  Evidence evidence;
};

struct Lie {
  const char* rule;  // Or "unknown", if the scenario must then count as not checked.
  const char* message;
  void (*tell)(Forgery&);
};

inline void expect_to_be_caught(const Evidence& genuine, const Lie& lie) {
  Forgery forgery(genuine);
  lie.tell(forgery);
  const reports::CaseResult result = judge(forgery.evidence).result;
  std::string messages = lie.rule == std::string_view("unknown") && result.is_required ? result.reason : "";
  std::string others;
  for (const reports::Finding& finding : result.findings)
    (finding.rule == lie.rule ? messages : others) += finding.message;
  EXPECT_THAT(messages, ::testing::HasSubstr(lie.message)) << lie.rule << "; otherwise: " << others;
}

}  // namespace swapgate::harness
