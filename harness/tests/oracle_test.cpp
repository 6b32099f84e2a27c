// Real evidence of a correct play passes. Each test then falsifies one observation, and the right rule must trip.
#include "oracle/oracle.hpp"

#include <gmock/gmock.h>

#include "driver/driver.hpp"
#include "scratch.hpp"
#include "system/processes.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view scenario_text = R"(format = 1
steps = ["switch same", "load first", "reload good", "reload failing", "reload unfit", "lease plain", "step 3", "kill host", "build built", "reload good",
  "tune speed=2", "apply", "save", "paint red", "touch"]
[generations.good]
[generations.failing]
fault = { kind = "error", at = "validate", when = "live" }
[generations.unfit]
traits = ["wrong-sdk"]
[generations.built]
)";
enum Generation : std::uint8_t { first = 1, good, failing, unfit, built };

Evidence gather() {
  own_descendants();
  const testing::Scratch scratch;
  const Installation installation = Installation::at(BUILD_PREFIX);
  const Subject subject = find_subject(installation, "host-core");
  const Generator generator(installation, subject, Toolchain::find(subject), Path(BUILD_PREFIX) / "cache");
  const Scenario scenario = parse_scenarios(scenario_text, "test", "oracle/test").front();
  return std::get<Evidence>(drive(scenario, subject, generator, {.folder = scratch.path()}));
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
    return find<Witnessed>([&](const Witnessed& seen) { return seen.generation == generation && seen.event == name; },
                           skipped);
  }
  Witnessed& event(int generation, std::string_view name, int skipped = 0) {
    return std::get<Witnessed>(*at(generation, name, skipped));
  }
  void edit_frame(int generation, int skipped, std::string_view from, std::string_view to) {
    std::string& details = event(generation, "frame", skipped).details;
    details.replace(details.find(from), from.size(), to);
  }

  Answered& answer(int generation) {
    const auto tag = std::get<Requested>(*find<Requested>([&](const Requested& request) {
                       return request.generation == generation;
                     })).tag;
    return std::get<Answered>(*find<Answered>([&](const Answered& each) { return each.tag == tag; }));
  }

  Timeline::iterator request(Verb verb) {
    return find<Requested>([&](const Requested& each) { return each.verb == verb; });
  }
  Answered& answer_to(Verb verb) {
    const auto tag = std::get<Requested>(*request(verb)).tag;
    return std::get<Answered>(*find<Answered>([&](const Answered& each) { return each.tag == tag; }));
  }
  Surveyed& first_survey() {
    return std::get<Surveyed>(*find<Surveyed>([](const Surveyed&) { return true; }));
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
  const char* rule;
  const char* message;
  void (*tell)(Forgery&);
};

