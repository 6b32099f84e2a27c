#include "tools/trace/runtime_slots.hpp"

#include <algorithm>
#include <cstdio>

#include "system/text.hpp"
#include "tools/trace/ledger.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t list_limit = 65'536;
constexpr std::string_view put_back = "put the earlier one back before the unload";

// A pointer in a runtime library's own data.
struct KnownSlot {
  enum class Symbol : std::uint8_t {
    is_it,
    reads_it,  // A function, since the variable is not exported.
  };

  std::string_view symbol;
  Symbol way;
  std::string_view what;
  bool is_object = false;  // It may lie on the heap, and have its virtual functions in the image.
};

constexpr auto known_slots = std::to_array<KnownSlot>({
    {"_ZSt13get_terminatev", KnownSlot::Symbol::reads_it, "the terminate handler"},
    {"_ZSt15get_new_handlerv", KnownSlot::Symbol::reads_it, "the new handler"},
    {"_ZSt14get_unexpectedv", KnownSlot::Symbol::reads_it, "the unexpected handler"},
    {"_ZNSt3pmr20get_default_resourceEv", KnownSlot::Symbol::reads_it, "the default memory resource", true},
    {"__cxa_terminate_handler", KnownSlot::Symbol::is_it, "the terminate handler"},  // libc++ exports these two.
    {"__cxa_new_handler", KnownSlot::Symbol::is_it, "the new handler"},
    {"error_print_progname", KnownSlot::Symbol::is_it, "error_print_progname"},
    {"obstack_alloc_failed_handler", KnownSlot::Symbol::is_it, "obstack_alloc_failed_handler"},
    {"program_invocation_name", KnownSlot::Symbol::is_it, "program_invocation_name"},
    {"program_invocation_short_name", KnownSlot::Symbol::is_it, "program_invocation_short_name"},
});

constexpr std::string_view environment_symbol = "__environ";
constexpr std::string_view files_symbol = "_IO_list_all";
constexpr auto stream_symbols = std::to_array<std::string_view>({"_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"});

// Most images export none of them, and that is found out once for each file.
bool exports_a_slot(const ImageFile& file) {
  if (file.exports_a_runtime_slot) return *file.exports_a_runtime_slot;
  const auto is_exported = [&](std::string_view symbol) {
    return file.library() != nullptr && file.library()->facts().exports.contains(symbol);
  };
  return file.exports_a_runtime_slot.emplace(is_exported(environment_symbol) || is_exported(files_symbol) ||
                                             std::ranges::any_of(stream_symbols, is_exported) ||
                                             std::ranges::any_of(known_slots, is_exported, &KnownSlot::symbol));
}

// Collects the slots of one process.
class SlotSearch {
 public:
  SlotSearch(const AddressSpace& space, const TracedProcess& process) : space_(space), process_(process) {
    for (const Mapped& image : space.images()) {
      if (exports_a_slot(*image.file) && process.unloaded_at(image.range.begin) == nullptr)
        exporters_.push_back(&image);
    }
  }

  std::vector<RuntimeSlot> find() {
    for (const KnownSlot& slot : known_slots) look_at(slot);
    look_at_environment();
    look_at_files();
    for (const std::string_view stream : stream_symbols) look_at_stream(stream);
    for (const Ledger::Entry& entry : Ledger(process_).entries) look_at(entry);
    return found_;
  }

 private:
  void check(std::uint64_t value, std::string_view what, std::string_view cure) {
    if (process_.unloaded_at(value) != nullptr) found_.push_back({std::string(what), value, cure});
  }

  void check_object(std::uint64_t object, const std::string& what) {
    check(object, what, put_back);
    if (object != 0 && space_.image_at(object) == nullptr)
      check(space_.word_at(object), "the class of " + what, put_back);
  }

  // A program may have its own copy of a library's variable, so there can be two.
  [[nodiscard]] std::vector<std::uint64_t> addresses_of(std::string_view symbol) const {
    std::vector<std::uint64_t> addresses;
    for (const Mapped* image : exporters_) {
      const auto found = image->facts()->exports.find(symbol);
      if (found != image->facts()->exports.end()) addresses.push_back(image->bias + found->second.address);
    }
    return addresses;
  }

