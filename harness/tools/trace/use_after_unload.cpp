// An unloaded image is called, read, written, or given to the kernel or the loader.
#include <algorithm>

#include "system/text.hpp"
#include "tools/trace/event_checks.hpp"
#include "tools/trace/runtime_slots.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t was_a_write = 2;  // In x86's error code.

// The pointer that was used is at the address, or a little below it. The C library reads a string in aligned pieces.
std::uint64_t distance_of_use(std::uint64_t address, std::uint64_t pointer) {
  constexpr std::uint64_t widest_read = 64;
  return pointer > address && pointer - address < widest_read ? page_bytes : address - pointer;
}

std::string holders_of(const AddressSpace& space, const TracedProcess& process, const TracedImage& image,
                       std::uint64_t address) {
  for (const RuntimeSlot& slot : stale_runtime_slots(space, process)) {
    if (slot.value == address) return "\nthe pointer is " + slot.what;
  }
  std::vector<Holder> holders = MemorySurvey(space, process, {image.range}).holders_of(image.range);
  std::erase_if(holders, [&](const Holder& each) { return distance_of_use(address, each.value) > page_bytes; });
  if (holders.empty())
    return "\nno global or heap block holds that pointer, so it is in a local variable or a register";
  const auto rank = [&](const Holder& each) {
    return std::tuple(!each.is_named(), distance_of_use(address, each.value), !each.place.is_variable());
  };
  std::ranges::stable_sort(holders, {}, rank);
  std::string text;
  for (const Holder& holder : std::span(holders).first(std::min<std::size_t>(holders.size(), 3))) {
    const std::string line = "\nthe pointer is held by " + holder.describe();
    if (rank(holder) == rank(holders.front()) && !contains(text, line)) text += line;
  }
  return text;
}

// The first of the words, or of those that they lead to, that points into an unloaded image; or 0.
std::uint64_t stale_word_among(const TracedProcess& process, std::vector<std::uint64_t> words, std::uint64_t depth) {
  constexpr std::size_t words_followed = 32;
  for (std::uint64_t level = 0; level <= std::min<std::uint64_t>(depth, 2); ++level) {
    std::vector<std::uint64_t> next;
    for (const std::uint64_t word : words) {
      if (process.unloaded_at(word) != nullptr) return word;
      if (level < depth) std::ranges::copy(read_words(process.id, word, words_followed), std::back_inserter(next));
    }
    words = std::move(next);
  }
  return 0;
}

// No call leads there.
bool is_inside_a_function(const Spot& spot) {
  const DefinedSymbol* symbol = spot.defined_symbol();
  return symbol != nullptr && symbol->kind == SymbolKind::function && spot.image.bias + symbol->address != spot.address;
}

}  // namespace

std::string unloading_of(const TracedImage& image) {
  return concat("\n", image.label, " was unloaded by:", describe(image.unloaded_by));
}

void EventChecks::report_use(const AddressSpace& space, const TracedProcess& process, const std::string& access,
                             std::uint64_t address, const Stack& stack) {
  const Spot target = space.spot(address);
  if (!is_new("use-after-unload", target.name())) return;
  const TracedImage& image = *process.unloaded_at(address);
  const bool is_call = stack.size() > 1 && stack.front().address == address;
  reports::Finding finding{.rule = "use-after-unload",
                           .message = concat(access, " ", target.describe(),
                                             ", which is unloaded, by:", describe(stack), unloading_of(image)),
                           .name = target.name(),
                           .source = own_line_in(Stack(stack.begin() + (is_call ? 1 : 0), stack.end())),
                           .cure = "drop that pointer before the unload, or look it up again after the reload"};
  if (is_call && is_inside_a_function(target)) {
    finding.cure =
        "before the unload, end each coroutine and fiber that is suspended in the module, and drop its jmp_bufs";
  } else {
    finding.message += holders_of(space, process, image, address);
  }
  if (!image.was_opened && image.brought_by != 0)
    finding.cure = concat(image.file_name(), " went with the module; link the program with it too, so that it stays");
  review_.error("trace/" + target.name(), finding);
}

bool EventChecks::on_fault(TracedProcess& process, std::uint64_t address, std::uint64_t error_code,
                           const Caller& caller) {
  const TracedImage* image = process.unloaded_at(address);
  if (image == nullptr) return false;
  const auto earlier_fault = std::exchange(last_fault_, {process.id, caller.registers});
  if (earlier_fault == last_fault_) return true;

  // A busy thread faults before the monitor hears that the image has gone. It kept no pointer.
  if (const auto inside = image->threads_inside.find(caller.thread); inside != image->threads_inside.end()) {
    report_thread(*image, inside->second);
    return false;
  }
  const AddressSpace space(process, files_);
  const char* access = (error_code & was_a_write) != 0 ? "write of" : "read of";
  if (caller.registers.back() == address)
    access = is_inside_a_function(space.spot(address)) ? "return into" : "call of";
  report_use(space, process, access, address, space.unwind(caller.registers));
  return false;
}

void EventChecks::on_refusal(const TracedProcess& process, const std::string& call, std::uint64_t refusal,
                             const Caller& caller) {
  trace_refusal given{};
  read_memory(process.id, refusal, std::as_writable_bytes(std::span(&given, 1)));
  const auto arguments = std::span(given.arguments).first(std::min(given.count, std::size(given.arguments)));
  const std::uint64_t address = stale_word_among(process, {arguments.begin(), arguments.end()}, given.depth);
  if (address == 0) return;
  const AddressSpace space(process, files_);
  report_use(space, process, call + " failed with EFAULT at its use of", address, space.unwind(caller.registers));
}

void EventChecks::on_stale_handle(const TracedProcess& process, const std::string& call, std::uint64_t handle,
                                  const Caller& caller) {
  const TracedImage* image = process.newest([&](const TracedImage& each) { return each.handle == handle; });
  const std::string name = concat(call, " of ", image != nullptr ? image->family_name : "a library");
  if (!is_new("use-after-unload", name)) return;
  const Stack stack = AddressSpace(process, files_).unwind(caller.registers);
  review_.error(
      "trace/" + name,
      {.rule = "use-after-unload",
       .message = concat(call, " was given the handle of ", image != nullptr ? image->label : "a library",
                         ", which is unloaded, by:", describe(stack), image != nullptr ? unloading_of(*image) : ""),
       .name = name,
       .source = own_line_in(stack),
       .cure = "set the handle to null when it is closed; the next dlopen need not return the same one"});
}

}  // namespace swapgate::harness
