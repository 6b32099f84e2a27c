// Code that may outlive an image, or that runs with each load. The file shows a risk, and no more.

#include <algorithm>
#include <array>

#include "image/thread_calls.hpp"
#include "system/text.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/inspect/parts.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness {
namespace {

// Warns of each hazardous call and static constructor, at the line that the user wrote.
class HazardCheck {
 public:
  explicit HazardCheck(const Inspection& inspection)
      : inspection_(inspection),
        module_(inspection.module),
        authors_(inspection.authors),
        review_(inspection.review),
        code_(module_),
        is_rust_(module_.file.has_constant("library/std/src/")),
        is_windows_(module_.debug.format() == ImageFormat::pe) {}

  void check(const Hazard& hazard) {
    review_.checked({hazard.rule});
    const bool is_about_thread_exit = contains(hazard.rule, "destructor");
    // Rust's standard library has these for its own use, in every module.
    const bool is_boilerplate = is_rust_ && (is_about_thread_exit || hazard.calls.front() == "sigaltstack");
    if (!hazard.may_apply_to(module_.file)) return;
    for (const std::string_view call : hazard.calls) {
      if (hazard.needs_lasting_library && !may_outlast_module(call)) continue;
      const std::vector<Site> sites = code_.own_calls_of(call, is_boilerplate ? 1 : 6);
      for (const Site& site : sites) {
        if (is_risky(hazard, site)) report(hazard, site);
      }
      if (is_windows_) continue;  // The runtime in each DLL imports most of these for itself.
      const bool is_imported = module_.file.facts().imports.contains(call);
      if (is_imported && sites.empty() && !is_boilerplate && !is_zigs_own(call) && !hazard.needs_static_buffer) {
        warn(hazard.rule, readable_name(call), {}, concat("the module calls ", readable_name(call), ": ", hazard.risk),
             hazard.cure);
      }
      if (is_imported && is_boilerplate && hazard.rule == "thread-local-destructor") report_rust_variables(hazard);
    }
  }

  void check_constructors() {
    review_.checked({"static-constructor"});
    auto constructors = is_windows_ ? windows::constructors_of(module_) : module_.file.facts().constructors;
    std::erase_if(constructors, [&](std::uint64_t address) { return sets_fast_math(module_.file, address); });
    const std::size_t runtimes_own = is_rust_ ? 2 : 1;
    if (!module_.debug.is_stripped()) {
      for (const std::uint64_t address : constructors) report_constructor(module_.debug.symbol_at(address));
    } else if (constructors.size() > runtimes_own) {
      warn_of_constructor("(stripped)", {}, concat(constructors.size() - runtimes_own, " static constructors run"));
    }
  }

  // The user's own come first, and so stand for their cause.
  void finish() {
    std::ranges::stable_partition(found_, [](const reports::Finding& each) { return each.library.empty(); });
    for (const reports::Finding& each : found_) review_.warn("symbol/" + each.name, each);
  }

 private:
  reports::Finding& warn(std::string_view rule, const std::string& name, const reports::SourceLine& source,
                         std::string message, std::string_view cure) {
    const std::string& library = authors_.library_of(source.file);
    return found_.emplace_back(reports::Finding{.rule = std::string(rule),
                                                .message = std::move(message),
                                                .name = name,
                                                .source = source,
                                                .cure = std::string(cure),
                                                .library = library,
                                                .cause = library.empty() ? concat(rule, "s") : "library-code"});
  }

  // Zig's standard library has this call in each debug build, to take its handler of crashes back.
  [[nodiscard]] bool is_zigs_own(std::string_view call) const {
    return call == "sigaction" &&
           std::ranges::count(module_.debug.symbols(), "posix.sigaction", &DefinedSymbol::name) > 0;
  }

  // Whether the library that defines an import may stay loaded.
  [[nodiscard]] bool may_outlast_module(std::string_view call) const {
    const auto import = module_.file.facts().imports.find(call);
    if (import == module_.file.facts().imports.end()) return false;
    const LinkMap::Library* definer = inspection_.map.definer_of(call, import->second);
    return inspection_.host == nullptr || (definer != nullptr && definer->is_hosts);
  }

