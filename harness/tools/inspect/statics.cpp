// The writable statics, which every generation has afresh, and of which the host may have a copy of its own.

#include <algorithm>
#include <deque>

#include "system/text.hpp"
#include "tools/inspect/carried_sections.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/inspect/parts.hpp"
#include "tools/inspect/standard_types.hpp"
#include "tools/inspect/wasm/checks.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view static_cure = "move it into the state that crosses a reload, or make it const";

// Such as __dso_handle and completed.0, which every library has.
constexpr std::uint64_t boilerplate_bytes = 32;

void report_unnamed(const Inspection& inspection) {
  const CarriedRanges carried = carried_ranges(inspection.module.file, inspection.request);
  std::uint64_t bytes = 0;
  for (const Section& section : inspection.module.file.facts().sections) {
    if (section.kind == SectionKind::statics && !carried.contains(section.name))
      bytes += section.range.end - section.range.begin;
  }
  if (bytes <= boilerplate_bytes) return;
  inspection.review.warn("symbol/(stripped)",
                         {.rule = "static-state",
                          .message = concat("a reload resets ", bytes, " bytes of writable statics"),
                          .cure = "inspect it unstripped, to see their names"});
}

void report_misplaced(const Inspection& inspection) {
  const LibraryFile& file = inspection.module.file;
  const std::set<std::string> sections = misplaced_sections(file, carried_ranges(file, inspection.request));
  if (sections.empty()) return;
  inspection.review.error(
      "sections",
      {.rule = "copied-static",
       .message = concat("cr.h looks for ", some_of(sections), " where the data of the first writable segment ends, ",
                         "and would copy other bytes in this file"),
       .cure = "link with GNU ld or gold, and put no section of your own after .state; or pass --opaque .state "
               "--opaque .bss if the host copies nothing",
       .harm = reports::Harm::death});
}

// Zig's own linker leaves constants writable if they hold a pointer, and gives an exported variable a second symbol.
bool is_zig_variable(const Inspected& module, const DefinedSymbol& variable, const Entry& declaration) {
  const ImageFacts& facts = module.file.facts();
  if (!variable.is_global && facts.exports.contains(declaration.name())) {
    if (facts.exports.find(declaration.name())->second.address == variable.address)
      return facts.format == ImageFormat::wasm;
  }
  return variable.kind == SymbolKind::thread_variable ||
         std::ranges::none_of(facts.sections, [&](const Section& section) {
           return section.kind != SectionKind::statics && section.range.contains(variable.address);
         });
}

// By its name, for one that an optimiser has taken apart, and so out of the debug info.
bool is_zig_runtime_static(std::string_view name) {
  return name.starts_with("debug.") || name.starts_with("Progress.") || name.starts_with("Thread.") ||
         name.starts_with("os.linux.");
}

// The rest of the standard library's statics serve its stack traces and its progress bar, and start afresh unharmed.
bool is_zig_allocator(const DefinedSymbol& variable, const Entry& declaration) {
  return declaration.is_zig() && variable.name.starts_with("heap.") && contains(variable.name, "Allocator.") &&
         !variable.name.ends_with("_hint");
}

// The variables of the host, or of a library beside the module.
class Neighbour {
 public:
  Neighbour(const LibraryFile& file, const DebugInfo& module) : file_(file), debug_(file.path()) {
    std::set<std::string_view> own_functions;
    for (const DefinedSymbol& symbol : module.symbols()) {
      if (symbol.kind == SymbolKind::function && !is_start_up_code(symbol.name)) own_functions.insert(symbol.name);
    }
    for (const auto* symbols : {&debug_.symbols(), &debug_.thread_variables()}) {
      for (const DefinedSymbol& symbol : *symbols) {
        if (symbol.kind != SymbolKind::function) variables_.emplace(bare_name(symbol.name), &symbol);
        shares_code_ |= own_functions.contains(symbol.name);
      }
    }
  }

  [[nodiscard]] const LibraryFile& file() const { return file_; }
  [[nodiscard]] bool is_stripped() const { return debug_.is_stripped(); }