  // Such a function starts by loading the variable or its address, or that from the global offset table.
  [[nodiscard]] std::uint64_t variable_read_by(std::uint64_t function) const {
    constexpr std::size_t instruction_bytes = 7;
    const std::string code = read_memory(space_.process(), function, 24);
    const std::size_t start = std::min(code.find("\x48\x8b\x05"), code.find("\x48\x8d\x05"));
    if (start == std::string::npos || start + instruction_bytes > code.size()) return 0;
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[start + 3], sizeof distance);
    const std::uint64_t operand = function + start + instruction_bytes + static_cast<std::uint64_t>(distance);
    const bool loads_again =
        code[start + 1] == '\x8b' && code.substr(start + instruction_bytes, 3) == std::string("\x48\x8b\x00", 3);
    return loads_again ? space_.word_at(operand) : operand;
  }

  void look_at(const KnownSlot& slot) {
    for (const std::uint64_t address : addresses_of(slot.symbol)) {
      const std::uint64_t value =
          space_.word_at(slot.way == KnownSlot::Symbol::is_it ? address : variable_read_by(address));
      if (slot.is_object) {
        check_object(value, std::string(slot.what));
      } else {
        check(value, slot.what, put_back);
      }
    }
  }

  void look_at_environment() {
    for (const std::uint64_t variable : addresses_of(environment_symbol)) {
      const std::uint64_t list = space_.word_at(variable);
      check(list, "environ", put_back);
      for (std::size_t index = 0; list != 0 && index < list_limit; ++index) {
        const std::uint64_t entry = space_.word_at(list + (8 * index));
        if (entry == 0) break;
        check(entry, "an entry of the environment", "use setenv, which makes a copy; putenv keeps the pointer");
      }
    }
  }

  void look_at_files() {
    for (const std::uint64_t list : addresses_of(files_symbol)) {
      std::uint64_t file = space_.word_at(list);
      for (std::size_t count = 0; file != 0 && count < list_limit; ++count) {
        const auto descriptor = static_cast<std::int32_t>(space_.word_at(file + offsetof(std::FILE, _fileno)));
        check(space_.word_at(file + offsetof(std::FILE, _IO_buf_base)),
              concat("the buffer of the stream on descriptor ", descriptor),
              "close the stream before the unload, or let setvbuf allocate the buffer");
        file = space_.word_at(file + offsetof(std::FILE, _chain));
      }
    }
  }

  // In libstdc++ a stream's vtable tells where its basic_ios is, and that has the buffer at this offset.
  void look_at_stream(std::string_view symbol) {
    constexpr std::uint64_t buffer_offset = 232;
    constexpr std::uint64_t base_offset_before_vtable = 24;
    for (const std::uint64_t stream : addresses_of(symbol)) {
      const std::uint64_t vtable = space_.word_at(stream);
      if (vtable == 0) continue;
      const std::uint64_t base = stream + space_.word_at(vtable - base_offset_before_vtable);
      check_object(space_.word_at(base + buffer_offset), "the buffer of " + readable_name(symbol));
    }
  }

  // By then a handler may have run.
  [[nodiscard]] bool was_unloaded_at_exit(std::uint64_t address) const {
    const TracedImage* image = process_.unloaded_at(address);
    const auto is_exit = [](const Spot& frame) { return frame.is_in_runtime() && frame.symbol() == "exit"; };
    return image != nullptr && std::ranges::any_of(image->unloaded_by, is_exit);
  }

  void look_at(const Ledger::Entry& entry) {
    const std::uint64_t value = entry.range.begin;
    if (entry.kind == TRACE_ENTRY_LOG_NAME)
      check(value, "the name that openlog was given", "call closelog before the unload");
    if (entry.kind == TRACE_ENTRY_TIMER) check(value, "the function of a timer", "call timer_delete before the unload");
    if (entry.kind == TRACE_ENTRY_STREAM)
      check(value, "a function of a stream from fopencookie", "close the stream before the unload");
    if (entry.kind == TRACE_ENTRY_FORK_HANDLER)
      check(value, "a fork handler", "let the module itself call pthread_atfork, and not through a weak reference");
    if (entry.kind == TRACE_ENTRY_EXIT_HANDLER && !was_unloaded_at_exit(value))
      check(value, "an exit handler", "let the module itself call atexit, whose handlers run at its unload");
    if (entry.kind == TRACE_ENTRY_SIGNAL_STACK && std::ranges::count(space_.threads(), static_cast<int>(entry.key)) > 0)
      check(value, "the signal stack of a thread", "call sigaltstack with the earlier stack before the unload");
  }

  const AddressSpace& space_;
  const TracedProcess& process_;
  std::vector<const Mapped*> exporters_;
  std::vector<RuntimeSlot> found_;
};

}  // namespace

std::vector<RuntimeSlot> stale_runtime_slots(const AddressSpace& space, const TracedProcess& process) {
  return SlotSearch(space, process).find();
}

}  // namespace swapgate::harness
