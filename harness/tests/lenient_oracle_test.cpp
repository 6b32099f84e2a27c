// A subject that tells nothing, and jumps out of crashes, gets the oracle's lenient paths. They too must catch a lie.
#include "forgery.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view silent_play = R"(format = 1
steps = ["reload good", "reload crashing", "reload unloadable", "reload late", "step 5"]
[generations.good]
[generations.crashing]
fault = { kind = "illegal-instruction", at = "restore" }
[generations.unloadable]
traits = ["unresolved-import"]
[generations.late]
fault = { kind = "illegal-instruction", at = "frame", from_frame = 19 }
)";
constexpr int sound = 2;
constexpr int crashing = 3;
constexpr int late = 5;
constexpr int closing = 6;

// The frames of `sound`: 0 to 2 follow its swap, 3 to 6 the crash, 7 to 10 the bad file, and 11 the fall back.
constexpr int after_crash = 3;
constexpr int after_bad_file = 7;
constexpr int after_fall_back = 11;

// Makes a frame begin from, and end in, the state of an earlier one.
void repeat_frame(Forgery& it, int wrong, int earlier) { it.frame(sound, wrong) = it.frame(sound, earlier); }

void erase_frames(Forgery& it, int generation, int first, int count) {
  for (int erased = 0; erased < count; ++erased) it.timeline().erase(it.at(generation, "frame", first));
}

const std::vector<Lie> lenient_lies{
    {"rollback-exact", "went back by 2 frames", [](Forgery& it) { repeat_frame(it, after_crash, 1); }},
    {"rollback-exact", "actor1.mana is 1,",
     [](Forgery& it) { it.frame(sound, after_bad_file).before["actor1.mana"] = "1"; }},
    {"survives", "with no `recovered` notice", [](Forgery& it) { repeat_frame(it, after_fall_back, 1); }},
    {"survives", "recovered to a wrong state",
     [](Forgery& it) { it.frame(sound, after_fall_back).before["random"] = "1"; }},
    {"survives", "no frame runs any more", [](Forgery& it) { erase_frames(it, sound, after_bad_file, 4); }},
    {"fresh-code", "is newer", [](Forgery& it) { it.event(sound, "frame", after_fall_back).generation = 1; }},
    {"fresh-code", "other code than its own",
     [](Forgery& it) { it.event(sound, "frame", after_crash).generation = crashing; }},
    {"fresh-code", "never ran a frame", [](Forgery& it) { erase_frames(it, sound, 0, 1); }},
    {"recovers", "never ran a frame", [](Forgery& it) { erase_frames(it, closing, 0, 1); }},
    {"recovers", "never ran a frame",
     [](Forgery& it) { *it.at(closing, "frame") = Witnessed(it.event(crashing, "fault")); }},
    {"retire-order", "before its instance was destroyed",
     [](Forgery& it) { it.timeline().erase(it.at(sound, "destroyed", 1)); }},
    {"retire-order", "before its instance was destroyed",
     [](Forgery& it) { it.timeline().erase(it.at(closing, "destroyed")); }},
    {"survives", "no other thread can log",
     [](Forgery& it) { it.event(crashing, "unloaded").event = event::StdioStuck(); }},
    {"unknown", "its load was not witnessed", [](Forgery& it) { it.timeline().erase(it.at(late, "loaded")); }},
    {"unknown", "did not come about", [](Forgery& it) { it.event(crashing, "unloaded").event = event::FaultMissed(); }},
    {"unknown", "out of sight", [](Forgery& it) { it.timeline().emplace_back(Unseen{"out of sight"}); }},
};

TEST(Oracle, CatchesEachLieOfASubjectThatTellsNothing) {
  const Evidence genuine = gather_evidence("signal-guard", silent_play);
  const reports::CaseResult truth = judge(genuine).result;
  ASSERT_EQ(truth.verdict, reports::Verdict::pass)
      << (truth.findings.empty() ? truth.reason : truth.findings[0].message);
  for (const Lie& lie : lenient_lies) expect_to_be_caught(genuine, lie);
}

TEST(Witness, AnUnknownOrIncompleteEventIsAnError) {
  const std::string origin = "0 7 7 1 4096 9 ";
  EXPECT_TRUE(parse_witness_line(origin + "frame heap=1 keys=0 |frame=1|frame=2"));
  for (const char* line : {"", "exploded", "frame heap=1 keys=0 |frame=1", "frame |frame=1|frame=2", "loaded 1",
                           "fault segfault nowhere", "breach no-such-rule x"}) {
    EXPECT_FALSE(parse_witness_line(origin + line)) << line;
  }
  EXPECT_FALSE(parse_subject_line("* halt now"));
  EXPECT_EQ(std::get<Noticed>(*parse_subject_line("* leak/descriptor-open text")).reason, "descriptor-open");
}

}  // namespace
}  // namespace swapgate::harness
