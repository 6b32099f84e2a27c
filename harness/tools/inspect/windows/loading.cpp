// The code of a DLL that Windows calls by itself, and the calls whose effect outlasts a DLL.
#include <algorithm>

#include "debug_info/coff/loaded_image.hpp"
#include "image/pe/file.hpp"
#include "image/thread_calls.hpp"
#include "system/text.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness::windows {
namespace {

constexpr std::size_t constructors_limit = 100'000;

std::optional<std::uint64_t> address_of(const DebugInfo& debug, std::string_view symbol) {
  const auto found = std::ranges::find(debug.symbols(), symbol, &DefinedSymbol::name);
  return found != debug.symbols().end() ? std::optional(found->address) : std::nullopt;
}

// From `first` up to `end`, or with no end up to a null one. An incremental linker leaves null ones between them.
void add_pointers(const LibraryFile& file, std::uint64_t first, std::optional<std::uint64_t> end,
                  std::vector<std::uint64_t>& pointers) {
  std::string_view table = coff::bytes_at(file.bytes(), file.facts(), first);
  if (end) table = table.substr(0, *end - first);
  for (std::uint64_t offset = 0; pointers.size() < constructors_limit; offset += sizeof offset) {
    const auto pointer = pe::record_at<std::uint64_t>(table, offset);
    if (!pointer || (*pointer == 0 && !end)) return;
    if (*pointer != 0) pointers.push_back(*pointer);
  }
}

// The flags of GetModuleHandleEx: 1 pins the module, 2 takes no reference, and 4 finds it by an address.
bool may_keep_module(std::optional<std::uint32_t> flags) { return !flags || (*flags & 1U) != 0 || *flags == 4; }

Hazard undoable_hook(std::vector<std::string_view> calls, std::string_view deed, std::string_view undone_by) {
  return {.rule = "process-hook",
          .calls = std::move(calls),
          .deed = deed,
          .risk = "Windows still calls it after the unload",
          .cure = "take it back before the unload, and set it again after the load",
          .undone_by = undone_by};
}

std::vector<Hazard> windows_rows() {
  std::vector<std::string_view> thread_starts = calls_with(ThreadEffect::starts_thread);
  thread_starts.insert(thread_starts.end(), {"CreateThread", "_beginthread", "_beginthreadex"});
  return {
      {.rule = "thread-local-destructor",
       .calls = {"__cxa_thread_atexit", "__tlregdtor"},
       .deed = "registers a thread_local destructor",
       .risk = "MinGW's runtime then pins the DLL, and Microsoft's runs it only for the thread that unloads",
       .cure = "give the thread_local a trivial type, or keep the object in the state"},
      {.rule = "key-destructor",
       .calls = {"FlsAlloc"},
       .deed = "allocates an FLS slot",
       .risk = "a callback of it would be called at thread exit, after the unload",
       .cure = "call FlsFree before the unload"},
      {.rule = "thread",
       .calls = thread_starts,
       .deed = "starts a thread",
       .risk = "FreeLibrary unmaps the code under one that still runs",
       .cure = "join it before the unload, but not in DllMain, or use the host's threads"},
      {.rule = "thread",
       .calls = {"QueueUserWorkItem", "TrySubmitThreadpoolCallback", "CreateThreadpoolWork", "CreateThreadpoolTimer",
                 "CreateThreadpoolWait", "CreateTimerQueueTimer", "RegisterWaitForSingleObject", "timeSetEvent"},
       .deed = "gives Windows' threads a callback",
       .risk = "one that runs after the unload crashes",
       .cure = "cancel it and wait for it before the unload, or use the host's threads"},
      {.rule = "nodelete",
       .calls = {"GetModuleHandleExA", "GetModuleHandleExW"},
       .deed = "may pin a module, or take a reference to its own, with GetModuleHandleEx",
       .risk = "FreeLibrary then succeeds, and leaves the DLL loaded and its file locked",
       .cure = "pass GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, and not GET_MODULE_HANDLE_EX_FLAG_PIN",
       .is_risky_with = may_keep_module},
      {.rule = "signal-handler",
       .calls = {"signal", "SetUnhandledExceptionFilter", "SetConsoleCtrlHandler"},
       .deed = "may install a handler for signals or crashes",
       .risk = "it stays installed after the unload",
       .cure = "restore the earlier handler before the unload, or leave such handlers to the host"},
      undoable_hook({"AddVectoredExceptionHandler"}, "adds a vectored exception handler", {}),
      undoable_hook({"RegisterClassA", "RegisterClassExA"}, "registers a window procedure", "UnregisterClassA"),
      undoable_hook({"RegisterClassW", "RegisterClassExW"}, "registers a window procedure", "UnregisterClassW"),
      undoable_hook({"SetWindowsHookExA", "SetWindowsHookExW"}, "installs a hook procedure", "UnhookWindowsHookEx"),
      undoable_hook({"SetWindowSubclass"}, "gives a window a subclass procedure", "RemoveWindowSubclass"),
  };
}

// Null for code of the toolchain's, or of no known function.
const DefinedSymbol* own_function_at(const Inspected& module, std::uint64_t address, reports::SourceLine& source) {
  const DefinedSymbol* function = module.debug.symbol_at(address);
  const auto lines = module.debug.lines_at(address);
  if (function == nullptr || lines.empty() || is_runtime_source(lines.back().file)) return nullptr;
  source = lines.back();
  return function;
}

}  // namespace

