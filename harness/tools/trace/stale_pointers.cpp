// A pointer is normally looked up again soon after its image has gone. One that outlasts the next generation is not.
#include <algorithm>

#include "system/text.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

// An allocator such as Python's remembers where its arenas were, and the next image gets the place of one.
bool is_record_of_a_mapping(const Holder& holder, const TracedImage& image) {
  const auto& owner = holder.place.spot.image.file;
  return holder.value == image.range.begin && owner && owner->is_of_the_system();
}

}  // namespace

// A program with many plugins of the system would be searched for each of them. So a search also looks for those whose
// turn has not come, and one that the program has wholly forgotten needs none of its own.
void EventChecks::check_memory(TracedProcess& process, const TracedImage& leaving, const Caller& caller) {
  std::vector<TracedImage*> due;
  std::vector<TracedImage*> waiting;
  std::vector<os::AddressRange> ranges;
  for (TracedImage& earlier : process.unloaded) {
    const bool is_due = earlier.family == leaving.family && earlier.unloaded_at != process.loads;
    if (earlier.was_searched_for || (!is_due && (earlier.is_own() || leaving.is_own()))) continue;
    earlier.was_searched_for = is_due;
    if (is_due) review_.checked({"stale-pointer"});
    if (earlier.is_forgotten) continue;
    (is_due ? due : waiting).push_back(&earlier);
    ranges.push_back(earlier.range);
  }
  if (due.empty() && !leaving.is_own()) return;

  const AddressSpace space(process, files_);
  MemorySurvey survey(space, process, ranges);
  check_allocations(process, space, survey, leaving);
  if (due.empty()) return;
  note_gaps_of(process, survey);
  for (TracedImage* image : due) report_stale_pointers(space, survey, *image);
  for (TracedImage* image : waiting) image->is_forgotten = !survey.is_remembered(image->range, caller.stack_pointer());
}

void EventChecks::note_gaps_of(const TracedProcess& process, const MemorySurvey& survey) {
  if (!survey.knows_thread_variables()) {
    note_gap(process.id, "thread-locals", [] {
      return "thread-local variables were not searched for stale pointers, since the system call "
             "get_robust_list is denied here; allow it in the container's seccomp profile";
    });
  }
  if (survey.has_glibc_heap() || !is_still_running(process.id) || !is_new("stale-pointer", "the heap")) return;
  review_.note("trace/heap", {.rule = "stale-pointer",
                              .message = "the heap is not glibc's, so its blocks were not searched for stale pointers "
                                         "or leaks; variables and the program's own mappings were"});
}

void EventChecks::report_stale_pointers(const AddressSpace& space, MemorySurvey& survey, TracedImage& image) {
  for (const Holder& holder : survey.holders_of(image.range)) {
    if (!holder.is_named() || is_record_of_a_mapping(holder, image)) continue;
    image.is_pointed_to = true;
    const MemoryPlace& culprit = holder.culprit();
    if (!is_new("stale-pointer", culprit.name())) continue;
    review_.warn(
        "trace/" + culprit.name(),
        {.rule = "stale-pointer",
         .message = concat(holder.describe(), " still points to ", space.spot(holder.value).describe(),
                           ", a generation after its unload"),
         .name = culprit.name(),
         .source = culprit.source(),
         .cure = "set it to null at the unload, or look it up again; a container keeps its bytes when it is cleared"});
  }
}

}  // namespace swapgate::harness
