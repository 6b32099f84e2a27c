// A process that dies or hangs in a constructor, a destructor or a closed module.
#include <algorithm>

#include "support/os/process.hpp"
#include "system/text.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t mishaps_shown = 3;

// A constructor or a destructor on a stack.
struct LoaderFrame {
  const TracedImage* image = nullptr;
  Spot spot;  // The outermost frame in the image that is the user's own, or else the outermost.
};

// Between the loader and a module's constructor or destructor there is only the runtime.
std::optional<LoaderFrame> frame_called_by_loader(const TracedProcess& process, const Stack& stack) {
  std::optional<LoaderFrame> called;
  for (const Spot& spot : stack) {
    const TracedImage* image = process.image_at(spot.address);
    if (called && spot.is_in_runtime()) {
      const std::string function = spot.symbol();
      if (spot.is_in_loader() || function.ends_with("exit") || contains(function, "__cxa_finalize")) return called;
    } else if (image == nullptr) {
      called.reset();
    } else if (!called || called->image != image || (spot.is_users() && !spot.symbol().starts_with('_'))) {
      called = {image, spot};
    }
  }
  return std::nullopt;
}

const TracedImage* closed_image_on(const TracedProcess& process, const Stack& stack) {
  return process.newest([&](const TracedImage& each) {
    return each.was_closed && each.unloaded_at == 0 && each.is_own() && frame_in(stack, each.range) != nullptr;
  });
}

std::string ending_by(int signal) {
  return signal == 0 ? "a call of exit" : os::Exit{os::Exit::Cause::crashed, signal}.describe();
}

}  // namespace

void EventChecks::on_crash(const TracedProcess& process, int signal, bool is_fatal, const Caller& caller) {
  const auto thread = static_cast<std::uint64_t>(caller.thread);
  const bool may_be_in_loader = process.loader_calls.contains(thread) || process.closing.contains(thread);
  const bool is_reported = last_fault_ == std::pair(process.id, caller.registers);
  if (process.loads == 0 || is_reported || (!may_be_in_loader && (!is_fatal || signal == 0))) return;

  // A thread that waits on an image's data can die of the unload before the loader has told of it.
  const auto was_its_home = [&](const TracedImage& each) {
    return each.is_closing && each.threads_inside.contains(caller.thread);
  };
  const auto home = std::ranges::find_if(process.loaded, was_its_home);
  if (is_fatal && home != process.loaded.end()) return report_thread(*home, home->threads_inside.at(caller.thread));

  const Stack stack = AddressSpace(process, files_).unwind(caller.registers);
  const std::optional<LoaderFrame> called = frame_called_by_loader(process, stack);
  if (!called && (!is_fatal || signal == 0)) return;
  const TracedImage* closed = closed_image_on(process, stack);
  const TracedImage* image = called ? called->image : closed;
  std::string message = concat(ending_by(signal), is_fatal ? " ended process " : " was caught in process ", process.id);
  if (called) message += concat(" in a constructor or destructor of ", image->label, ", ", called->spot.name());
  message += ":" + describe(stack);
  if (closed != nullptr)
    message += concat("\n", closed->label,
                      " stayed mapped after its last close: ", reason_for_staying(process, *closed).cause);

  // Without a close it is a plain bug, or a broken build that a child has tried.
  const bool follows_a_close = image != nullptr && (process.closed_families.contains(image->family) ||
                                                    process.closed_families.contains(image->brought_by));
  if (!is_fatal || !follows_a_close) {
    mishaps_[caller.thread] = message;
    return;
  }
  const Spot& spot = called ? called->spot : *frame_in(stack, image->range);
  if (!is_new("crash-at-reload", spot.name())) return;
  review_.error(
      "trace/" + spot.name(),
      {.rule = "crash-at-reload",
       .message = message,
       .name = spot.name(),
       .source = own_line_in({spot}),
       .cure = closed != nullptr ? reason_for_staying(process, *closed).cure
                                 : "let the module undo at its unload all that it does at its load, and no more"});
}

bool EventChecks::look_for_holdup(const TracedProcess& process, int thread, const LoaderCall& call) {
  const AddressSpace space(process, files_);
  for (const os::AddressRange range : call.images) {
    const Stack stack = space.stack_if_inside(thread, range).value_or(Stack());
    const std::optional<LoaderFrame> called = frame_called_by_loader(process, stack);
    if (!called) continue;
    std::string& text = mishaps_[thread];
    text = concat("thread ", thread, " was held in a constructor or destructor of ", called->image->label,
                  ", with the loader's lock:", describe(stack));
    for (const int other : space.threads()) {
      if (other == thread || !space.spot(space.address_awaited_by(other)).is_in_loader()) continue;
      const Stack waiting = space.stack_if_inside(other, {1, UINT64_MAX}).value_or(Stack());
      text += concat("\nthread ", other, " waited for that lock:", describe(waiting));
    }
    return true;
  }
  return false;
}

std::string EventChecks::mishaps() const {
  std::string text;
  std::size_t shown = 0;
  for (auto each = mishaps_.rbegin(); each != mishaps_.rend() && shown < mishaps_shown; ++each, ++shown)
    text += "\n" + each->second;
  return text;
}

}  // namespace swapgate::harness
