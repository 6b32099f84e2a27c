// An engine that never closes a module has no stale pointers, but it may go on running old code.
#include <algorithm>
#include <bit>

#include "system/text.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

// An engine may keep the last few, to fall back on.
constexpr int replacements_that_count = 4;

// Code, or a table of it. A literal is the same in each generation, and is often why the old ones are kept.
bool leads_to_code(const Spot& target) {
  const std::uint64_t address = target.address - target.image.bias;
  const ImageFacts& facts = *target.image.facts();
  const auto is_code = [&](const Section& each) {
    return each.kind == SectionKind::code && each.range.contains(address);
  };
  return std::ranges::any_of(facts.sections, is_code) ||
         (facts.relocated_read_only.contains(address) && target.defined_symbol() != nullptr &&
          target.symbol() != "_DYNAMIC");
}

}  // namespace

bool EventChecks::check_old_generations(const TracedProcess& process, const TracedImage& arriving,
                                        const Caller& caller) {
  const bool is_due = arriving.generation <= 2 * replacements_that_count ||
                      std::has_single_bit(static_cast<unsigned>(arriving.generation));
  if (!arriving.is_own() || !is_due) return false;
  std::vector<os::AddressRange> ranges;
  for (const TracedImage& each : process.loaded) {
    if (each.family == arriving.family && !each.is_closing &&
        each.generation + replacements_that_count <= arriving.generation)
      ranges.push_back(each.range);
  }
  if (ranges.empty()) return false;

  review_.checked({"old-generation"});
  const AddressSpace space(process, files_);
  const auto warn = [&](const std::string& name, const std::string& deed, const Spot& target,
                        const reports::SourceLine& source, const char* cure) {
    if (!is_new("old-generation", name)) return;
    review_.warn("trace/" + name,
                 {.rule = "old-generation",
                  .message = concat(deed, " ", target.describe(), ", though ", arriving.label, " has been loaded"),
                  .name = name,
                  .source = source,
                  .cure = cure});
  };
  MemorySurvey survey(space, process, ranges);
  note_gaps_of(process, survey);
  for (const os::AddressRange range : ranges) {
    for (const Holder& holder : survey.holders_of(range)) {
      const Spot target = space.spot(holder.value);
      if (!holder.is_named() || !leads_to_code(target)) continue;
      warn(holder.culprit().name(), holder.describe() + " still points to", target, holder.culprit().source(),
           "look it up again after each reload, or it runs the old code");
    }
  }
  for (const os::AddressRange range : ranges) {
    for (const auto& [thread, stack] : other_threads_inside(space, range, caller.thread)) {
      const Spot& inside = *frame_in(stack, range);
      warn(inside.name(), "a thread still runs", inside, inside.source(), "start the thread anew at each reload");
    }
  }
  return true;
}

}  // namespace swapgate::harness