  // Two files may well have a static of one name. It is one variable if one file declares both, or both are global.
  [[nodiscard]] bool has_copy_of(const DefinedSymbol& variable, const reports::SourceLine& source,
                                 bool is_exported) const {
    const auto [first, last] = variables_.equal_range(bare_name(variable.name));
    return std::any_of(first, last, [&](const auto& each) {
      if (each.second->size != variable.size) return false;
      if (each.second->is_global && (is_exported || variable.name.starts_with("_Z"))) return true;
      // A PDB has no line for a variable, but has its scopes in its name.
      if (each.second->is_global && variable.is_global && !source.file.empty() && source.line == 0) return true;
      const reports::SourceLine other = debug_.declaration_of(*each.second).declared_at();
      if (source.file.empty() || other.file.empty()) return shares_code_;
      const bool is_moved = source.line == other.line && Path(source.file).filename() == Path(other.file).filename();
      return source.file == other.file || (is_moved && shares_code_);
    });
  }

 private:
  static bool is_start_up_code(std::string_view name) {
    return name == "frame_dummy" || name.ends_with("register_tm_clones") ||
           (name.starts_with('_') && !name.starts_with("_Z"));
  }

  // A static of a C function is "total.0" to GCC and "enter.total" to Clang. Link-time optimisation adds its own
  // ending.
  static std::string_view bare_name(std::string_view symbol) {
    const std::string_view first = take_word(symbol, '.');
    const std::string_view second = take_word(symbol, '.');
    const bool is_ending =
        second.empty() || second.find_first_of("0123456789") == 0 || is_among(second, "lto_priv llvm");
    return is_ending ? first : second;
  }

  const LibraryFile& file_;
  DebugInfo debug_;
  std::multimap<std::string_view, const DefinedSymbol*> variables_;
  bool shares_code_ = false;
};

// Sorts each static into one that is reset, one that is duplicated, or one whose place another file's takes.
class StaticsCheck {
 public:
  explicit StaticsCheck(const Inspection& inspection)
      : inspection_(inspection),
        module_(inspection.module),
        carried_(carried_ranges(module_.file, inspection.request)),
        guards_(carried_.empty() ? Guards() : guards_in(module_.debug)) {
    for (const LinkMap::Library* each : inspection.neighbours()) {
      if (each->is_hosts) neighbours_.emplace_back(*each->file, module_.debug);
    }
    const bool has_all_names =
        !module_.debug.is_stripped() && std::ranges::none_of(neighbours_, &Neighbour::is_stripped);
    if (inspection.host != nullptr && has_all_names) inspection.review.checked({"duplicate-state"});
  }

  void check(const DefinedSymbol& variable) {
    const auto exported = module_.file.facts().exports.find(variable.name);
    const bool is_exported = exported != module_.file.facts().exports.end();
    if (is_exported && is_the_hosts(exported->first, exported->second)) return;
    const Entry declaration = module_.debug.declaration_of(variable);
    const reports::SourceLine source = declaration.declared_at();
    const std::string& library = inspection_.authors.library_of(source.file);
    if (!declaration && module_.debug.has_entries() && is_zig_runtime_static(variable.name)) return;
    if (declaration.is_zig() && !is_zig_variable(module_, variable, declaration)) return;
    // A constant with a constructor is writable in the file, but comes out the same after each load.
    if (declaration.is_constant() || (library == standard_library && !is_zig_allocator(variable, declaration))) return;
    reports::Finding finding{.name = replace_all(variable_name(variable), ".lto_priv", ""), .library = library};
    if (!declaration && module_.debug.has_entries() && !is_emulated(variable))
      finding.library = "code with no debug info";
    if (finding.library.empty()) finding.source = source;
    const auto twin = std::ranges::find_if(
        neighbours_, [&](const Neighbour& each) { return each.has_copy_of(variable, source, is_exported); });
    if (twin != neighbours_.end()) {
      describe_duplicate(finding, twin->file());
    } else if (!module_.debug.is_stripped() && !wasm::keeps_statics(inspection_) && !is_carried(variable)) {
      describe_reset(finding, variable);
    } else {
      return;
    }
    // A library's global pointer is most often its context, which matters most.
    const bool is_context = !contains(finding.name, "(") && declaration.type().shape() == Shape::pointer &&
                            declaration.type().inner().shape() == Shape::record;
    const Rank rank{!finding.library.empty(), !finding.library.empty() && !is_context, finding.source};
    found_.emplace(rank, std::pair("symbol/" + variable_name(variable), std::move(finding)));
  }

  void finish() {
    for (const auto& [rank, each] : found_) inspection_.review.warn(each.first, each.second);
  }

 private:
  using Rank = std::tuple<bool, bool, reports::SourceLine>;

  // The loader binds each use of it to the host's variable, which no reload resets.
  [[nodiscard]] bool is_the_hosts(const std::string& name, const DynamicSymbol& symbol) const {
    const LinkMap::Library* definer = inspection_.map.definer_of(name, symbol);
    return !symbol.slots.empty() && definer != nullptr && definer->is_hosts;
  }

