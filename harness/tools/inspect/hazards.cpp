// Code that may outlive an image, or that runs with each load. The file shows a risk, and no more.

#include <algorithm>
#include <array>

#include "image/thread_calls.hpp"
#include "system/text.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/hazards.hpp"

namespace swapgate::harness {
namespace {

bool is_written_in_rust(const LibraryFile& file) {
  return std::ranges::any_of(file.facts().sections, [&](const Section& section) {
    return section.kind == SectionKind::constants && contains(file.bytes_of(section), "library/std/src/");
  });
}

// What GCC and Clang wrap the constructors of one source file in.
bool initializes_variables(std::string_view function) {
  return function.starts_with("_GLOBAL__") || contains(function, "__static_initialization_and_destruction") ||
         function.starts_with("__cxx_global_");
}

// Warns of each hazardous call and static constructor, at the line that the user wrote.
class HazardCheck {
 public:
  HazardCheck(const Inspected& module, Review& review)
      : module_(module), review_(review), code_(module), is_rust_(is_written_in_rust(module.file)) {}

  void check(const Hazard& hazard) {
    review_.checked({hazard.rule});
    const bool is_about_thread_exit = contains(hazard.rule, "destructor");
    // Rust's standard library has these for its own use, in every module.
    const bool is_boilerplate = is_rust_ && is_about_thread_exit;
    for (const std::string_view call : hazard.calls) {
      const std::vector<Site> sites = code_.own_calls_of(call, is_boilerplate ? 1 : 6);
      for (const Site& site : sites) report(hazard, site);
      const bool is_imported = module_.file.facts().imports.contains(call);
      if (is_imported && sites.empty() && !is_boilerplate) {
        warn(hazard.rule, readable_name(call), {}, concat("the module calls ", readable_name(call), ": ", hazard.risk),
             hazard.cure);
      }
      if (is_imported && is_boilerplate && hazard.rule == "thread-local-destructor") report_rust_variables(hazard);
    }
  }

  void check_constructors() {
    review_.checked({"static-constructor"});
    const std::vector<std::uint64_t>& constructors = module_.file.facts().constructors;
    const std::size_t runtimes_own = is_rust_ ? 2 : 1;
    if (!module_.debug.is_stripped()) {
      for (const std::uint64_t address : constructors) report_constructor(module_.debug.symbol_at(address));
    } else if (constructors.size() > runtimes_own) {
      warn_of_constructor("(stripped)", {}, concat(constructors.size() - runtimes_own, " static constructors run"));
    }
  }

 private:
  void warn(std::string_view rule, const std::string& name, reports::SourceLine source, std::string message,
            std::string_view cure) {
    review_.warn("symbol/" + name, {.rule = std::string(rule),
                                    .message = std::move(message),
                                    .name = name,
                                    .source = std::move(source),
                                    .cure = std::string(cure)});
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

  void warn_of_constructor(const std::string& name, reports::SourceLine source, const std::string& what) {
    warn("static-constructor", name, std::move(source), what + " at each load, before the host can refuse the module",
         "make it constant (constexpr or constinit), or do the work in the module's own init");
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

  const Inspected& module_;
  Review& review_;
  CodeMap code_;
  bool is_rust_;
  std::set<const DefinedSymbol*> seen_;
};

}  // namespace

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
  };
  return rows;
}

void check_hazards(const Inspected& module, Review& review) {
  HazardCheck checker(module, review);
  for (const Hazard& hazard : hazards()) checker.check(hazard);
  checker.check_constructors();
}

}  // namespace swapgate::harness