  [[nodiscard]] bool is_risky(const Hazard& hazard, const Site& site) const {
    if (hazard.is_risky_with != nullptr && !hazard.is_risky_with(site.first_argument)) return false;
    return !hazard.needs_static_buffer || uses_static_buffer(site);
  }

  [[nodiscard]] bool uses_static_buffer(const Site& site) const {
    constexpr std::uint64_t least_buffer_bytes = 32;
    return std::ranges::any_of(code_.references_in(*site.symbol), [&](const DefinedSymbol* used) {
      return used->size >= least_buffer_bytes && is_own_static(module_, *used);
    });
  }

  void report(const Hazard& hazard, const Site& site) {
    std::string name = site.function;
    if (hazard.rule == "thread-local-destructor" && !site.source.file.empty()) {
      for (const DefinedSymbol& variable : module_.debug.thread_variables()) {
        const std::string variable_name = readable_name(variable.name);
        if (is_runtime_name(variable_name) || module_.debug.declaration_of(variable).declared_at() != site.source)
          continue;
        name = variable_name;
      }
    }
    warn(hazard.rule, name, site.source, concat(name, " ", hazard.deed, ": ", hazard.risk), hazard.cure);
  }

  void report_rust_variables(const Hazard& hazard) {
    for (const DefinedSymbol& variable : module_.debug.thread_variables()) {
      std::string name = readable_name(variable.name);
      if (is_runtime_name(name)) continue;
      name.resize(std::min({name.size(), name.find("::{"), name.find("::__")}));
      const reports::SourceLine source = module_.debug.declaration_of(variable).declared_at();
      warn(hazard.rule, name, is_runtime_source(source.file) ? reports::SourceLine{} : source,
           concat(name, " is a thread_local that may have a destructor: ", hazard.risk), hazard.cure);
    }
  }

  void warn_of_constructor(const std::string& name, const reports::SourceLine& source, const std::string& what) {
    reports::Finding& finding =
        warn("static-constructor", name, source, what + " at each load, before the host can refuse the module",
             "make it constant (constexpr or constinit), or do the work in the module's own init");
    // A variable that is both constructed and reset is one cause.
    if (review_.has_result(lower_case("symbol/" + name)) && finding.library.empty()) finding.cause = "own-statics";
    if (finding.library.empty()) return;
    finding.cause = "library-statics";
    finding.cure = "keep that library's code out of the module, or leave it as it is";
    finding.source = {};
  }

  void report_constructor(const DefinedSymbol* function) {
    if (function == nullptr || function->name == "frame_dummy" || !seen_.insert(function).second) return;
    if (!initializes_variables(function->name)) {
      const std::string name = readable_name(function->name);
      const auto lines = module_.debug.lines_at(function->address);
      if (!is_runtime_name(name)) {
        warn_of_constructor(name, lines.empty() ? reports::SourceLine{} : lines.back(), name + " runs");
      }
      return;
    }
    for (const DefinedSymbol* used : code_.references_in(*function)) {
      if (used->kind == SymbolKind::function && initializes_variables(used->name)) report_constructor(used);
      if (used->kind != SymbolKind::variable || !seen_.insert(used).second || !is_own_static(module_, *used)) continue;
      const std::string name = readable_name(used->name);
      warn_of_constructor(name, module_.debug.declaration_of(*used).declared_at(), name + " is constructed");
    }
  }

  const Inspection& inspection_;
  const Inspected& module_;
  const Authorship& authors_;
  Review& review_;
  CodeMap code_;
  bool is_rust_;
  bool is_windows_;
  std::set<const DefinedSymbol*> seen_;
  std::vector<reports::Finding> found_;
};

Hazard kept_callback(std::vector<std::string_view> calls, std::string_view undone_by = {}) {
  return {.rule = "process-hook",
          .calls = std::move(calls),
          .deed = "gives a library a callback",
          .risk = "if that library stays loaded, it still calls it after the unload",
          .cure = "take the callback back before the unload, and set it again after the load",
          .needs_lasting_library = true,
          .undone_by = undone_by};
}

}  // namespace