  [[nodiscard]] bool is_carried(const DefinedSymbol& variable) const {
    const auto guard = guards_.find(variable.name);
    return variable.kind != SymbolKind::thread_variable && is_copied(carried_, variable.address) &&
           is_copied(carried_, variable.address + variable.size - 1) &&
           (guard == guards_.end() || is_copied(carried_, guard->second));
  }

  // Empty unless cr.h copies some of it, or is meant to.
  [[nodiscard]] std::string why_not_carried(const DefinedSymbol& variable) const {
    if (variable.kind == SymbolKind::thread_variable) return {};
    const std::uint64_t last = variable.address + variable.size - 1;
    if (is_copied(carried_, last)) return ", since cr.h does not copy the guard by which it is constructed only once";
    const std::uint64_t gap = gap_before_zeros(module_.file);
    const auto zeros = carried_.find(std::string(zeroed_section));
    if (zeros == carried_.end() || last - zeros->second.end >= gap) return {};
    return concat(is_copied(carried_, variable.address) ? " in part" : "", ", since cr.h misses the last ", gap,
                  " bytes of .bss");
  }

  // GCC for Windows describes such a variable, but not where it is.
  [[nodiscard]] bool is_emulated(const DefinedSymbol& variable) const {
    return variable.kind == SymbolKind::thread_variable && module_.debug.format() == ImageFormat::pe;
  }

  static std::string named(const reports::Finding& finding) {
    return finding.library.empty() ? finding.name : concat(finding.name, " of ", finding.library);
  }

  void describe_duplicate(reports::Finding& finding, const LibraryFile& other) const {
    const std::string owner = &other == inspection_.host ? "the host" : concat("the host's ", other.name());
    finding.rule = "duplicate-state";
    finding.message = concat(owner, " and the module each have their own ", named(finding),
                             ", so neither sees what the other writes");
    finding.cure = concat(module_.debug.format() == ImageFormat::pe
                              ? "export the host's and import it with __declspec(dllimport)"
                              : "export the host's (-rdynamic) and keep the module's out or visible",
                          ", put that code in a shared library, or hand the module a pointer");
    finding.cause = "duplicated-statics";
    finding.harm = reports::Harm::wrong_result;
  }

  void describe_reset(reports::Finding& finding, const DefinedSymbol& variable) const {
    const bool is_own = finding.library.empty();
    finding.rule = "static-state";
    finding.message =
        concat("a reload resets ", named(finding), " (", variable.size, " bytes)", why_not_carried(variable));
    finding.cure = is_own ? static_cure : "set such a library up again after each reload, or keep it out of the module";
    finding.cause = is_own ? "own-statics" : "library-statics";
  }

  const Inspection& inspection_;
  const Inspected& module_;
  CarriedRanges carried_;
  Guards guards_;
  std::deque<Neighbour> neighbours_;
  // With their ids. The first of each cause stands for it.
  std::multimap<Rank, std::pair<std::string, reports::Finding>> found_;
};

}  // namespace

bool is_own_static(const Inspected& module, const DefinedSymbol& variable) {
  const bool is_thread_local = variable.kind == SymbolKind::thread_variable;
  if (!is_thread_local && !module.file.facts().stays_writable(variable.address)) return false;
  if (variable.name.starts_with("_ZG")) return false;  // A guard, also where the demangler is too old for its name.
  const std::string name = readable_name(variable.name);
  return variable.kind != SymbolKind::function && variable.size > 0 && !is_runtime_name(name) &&
         !name.starts_with("completed.") && !name.starts_with("_GLOBAL_") && !name.starts_with('.') &&
         !name.starts_with('$') && !name.ends_with("$got") && !contains(name, "::{constant") &&
         !contains(name, "::__getit");
}

void check_statics(const Inspection& inspection) {
  const Inspected& module = inspection.module;
  inspection.review.checked({"static-state"});
  if (module.debug.is_stripped() && !wasm::keeps_statics(inspection)) report_unnamed(inspection);
  report_misplaced(inspection);
  StaticsCheck statics(inspection);
  for (const auto* variables : {&module.debug.symbols(), &module.debug.thread_variables()}) {
    for (const DefinedSymbol& variable : *variables) {
      if (is_own_static(module, variable)) statics.check(variable);
    }
  }
  statics.finish();
}

}  // namespace swapgate::harness
