// Real evidence of a correct play passes. Each test then falsifies one observation, and the right rule must trip.
#include "forgery.hpp"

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

// The frames of `good`: 0 and 1 follow its swap, 2 and 3 the rollback, and 9 is the first after the kill.
const std::vector<Lie>& lies() {
  using Moment = Sampled::Moment;
  static const std::vector<Lie> all{
      {"survives", "the subject ended",
       [](Forgery& it) { it.timeline().emplace_back(Lost{.what = "the subject ended"}); }},
      {"survives", "1 of", [](Forgery& it) { it.timeline().erase(it.at(good, "frame", 1)); }},
      {"survives", "recovered to a wrong state", [](Forgery& it) { it.frame(good, 9).before["actor2.mana"] += "9"; }},
      {"survives", "with no crash planted", [](Forgery& it) { it.answer(failing).reply = Reply::host_failed; }},
      {"survives", "the recovery claimed", [](Forgery& it) { it.notice(NoticeTopic::recovered).resumed_frame = 3; }},
      {"survives", "had done nothing wrong",
       [](Forgery& it) { it.timeline().insert(it.at(good, "frame", 9), Noticed{.topic = NoticeTopic::halted}); }},
      {"rollback-exact", "actor1.health is", [](Forgery& it) { it.frame(good, 2).before["actor1.health"] += "9"; }},
      {"rollback-exact", "its handle is", [](Forgery& it) { it.frame(good, 2).resource->handle += "9"; }},
      {"rollback-exact", "resource was lost", [](Forgery& it) { ++it.frame(good, 2).resource->recipe; }},
      {"rollback-exact", "process changed", [](Forgery& it) { ++it.event(good, "frame", 2).process; }},
      {"rollback-exact", "while paused",
       [](Forgery& it) { it.timeline().emplace_back(Witnessed(it.event(good, "frame"))); }},
      {"rollback-exact", "callback was not called",
       [](Forgery& it) { it.timeline().erase(it.at(good, "callback", 2)); }},
      {"refusal-explained", "no step or no cause", [](Forgery& it) { it.answer(failing).cause.clear(); }},
      {"refusal-explained", "wrong kind of answer",
       [](Forgery& it) { it.answer(unfit).reply = Reply::restart_required; }},
      {"refusal-explained", "wrong kind of answer",
       [](Forgery& it) { it.answer(failing).reply = Reply::restart_required; }},
      {"survives", "lease was answered refused",
       [](Forgery& it) {
         std::get<Answered>(*it.find<Answered>([](auto& each) { return each.step == "holder"; })).reply =
             Reply::refused;
       }},
      {"fresh-code", "never in play",
       [](Forgery& it) {
         std::get<event::Fault>(it.event(failing, "fault").event).kind = &row_named(fault_kinds(), "segfault");
         it.answer(failing).reply = Reply::host_failed;
         Witnessed& frame = it.event(good, "frame", 2);
         frame.generation = failing;
         ++frame.process;
       }},
      {"early-refusal", "its constructor ran", [](Forgery& it) { it.event(failing, "loaded").generation = unfit; }},
      {"fresh-code", "ran, expected generation 2", [](Forgery& it) { it.event(good, "frame").generation = first; }},
      {"fresh-code", "failed before the commit", [](Forgery& it) { it.answer(failing).reply = Reply::ok; }},
      {"fresh-code", "other code than its own", [](Forgery& it) { it.evidence.scenario.generations[1].behaviour = 9; }},
      {"fresh-code", "is newer", [](Forgery& it) { it.event(good, "frame", 9).generation = first; }},
      {"state-carried", "actor3.speed is", [](Forgery& it) { it.frame(good, 0).before["actor3.speed"] += "9"; }},
      {"state-carried", "cannot cross", [](Forgery& it) { it.evidence.scenario.generations[1].schema.version = 2; }},
      {"recovers", "nothing is wrong with it", [](Forgery& it) { Forgery::refuse(it.answer(built)); }},
      {"generation-immutable", "changed while it was loaded",
       [](Forgery& it) { it.last_sample().images.at(0).digest = "other"; }},
      {"generation-immutable", "the published",
       [](Forgery& it) { it.last_sample().published.begin()->second = "other"; }},
      {"generation-immutable", "in place", [](Forgery& it) { it.last_sample().made_in_place = {"9"}; }},
      {"lease-kept", "had it loaded", [](Forgery& it) { it.last_sample().images.at(0).digest.clear(); }},
      {"lease-kept", "under a lease", [](Forgery& it) { it.last_sample().leases["2"] = true; }},
      {"lease-kept", "a holder that is dead",
       [](Forgery& it) { it.last_sample().published[it.last_sample().leases.begin()->first]; }},
      {"one-writer", "another compiler",
       [](Forgery& it) { it.event(built, "build-end").event = event::BuildOverlapped(); }},
      {"retire-order", "not alive",
       [](Forgery& it) { it.timeline().insert(it.at(first, "destroyed"), Witnessed(it.event(first, "destroyed"))); }},
      {"retire-order", "before its instance was destroyed",
       [](Forgery& it) { it.timeline().erase(it.at(first, "destroyed")); }},
      {"retire-order", "while its job ran", [](Forgery& it) { it.timeline().erase(it.at(first, "job-end")); }},
      {"retire-order", "destroyed an instance of", [](Forgery& it) { ++it.event(first, "destroyed").image; }},
      {"image-released", "still mapped",
       [](Forgery& it) { it.last_sample().images.push_back({it.last_sample().host, first, 1, "old.so", "digest"}); }},
      {"no-residue", "threads in the host", [](Forgery& it) { ++it.last_sample().host_usage.threads; }},
      {"no-residue", "descriptors in the host", [](Forgery& it) { ++it.last_sample().host_usage.descriptors["x"]; }},
      {"no-residue", "bytes of heap", [](Forgery& it) { it.frame(built + 1, 1).heap_bytes += 1U << 20U; }},
      {"no-residue", "files are left", [](Forgery& it) { ++(*it.last_sample(Moment::stopped).files)["x"]; }},
      {"no-residue", "outlived the subject", [](Forgery& it) { ++it.last_sample(Moment::ended).processes["x"]; }},
      {"edit-atomic", "speed=9", [](Forgery& it) { it.frame(good, 2).properties["speed"] = "9"; }},
      {"edit-atomic", "expected ok", [](Forgery& it) { Forgery::refuse(it.answer_to(it.request(EditingVerb::tune))); }},
      {"draft-kept", "lives=4", [](Forgery& it) { it.frame(first, 0).properties["lives"] = "4"; }},
      {"draft-kept", "tuning.toml holds speed=2",
       [](Forgery& it) { it.first_survey().documents["tuning.toml"] = {{"speed", "2"}}; }},
      {"asset-swap", "had the image", [](Forgery& it) { it.frame(good, 2).properties["image"] = "1x1:0"; }},
      {"asset-swap", "source file was changed", [](Forgery& it) { it.first_survey().is_image_intact = false; }},
      {"project-isolated", "are left",
       [](Forgery& it) {
         for (Observation& each : it.timeline()) {
           if (auto* record = std::get_if<PluginRecord>(&each)) std::any_cast<Survey&>(record->content).children = 1;
         }
       }},
      {"watch-settles", "no source was saved",
       [](Forgery& it) {
         it.timeline().insert(it.request(EditingVerb::touch) + 1, Witnessed(it.event(built, "build-start")));
       }},
      {"unknown", "never fired", [](Forgery& it) { it.evidence.scenario.generations[1].fault = {"abort", "job"}; }},
      {"sanitizer", "use-after-free",
       [](Forgery& it) { it.evidence.sanitizer_reports = {"==1==ERROR: AddressSanitizer: heap-use-after-free"}; }},
  };
  return all;
}

TEST(Oracle, PassesTheTruthAndCatchesEachLieUnderItsRule) {
  const Evidence genuine = gather_evidence("host-core", scenario_text);
  const reports::CaseResult truth = judge(genuine).result;
  ASSERT_TRUE(truth.findings.empty()) << truth.findings.front().message;
  EXPECT_EQ(truth.verdict, reports::Verdict::pass) << truth.reason;
  std::set<std::string> tripped;
  for (const Lie& lie : lies()) {
    expect_to_be_caught(genuine, lie);
    tripped.emplace(lie.rule);
  }
  for (const RuleText& rule : rule_texts()) {
    EXPECT_TRUE(tripped.contains(std::string(rule.name))) << rule.name;
    EXPECT_TRUE(truth.checked.contains(std::string(rule.name)) || rule.name == "sanitizer") << rule.name;
  }
}

}  // namespace
}  // namespace swapgate::harness