bool Hazard::may_apply_to(const LibraryFile& file) const {
  const SymbolTable& imports = file.facts().imports;
  return (only_with.empty() || imports.contains(only_with)) && (undone_by.empty() || !imports.contains(undone_by));
}

std::span<const Hazard> hazards() {
  static const std::vector<Hazard> rows{
      {.rule = "thread-local-destructor",
       .calls = {"__cxa_thread_atexit", "__cxa_thread_atexit_impl"},
       .deed = "registers a thread_local destructor",
       .risk = "once a thread has touched the variable, the image stays loaded until that thread ends",
       .cure = "give the thread_local a trivial type, or keep the object in the state"},
      {.rule = "key-destructor",
       .calls = calls_with(ThreadEffect::creates_key),
       .deed = "creates a pthread key",
       .risk = "a destructor of it would be called at thread exit, after the unload",
       .cure = "call pthread_key_delete before the unload"},
      {.rule = "thread",
       .calls = calls_with(ThreadEffect::starts_thread),
       .deed = "starts a thread",
       .risk = "one that still runs at the unload crashes",
       .cure = "join it before the unload, or use the host's threads"},
      {.rule = "thread",
       .calls = {"os.linux.clone", "os.linux.x86_64.clone"},  // Zig's, where it is not linked with the C library.
       .deed = "starts a thread",
       .risk = "one that still runs at the unload crashes",
       .cure = "join it before the unload, or use the host's threads"},
      {.rule = "exit-handler",
       .calls = {"atexit", "at_quick_exit"},
       .deed = "registers an exit handler",
       .risk = "the unload runs or drops it, so it is not called at exit",
       .cure = "do that work where the instance is destroyed"},
      {.rule = "exit-handler",
       .calls = {"on_exit", "_ZSt13set_terminatePFvvE"},
       .deed = "registers an exit handler",
       .risk = "it stays registered after the unload",
       .cure = "leave such handlers to the host"},
      {.rule = "signal-handler",
       .calls = {"signal", "sigaction", "sigset", "bsd_signal", "__sysv_signal", "sysv_signal"},
       .deed = "may install a signal handler",
       .risk = "it stays installed after the unload",
       .cure = "restore the earlier handler before the unload, or leave signals to the host"},
      {.rule = "process-hook",
       .calls = {"putenv"},
       .deed = "passes a string to putenv",
       .risk = "the environment keeps the pointer, and getenv crashes once the string is unloaded",
       .cure = "call setenv, which copies it"},
      {.rule = "process-hook",
       .calls = {"openlog"},
       .deed = "calls openlog",
       .risk = "the C library keeps the pointer to the name, and syslog crashes once that is unloaded",
       .cure = "call closelog before the unload, or leave openlog to the host"},
      {.rule = "process-hook",
       .calls = {"_ZSt15set_new_handlerPFvvE", "_ZSt14set_unexpectedPFvvE"},
       .deed = "calls std::set_new_handler or set_unexpected",
       .risk = "the handler stays installed after the unload",
       .cure = "restore the earlier handler before the unload, or leave it to the host"},
      {.rule = "process-hook",
       .calls = {"sigaltstack"},
       .deed = "calls sigaltstack",
       .risk = "the thread keeps that stack after the unload",
       .cure = "restore the earlier stack before the unload, or leave signals to the host"},
      {.rule = "process-hook",
       .calls = {"setvbuf", "setbuf", "setbuffer", "initstate", "setstate"},
       .deed = "may hand a static buffer to setvbuf, setbuf or initstate",
       .risk = "the C library goes on writing to it after the unload",
       .cure = "take the buffer from the heap, or take it back before the unload",
       .needs_static_buffer = true},
      {.rule = "process-hook",
       .calls = {"_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE", "register_printf_specifier",
                 "register_printf_function", "fopencookie"},
       .deed = "gives the runtime a memory resource, a printf handler or a cookie stream",
       .risk = "its functions are still called after the unload",
       .cure = "take it back before the unload, or leave it to the host"},
      {.rule = "process-hook",
       .calls = {"_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEPSt15basic_streambufIcS1_E"},
       .deed = "redirects a stream with rdbuf",
       .risk = "std::cout and its like keep the buffer after the unload",
       .cure = "restore the earlier buffer before the unload"},
      {.rule = "process-hook",
       .calls = {"_ZNSt6locale6globalERKS_"},
       .deed = "sets a global locale that may have a facet of its own",
       .risk = "each new stream still calls the facet after the unload",
       .cure = "restore the earlier locale before the unload",
       .only_with = "_ZNSt6locale5_Impl16_M_install_facetEPKNS_2idEPKNS_5facetE"},
      {.rule = "process-hook",
       .calls = {"timer_create"},
       .deed = "creates a timer",
       .risk = "one with a callback still calls it after the unload",
       .cure = "call timer_delete before the unload"},
      kept_callback({"SetTraceLogCallback",        "SetAudioStreamCallback",   "SetLoadFileDataCallback",
                     "SetLoadFileTextCallback",    "SetSaveFileDataCallback",  "SetSaveFileTextCallback",
                     "SDL_LogSetOutputFunction",   "SDL_SetLogOutputFunction", "SDL_SetEventFilter",
                     "SDL_SetAssertionHandler",    "SDL_SetMemoryFunctions",   "glfwSetErrorCallback",
                     "glfwSetKeyCallback",         "glfwSetCharCallback",      "glfwSetCursorPosCallback",
                     "glfwSetMouseButtonCallback", "glfwSetScrollCallback",    "glfwSetFramebufferSizeCallback",
                     "glfwSetWindowSizeCallback",  "glDebugMessageCallback",   "XSetErrorHandler",
                     "g_log_set_default_handler"}),
      kept_callback({"AttachAudioStreamProcessor"}, "DetachAudioStreamProcessor"),
      kept_callback({"AttachAudioMixedProcessor"}, "DetachAudioMixedProcessor"),
      kept_callback({"SDL_AddTimer"}, "SDL_RemoveTimer"),
      kept_callback({"g_log_set_handler"}, "g_log_remove_handler"),
      {.rule = "lasting-registration",
       .calls = {"g_type_register_static", "g_type_register_static_simple", "g_enum_register_static",
                 "g_flags_register_static", "g_boxed_type_register_static"},
       .deed = "registers a static GObject type",
       .risk = "GLib never forgets one, and refuses the next generation's",
       .cure = "register it with a GTypeModule, or in a library that stays loaded"},
      {.rule = "lasting-registration",
       .calls = {"_ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_15DescriptorTableE",
                 "_ZN6google8protobuf8internal14AddDescriptorsEPKNS1_15DescriptorTableE",
                 "_ZN6google8protobuf14DescriptorPool24InternalAddGeneratedFileEPKvi"},
       .deed = "registers a .proto file",
       .risk = "libprotobuf never forgets one, and aborts when the next generation registers it again",
       .cure = "put the generated code in a library that stays loaded, or generate it for the lite runtime"},
  };
  return rows;
}

void check_hazards(const Inspection& inspection) {
  const bool is_windows = inspection.module.debug.format() == ImageFormat::pe;
  if (is_windows && !inspection.module.debug.has_entries()) {
    return inspection.review.note("hazards", {.rule = "thread",
                                              .message = "without debug info, the module's own threads, handlers and "
                                                         "constructors cannot be told from its runtime's"});
  }
  HazardCheck checker(inspection);
  for (const Hazard& hazard : is_windows ? windows::hazards() : hazards()) checker.check(hazard);
  checker.check_constructors();
  checker.finish();
}

}  // namespace swapgate::harness
