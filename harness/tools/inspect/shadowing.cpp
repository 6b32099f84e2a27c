// The module's own functions and variables for which the loader takes another file's.
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {

// The loader looks in the host and all its libraries, the C library among them, before it looks in the module.
void check_shadowing(const Inspection& inspection) {
  if (inspection.host != nullptr) inspection.review.checked({"shadowed-by-host"});
  const Inspected& module = inspection.module;
  for (const auto& [name, symbol] : module.file.facts().exports) {
    if (symbol.slots.empty()) continue;
    const LinkMap::Library* other = inspection.map.definer_of(name, symbol);
    if (other == nullptr || !other->is_hosts || fs::equivalent(other->file->path(), module.file.path())) continue;
    // A host may well share a variable. With a library of the system, that is an accident.
    const bool is_accident = symbol.binding == SymbolBinding::strong && other->file != inspection.host &&
                             is_system_file(other->file->path());
    if (symbol.kind != SymbolKind::function && (symbol.kind != SymbolKind::variable || !is_accident)) continue;
    const std::string shown = readable_name(name);
    const reports::SourceLine source = inspection.line_of(symbol);
    if (is_runtime_name(shown) || !inspection.authors.library_of(source.file).empty()) continue;
    const bool is_the_host = other->file == inspection.host;
    const bool is_a_copy = symbol.binding != SymbolBinding::strong || name.starts_with("_Z");
    if (!is_the_host && source.file.empty() && is_a_copy) continue;
    inspection.review.warn(
        "symbol/" + shown,
        {.rule = "shadowed-by-host",
         .message = is_the_host ? concat("the host exports ", shown, " too, so an edit to the module's copy never runs")
                                : concat(other->file->name(), " exports ", shown,
                                         " too, so the module uses that in place of its own"),
         .name = shown,
         .source = source,
         .cure = "link with a version script that has 'local: *', or with -Wl,-Bsymbolic-functions",
         .cause = is_the_host ? "shadowed-by-host" : "shadowed-by-library",
         .harm = reports::Harm::wrong_result});
  }
}

}  // namespace swapgate::harness
