// The writable statics, which every generation has afresh.

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view static_cure = "move it into the state that crosses a reload, or make it const";

// Such as __dso_handle and completed.0, which every library has.
constexpr std::uint64_t boilerplate_bytes = 32;

void report_unnamed(const Inspected& module, Review& review) {
  std::uint64_t bytes = 0;
  for (const Section& section : module.file.facts().sections) {
    if (section.kind == SectionKind::statics) bytes += section.range.end - section.range.begin;
  }
  if (bytes <= boilerplate_bytes) return;
  review.warn("symbol/(stripped)", {.rule = "static-state",
                                    .message = concat("a reload resets ", bytes, " bytes of writable statics"),
                                    .cure = "inspect it unstripped, to see their names"});
}

}  // namespace

bool is_own_static(const Inspected& module, const DefinedSymbol& variable) {
  const bool is_thread_local = variable.kind == SymbolKind::thread_variable;
  if (!is_thread_local && !module.file.facts().stays_writable(variable.address)) return false;
  const std::string name = readable_name(variable.name);
  return variable.kind != SymbolKind::function && variable.size > 0 && !is_runtime_name(name) &&
         !name.starts_with("completed.") && !name.starts_with("_GLOBAL_") && !name.starts_with('.') &&
         !contains(name, "::{constant") && !contains(name, "::__getit");
}

void check_statics(const Inspected& module, Review& review) {
  review.checked({"static-state"});
  if (module.debug.is_stripped()) return report_unnamed(module, review);
  for (const auto* variables : {&module.debug.symbols(), &module.debug.thread_variables()}) {
    for (const DefinedSymbol& variable : *variables) {
      if (!is_own_static(module, variable)) continue;
      const Entry declaration = module.debug.declaration_of(variable);
      const reports::SourceLine source = declaration.declared_at();
      // A constant with a constructor is writable in the file, but comes out the same after each load.
      if (declaration.is_constant() || (!source.file.empty() && is_runtime_source(source.file))) continue;
      const std::string name = variable_name(variable);
      review.warn("symbol/" + name, {.rule = "static-state",
                                     .message = concat("a reload resets ", name, " (", variable.size, " bytes)"),
                                     .name = name,
                                     .source = source,
                                     .cure = std::string(static_cure)});
    }
  }
}

}  // namespace swapgate::harness
