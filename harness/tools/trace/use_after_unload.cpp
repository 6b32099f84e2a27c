#include <algorithm>
#include <csignal>

#include "support/os/process.hpp"
#include "system/text.hpp"
#include "tools/trace/event_checks.hpp"
#include "tools/trace/holders.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t was_a_write = 2;  // In x86's error code.

// With no offset and no generation, so that a baseline outlasts a rebuild.
std::string name_of(const Spot& spot) {
  const std::string symbol = spot.symbol();
  if (!symbol.empty()) return symbol.substr(0, symbol.find("+0x"));
  if (spot.image.file) return spot.image.file->path().filename();
  return "memory";
}

std::string unloading_of(const TracedImage& image) {
  return concat("\n", image.label, " was unloaded by:", describe(image.unloaded_by));
}

// The pointer that was used is at the address, or a little below it.
std::string holders_of(const AddressSpace& space, const TracedImage& image, std::uint64_t address) {
  std::vector<Holder> holders = find_holders(space, {image.range});
  std::erase_if(holders, [&](const Holder& each) { return address - each.value > 4096; });
  std::ranges::sort(holders, {}, [&](const Holder& each) {
    return std::tuple(!each.is_named(), address - each.value, each.block_size != 0, each.place.address);
  });
  if (holders.empty())
    return "\nno global or heap block holds that pointer, so it is in a local variable or a register";
  std::string text;
  for (const Holder& holder : std::span(holders).first(std::min<std::size_t>(holders.size(), 3))) {
    if (holder.value == holders.front().value && holder.is_named() == holders.front().is_named() &&
        (holder.block_size == 0) == (holders.front().block_size == 0))
      text += "\nthe pointer is held by " + holder.describe();
  }
  return text;
}

}  // namespace

bool EventChecks::on_fault(const TracedProcess& process, std::uint64_t address, std::uint64_t error_code,
                           const Registers& registers) {
  const TracedImage* image = process.unloaded_at(address);
  if (image == nullptr) return false;
  const auto earlier_fault = last_fault_;
  last_fault_ = {process.id, registers};
  const bool is_repeated = earlier_fault == last_fault_;
  const AddressSpace space(process, files_);
  const Spot target = space.spot(address);
  if (!is_new("use-after-unload", name_of(target))) return is_repeated;
  const Stack stack = space.unwind(registers);
  const char* access = (error_code & was_a_write) != 0 ? "write" : "read";
  if (registers.back() == address) access = "call";
  review_.error("trace/" + name_of(target),
                {.rule = "use-after-unload",
                 .message = concat(access, " of ", target.describe(), ", which is unloaded, by:", describe(stack),
                                   unloading_of(*image), holders_of(space, *image, address)),
                 .name = name_of(target),
                 .source = own_line_in(
                     Stack(stack.begin() + (registers.back() == address && stack.size() > 1 ? 1 : 0), stack.end())),
                 .cure = "drop that pointer before the unload, or look it up again after the reload"});
  return false;
}

void EventChecks::on_unload(TracedProcess& process, TracedImage& image, int thread, const Registers& registers) {
  const AddressSpace space(process, files_);
  image.unloaded_by = space.unwind(registers);
  if (image.unloaded_by.size() < 2)
    review_.unchecked("memory", concat("the memory of process ", process.id, " cannot be read"));
  check_threads(space, image, thread);
  check_pointers(process, space, image);
}

void EventChecks::check_threads(const AddressSpace& space, const TracedImage& image, int unloading_thread) {
  for (const std::string& name :
       os::list_folder(concat("/proc/", space.process(), "/task")).value_or(std::vector<std::string>())) {
    const int thread = std::stoi(name);
    const auto stack = thread != unloading_thread ? space.stack_if_inside(thread, image.range) : Stack();
    if (!stack)
      review_.unchecked(
          "threads", concat("thread ", thread,
                            " could not be stopped for a look at its stack; ptrace is denied, or a debugger has it"));
    if (!stack || stack->empty()) continue;
    const Spot& inside =
        *std::ranges::find_if(*stack, [&](const Spot& each) { return image.range.contains(each.address); });
    if (!is_new("thread-in-image", name_of(inside))) continue;
    review_.error("trace/" + name_of(inside),
                  {.rule = "thread-in-image",
                   .message = concat("a thread was still in ", inside.describe(), " at the unload:", describe(*stack),
                                     unloading_of(image)),
                   .name = name_of(inside),
                   .source = inside.source(),
                   .cure = "stop the thread and join it before the unload"});
  }
}

void EventChecks::check_handlers(const TracedProcess& process, const std::vector<std::uint64_t>& signal_handlers,
                                 const std::vector<std::uint64_t>& key_destructors) {
  const auto check = [&](std::uint64_t address, const std::string& what, const char* cure) {
    const TracedImage* image = process.unloaded_at(address);
    if (image == nullptr) return;
    const Spot handler{*image, address};
    if (!is_new("handler-in-image", name_of(handler))) return;
    review_.error("trace/" + name_of(handler),
                  {.rule = "handler-in-image",
                   .message = concat(what, " is still ", handler.describe(), unloading_of(*image)),
                   .name = name_of(handler),
                   .source = handler.source(),
                   .cure = cure});
  };
  for (int signal = 1; std::cmp_less(signal, signal_handlers.size()); ++signal) {
    check(signal_handlers[static_cast<std::size_t>(signal)],
          "the handler of " + os::Exit{os::Exit::Cause::crashed, signal}.describe(),
          "restore the earlier handler before the unload");
  }
  for (const std::uint64_t destructor : key_destructors) {
    if (destructor != 0)
      check(destructor, "the thread-exit destructor of a pthread key", "call pthread_key_delete before the unload");
  }
}

// A pointer is normally looked up again soon after its image has gone. One that outlasts the next generation is not.
void EventChecks::check_pointers(TracedProcess& process, const AddressSpace& space, const TracedImage& leaving) {
  std::vector<os::AddressRange> ranges;
  for (TracedImage& earlier : process.unloaded) {
    if (earlier.was_searched_for || earlier.unloaded_at == process.loads || !earlier.is_related_to(leaving)) continue;
    earlier.was_searched_for = true;
    ranges.push_back(earlier.range);
  }
  for (const Holder& holder : find_holders(space, ranges)) {
    if (!holder.is_named() || !is_new("stale-pointer", name_of(holder.place))) continue;
    review_.warn(
        "trace/" + name_of(holder.place),
        {.rule = "stale-pointer",
         .message = concat(holder.describe(), " still points to ", space.spot(holder.value).describe(),
                           ", a generation after its unload"),
         .name = name_of(holder.place),
         .source = holder.place.source(),
         .cure = "set it to null at the unload, or look it up again; a container keeps its bytes when it is cleared"});
  }
}

}  // namespace swapgate::harness
