// What still refers to an image when it goes: threads, handlers and the runtime's slots.
#include <algorithm>
#include <csignal>

#include "support/os/process.hpp"
#include "system/text.hpp"
#include "targets/linux/denials.hpp"
#include "tools/trace/event_checks.hpp"
#include "tools/trace/runtime_slots.hpp"

namespace swapgate::harness {

std::map<int, Stack> EventChecks::other_threads_inside(const AddressSpace& space, os::AddressRange range,
                                                       int calling_thread) {
  std::map<int, Stack> stacks;
  for (const int thread : space.threads()) {
    if (thread == calling_thread) continue;
    const std::optional<Stack> stack = space.stack_if_inside(thread, range);
    if (!stack) note_gap(space.process(), "threads", [&] { return why_thread_runs_on(thread); });
    if (stack && !stack->empty()) stacks[thread] = *stack;
  }
  return stacks;
}

std::map<int, Stack> EventChecks::threads_inside(const AddressSpace& space, const TracedImage& image,
                                                 int unloading_thread) {
  std::map<int, Stack> stacks = other_threads_inside(space, image.range, unloading_thread);
  if (frame_in(image.unloaded_by, image.range) != nullptr) stacks[unloading_thread] = image.unloaded_by;
  return stacks;
}

// Another image's destructor may yet join these threads, so they are only suspects.
void EventChecks::before_unload(const TracedProcess& process, TracedImage& image, const Caller& caller) {
  const AddressSpace space(process, files_, AddressSpace::Listing::if_needed);
  image.unloaded_by = space.unwind(caller.registers);
  image.threads_inside = threads_inside(space, image, caller.thread);
}

void EventChecks::on_unload(TracedProcess& process, TracedImage& image, const Caller& caller) {
  const AddressSpace space(process, files_, AddressSpace::Listing::if_needed);
  if (image.unloaded_by.empty()) image.unloaded_by = space.unwind(caller.registers);
  if (image.unloaded_by.size() < 2) note_gap(process.id, "memory", [&] { return why_memory_is_closed(process.id); });
  std::map<int, Stack> inside = threads_inside(space, image, caller.thread);
  for (auto& [thread, stack] : inside) {
    // By now it may be in the agent's handler of the fault.
    if (image.threads_inside.contains(thread)) stack = image.threads_inside[thread];
    report_thread(image, stack);
  }
  image.threads_inside = std::move(inside);
  check_memory(process, image, caller);
}

void EventChecks::report_thread(const TracedImage& image, const Stack& stack) {
  const Spot& inside = *frame_in(stack, image.range);
  if (!is_new("thread-in-image", inside.name())) return;
  const bool unloads_itself = frame_in(image.unloaded_by, image.range) != nullptr;
  std::string cure = "stop the thread and join it before the unload";
  if (!image.was_opened) cure = "link the program with that library too, so that it stays, or end its threads first";
  if (unloads_itself) cure = "close the module only after its function has returned";
  review_.error("trace/" + inside.name(),
                {.rule = "thread-in-image",
                 .message = concat("a thread was still in ", inside.describe(), " at the unload:", describe(stack),
                                   unloads_itself ? "" : unloading_of(image)),
                 .name = inside.name(),
                 .source = inside.source().file.empty() ? own_line_in(image.unloaded_by) : inside.source(),
                 .cure = cure});
}

void EventChecks::check_slots(const TracedProcess& process, const std::vector<std::uint64_t>& signal_handlers) {
  const auto check = [&](const char* rule, const RuntimeSlot& slot) {
    const TracedImage* image = process.unloaded_at(slot.value);
    if (image == nullptr) return;
    const Spot target{*image, slot.value};
    const std::string name =
        target.symbol().empty() && rule != std::string_view("handler-in-image") ? slot.what : target.name();
    if (!is_new(rule, name)) return;
    review_.error("trace/" + name,
                  {.rule = rule,
                   .message = concat(slot.what, " is still ", target.describe(), unloading_of(*image)),
                   .name = name,
                   .source = target.source().file.empty() ? own_line_in(image->unloaded_by) : target.source(),
                   .cure = std::string(slot.cure)});
  };
  for (int signal = 1; std::cmp_less(signal, signal_handlers.size()); ++signal) {
    const std::uint64_t handler = signal_handlers[static_cast<std::size_t>(signal)];
    if (handler <= reinterpret_cast<std::uint64_t>(SIG_IGN)) continue;
    check("handler-in-image", {.what = "the handler of " + os::Exit{os::Exit::Cause::crashed, signal}.describe(),
                               .value = handler,
                               .cure = "restore the earlier handler before the unload"});
  }
  for (const std::uint64_t destructor : key_destructors_of(process)) {
    check("handler-in-image", {.what = "the thread-exit destructor of a pthread key",
                               .value = destructor,
                               .cure = "call pthread_key_delete before the unload"});
  }
  if (process.unloaded.empty()) return;
  if (has_ledger_overflowed(process))
    review_.unchecked("slots", concat("process ", process.id, " has more timers and handlers than could be followed"));
  const AddressSpace space(process, files_, AddressSpace::Listing::if_needed);
  for (const RuntimeSlot& slot : stale_runtime_slots(space, process)) check("slot-in-image", slot);
}

// A key that was never created is 0, and that is somebody else's.
void EventChecks::on_key_deleted(const TracedProcess& process, std::uint64_t creator, std::uint64_t deleter,
                                 const Caller& caller) {
  const AddressSpace space(process, files_);
  const Spot created_at = space.spot(creator - 1);
  const TracedImage* owner = process.image_at(creator);
  const TracedImage* culprit = process.image_at(deleter);
  const auto closing = process.closing.find(static_cast<std::uint64_t>(caller.thread));
  // A destructor that ends in the call leaves no frame, and so the caller seems to be the loader.
  if (culprit == nullptr && space.spot(deleter).is_in_runtime() && owner == nullptr && closing != process.closing.end())
    culprit = process.newest([&](const TracedImage& each) { return each.handle == closing->second.back(); });
  if (culprit == nullptr || created_at.is_in_runtime()) return;
  if (owner != nullptr && (owner->family == culprit->family || owner->loaded_at > culprit->loaded_at)) return;
  if (!is_new("foreign-key", culprit->family_name)) return;
  const Stack stack = space.unwind(caller.registers);
  review_.warn("trace/" + culprit->family_name,
               {.rule = "foreign-key",
                .message = concat("at its unload, ", culprit->label, " deleted the pthread key that ",
                                  created_at.describe(), " had created, in:", describe(stack)),
                .name = culprit->file_name(),
                .source = own_line_in(stack),
                .cure = "delete a key only if this library has created it"});
}

}  // namespace swapgate::harness