// The frames of `good`: 0 and 1 follow its swap, 2 and 3 the rollback, and 9 is the first after the kill.
const std::vector<Lie>& lies() {
  using Moment = Sampled::Moment;
  static const std::vector<Lie> all{
      {"survives", "the subject ended", [](Forgery& it) { it.timeline().emplace_back(Lost{"the subject ended"}); }},
      {"survives", "frames ran in a step", [](Forgery& it) { it.timeline().erase(it.at(good, "frame", 1)); }},
      {"survives", "recovered to a wrong state",
       [](Forgery& it) { it.edit_frame(good, 9, "actor2.mana=", "actor2.mana=9"); }},
      {"survives", "with no crash planted", [](Forgery& it) { it.answer(failing).verdict = "host-failed"; }},
      {"survives", "the recovery claimed",
       [](Forgery& it) {
         std::get<Noticed>(*it.find<Noticed>([](auto& each) { return each.topic == "recovered"; })).text =
             "frame=3 lost_frames=0";
       }},
      {"survives", "had done nothing wrong",
       [](Forgery& it) { it.timeline().insert(it.at(good, "frame", 9), Noticed{"halted"}); }},
      {"rollback-exact", "actor1.health is",
       [](Forgery& it) { it.edit_frame(good, 2, "actor1.health=", "actor1.health=9"); }},
      {"rollback-exact", "its handle is", [](Forgery& it) { it.edit_frame(good, 2, "handle=", "handle=9"); }},
      {"rollback-exact", "resource was lost", [](Forgery& it) { it.edit_frame(good, 2, "recipe=", "recipe=9"); }},
      {"rollback-exact", "process changed", [](Forgery& it) { ++it.event(good, "frame", 2).process; }},
      {"rollback-exact", "while paused",
       [](Forgery& it) { it.timeline().emplace_back(Witnessed(it.event(good, "frame"))); }},
      {"rollback-exact", "callback was not called",
       [](Forgery& it) { it.timeline().erase(it.at(good, "callback", 2)); }},
      {"refusal-explained", "no step or no cause", [](Forgery& it) { it.answer(failing).cause.clear(); }},
      {"refusal-explained", "wrong kind of answer", [](Forgery& it) { it.answer(unfit).verdict = "restart-required"; }},
      {"refusal-explained", "wrong kind of answer",
       [](Forgery& it) { it.answer(failing).verdict = "restart-required"; }},
      {"survives", "lease was answered refused",
       [](Forgery& it) {
         std::get<Answered>(*it.find<Answered>([](auto& each) { return each.step == "holder"; })).verdict = "refused";
       }},
      {"fresh-code", "never in play",
       [](Forgery& it) {
         it.event(failing, "fault").details = "segfault validate";
         it.answer(failing).verdict = "host-failed";
         Witnessed& frame = it.event(good, "frame", 2);
         frame.generation = failing;
         ++frame.process;
       }},
      {"early-refusal", "its constructor ran", [](Forgery& it) { it.event(failing, "loaded").generation = unfit; }},
      {"fresh-code", "ran, expected generation 2", [](Forgery& it) { it.event(good, "frame").generation = first; }},
      {"fresh-code", "failed before the commit", [](Forgery& it) { it.answer(failing).verdict = "ok"; }},
      {"fresh-code", "other code than its own", [](Forgery& it) { it.evidence.scenario.generations[1].behaviour = 9; }},
      {"fresh-code", "is newer", [](Forgery& it) { it.event(good, "frame", 9).generation = first; }},
      {"state-carried", "actor3.speed is",
       [](Forgery& it) { it.edit_frame(good, 0, "actor3.speed=", "actor3.speed=9"); }},
      {"state-carried", "cannot cross", [](Forgery& it) { it.evidence.scenario.generations[1].schema.version = 2; }},
      {"recovers", "nothing is wrong with it",
       [](Forgery& it) { it.answer(built) = {it.answer(built).tag, "refused", "load", "no"}; }},
      {"generation-immutable", "changed while it was loaded",
       [](Forgery& it) { it.last_sample().images.at(0).digest = "other"; }},
      {"generation-immutable", "the published",
       [](Forgery& it) { it.last_sample().published.begin()->second = "other"; }},
      {"generation-immutable", "in place", [](Forgery& it) { it.last_sample().made_in_place = {"9"}; }},
      {"lease-kept", "had it loaded", [](Forgery& it) { it.last_sample().images.at(0).digest.clear(); }},
      {"lease-kept", "under a lease", [](Forgery& it) { it.last_sample().leases["2"] = true; }},
      {"lease-kept", "a holder that is dead",
       [](Forgery& it) { it.last_sample().published[it.last_sample().leases.begin()->first]; }},
      {"one-writer", "another compiler", [](Forgery& it) { it.event(built, "build-end").event = "build-overlap"; }},
      {"retire-order", "not alive",
       [](Forgery& it) { it.timeline().insert(it.at(first, "destroyed"), Witnessed(it.event(first, "destroyed"))); }},
      {"retire-order", "before its instance was destroyed",
       [](Forgery& it) { it.timeline().erase(it.at(first, "destroyed")); }},
      {"retire-order", "while its job ran", [](Forgery& it) { it.timeline().erase(it.at(first, "job-end")); }},
      {"retire-order", "destroyed an instance of", [](Forgery& it) { ++it.event(first, "destroyed").image; }},
      {"image-released", "still mapped",
       [](Forgery& it) { it.last_sample().images.push_back({it.last_sample().host, first, 1, "old.so", "digest"}); }},
      {"no-residue", "threads in the host", [](Forgery& it) { ++it.last_sample().host_usage.threads; }},
      {"no-residue", "descriptors in the host", [](Forgery& it) { ++it.last_sample().host_usage.descriptors; }},
      {"no-residue", "bytes of heap", [](Forgery& it) { it.edit_frame(built + 1, 1, "heap=", "heap=99"); }},
      {"no-residue", "files are left", [](Forgery& it) { ++it.last_sample(Moment::stopped).files; }},
      {"no-residue", "outlived the subject", [](Forgery& it) { ++it.last_sample(Moment::ended).processes; }},
      {"edit-atomic", "speed=9", [](Forgery& it) { it.edit_frame(good, 2, "speed=1.5", "speed=9"); }},
      {"edit-atomic", "expected ok",
       [](Forgery& it) { it.answer_to(Verb::tune) = {it.answer_to(Verb::tune).tag, "refused", "edit", "no"}; }},
      {"draft-kept", "lives=4", [](Forgery& it) { it.edit_frame(first, 0, "lives=3", "lives=4"); }},
      {"draft-kept", "tuning.toml holds speed=2",
       [](Forgery& it) { it.first_survey().documents["tuning.toml"] = "speed=2"; }},
      {"asset-swap", "had the image", [](Forgery& it) { it.edit_frame(good, 2, "image=none", "image=1x1:0"); }},
      {"asset-swap", "source file was changed", [](Forgery& it) { it.first_survey().is_image_intact = false; }},
      {"project-isolated", "are left",
       [](Forgery& it) {
         for (Observation& each : it.timeline()) {
           if (auto* survey = std::get_if<Surveyed>(&each)) survey->children = 1;
         }
       }},
      {"watch-settles", "no source was saved",
       [](Forgery& it) {
         it.timeline().insert(it.request(Verb::touch) + 1, Witnessed(it.event(built, "build-start")));
       }},
      {"sanitizer", "use-after-free",
       [](Forgery& it) { it.evidence.sanitizer_reports = {"==1==ERROR: AddressSanitizer: heap-use-after-free"}; }},
  };
  return all;
}