std::span<const Hazard> hazards() {
  static const std::vector<Hazard> rows = [] {
    std::vector<Hazard> all = windows_rows();
    std::ranges::copy_if(harness::hazards(), std::back_inserter(all), [](const Hazard& each) {
      return each.needs_lasting_library || each.rule == "lasting-registration";
    });
    return all;
  }();
  return rows;
}

// MinGW's list starts with a count. Microsoft's lies between two marks.
std::vector<std::uint64_t> constructors_of(const Inspected& module) {
  std::vector<std::uint64_t> constructors;
  if (const auto list = address_of(module.debug, "__CTOR_LIST__")) {
    add_pointers(module.file, *list + sizeof(std::uint64_t), std::nullopt, constructors);
  }
  const auto first = address_of(module.debug, "__xc_a");
  const auto end = address_of(module.debug, "__xc_z");
  if (first && end) add_pointers(module.file, *first, end, constructors);
  std::erase_if(constructors, [&](std::uint64_t address) {
    const DefinedSymbol* function = module.debug.symbol_at(address);
    reports::SourceLine source;
    return function == nullptr ||
           (!function->name.starts_with("_GLOBAL__") && own_function_at(module, address, source) == nullptr);
  });
  return constructors;
}

void check_loader_callbacks(const Inspection& inspection) {
  const Inspected& module = inspection.module;
  const std::vector<std::uint64_t>& callbacks = module.file.facts().windows.tls_callbacks;
  if (module.debug.has_entries() || callbacks.empty()) inspection.review.checked({"tls-callback"});
  reports::SourceLine source;
  for (const std::uint64_t address : callbacks) {
    const DefinedSymbol* function =
        own_function_at(module, coff::past_jump(module.file.bytes(), module.file.facts(), address), source);
    if (function == nullptr) continue;
    const std::string name = readable_name(function->name);
    inspection.review.warn(
        "symbol/" + name,
        {.rule = "tls-callback",
         .message =
             concat(name, " is a TLS callback: it runs under the loader's lock, and never hears of the start of ",
                    "a thread that is older than the load, nor of the end of one that outlives the unload"),
         .name = name,
         .source = source,
         .cure = "do that work in the module's own init and shutdown",
         .library = inspection.authors.library_of(source.file),
         .cause = "tls-callbacks"});
  }
  const auto main = address_of(module.debug, "DllMain");
  if (!main || own_function_at(module, *main, source) == nullptr) return;
  inspection.review.note("symbol/DllMain",
                         {.rule = "static-constructor",
                          .message = "DllMain runs at each load and unload, under the loader's lock, so it must not "
                                     "wait for a thread or load a library",
                          .name = "DllMain",
                          .source = source});
}

}  // namespace swapgate::harness::windows
