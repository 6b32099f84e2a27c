// Code that may outlive an image, or that runs with each load. The file shows a risk, and no more.

#include <algorithm>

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
    auto constructors = constructors_of(module_);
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
    for (const DefinedSymbol* used : code_.variables_initialized_by(*function)) {
      if (!seen_.insert(used).second || !is_own_static(module_, *used)) continue;
      const std::string name = variable_name(*used);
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

}  // namespace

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