TEST(Oracle, PassesTheTruthAndCatchesEachLieUnderItsRule) {
  const Evidence genuine = gather();
  const Judgement truth = judge(genuine);
  ASSERT_TRUE(truth.findings.empty()) << truth.findings.front().message;
  EXPECT_EQ(truth.untested, "");
  std::set<std::string> tripped;
  for (const Lie& lie : lies()) {
    Forgery forgery(genuine);
    lie.tell(forgery);
    std::string findings;
    for (const reports::Finding& finding : judge(forgery.evidence).findings) {
      if (finding.rule == lie.rule) findings += finding.message;
    }
    EXPECT_THAT(findings, ::testing::HasSubstr(lie.message)) << lie.rule;
    tripped.emplace(lie.rule);
  }
  for (const RuleText& rule : rule_texts()) {
    EXPECT_TRUE(tripped.contains(std::string(rule.name))) << rule.name;
    EXPECT_TRUE(truth.checked.contains(std::string(rule.name)) || rule.name == "sanitizer") << rule.name;
  }
  Forgery silent(genuine);
  silent.timeline().erase(silent.at(failing, "fault"));
  EXPECT_THAT(judge(silent.evidence).untested, ::testing::HasSubstr("never fired"));
}

}  // namespace
}  // namespace swapgate::harness
