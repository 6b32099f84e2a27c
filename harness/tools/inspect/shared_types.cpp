// Compares the types and imports that both the module and its host describe. Each reads what the other has written.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

std::unordered_set<std::string_view> names_of(const SymbolTable& symbols) {
  std::unordered_set<std::string_view> names;
  for (const auto& [name, symbol] : symbols) {
    if (symbol.binding == SymbolBinding::strong) names.insert(name);
  }
  return names;
}

// The types that a file's signatures lead to.
class Interface {
 public:
  Interface(const Inspection& inspection, const TypeIndex& index, const std::unordered_set<std::string_view>& symbols)
      : unheard_("", {}), walk_(index, index, inspection.request, inspection.authors, unheard_) {
    for (const std::string_view symbol : symbols) {
      const Entry definition = index.definition_of(symbol);
      if (definition) walk_.compare({}, "", {definition.type()}, {definition.type()}, definition);
    }
  }

  [[nodiscard]] bool has(const TypeView& type) const { return walk_.has_reached(type); }

 private:
  Review unheard_;
  LayoutComparison walk_;
};

// A header may be installed elsewhere. Two sources of one name, such as main.c, are two files.
std::string header_of(const TypeView& type) {
  const Path file = type.entry.declared_at().file;
  return is_among(file.extension().native(), ".c .cc .cpp .cxx .rs") ? file : file.filename();
}

// What a host is likely to call.
std::unordered_set<std::string_view> entries_of(const Inspection& inspection) {
  std::unordered_set<std::string_view> entries = names_of(inspection.module.file.facts().exports);
  std::erase_if(entries, [&](std::string_view name) {
    return is_cxx_symbol(name) && std::ranges::count(inspection.request.entries, name) == 0;
  });
  return entries;
}

// A compiler describes a class with virtual functions only beside its vtable. The module still calls through that.
void warn_of_interface(const Inspection& inspection, const std::string& name, const TypeView& theirs) {
  if (theirs.is_only_declared() || theirs.shape() != Shape::record || !theirs.has_vtable()) return;
  if (!inspection.authors.library_of(theirs.entry).empty()) return;
  inspection.review.warn(
      "shared/" + name,
      {.rule = "shared-type",
       .message = concat("the module is handed the interface ", name,
                         ", which its debug info only declares, so a changed virtual function would not show"),
       .name = name,
       .source = theirs.entry.declared_at(),
       .cure = concat("build the module with -fstandalone-debug (Clang) or -femit-class-debug-always (GCC), or pass "
                      "--opaque ",
                      quote(name), " if it calls none"),
       .cause = "undescribed-interfaces"});
}

// The symbol of a C function or of a variable does not show its type, so the loader binds it whatever that is.
void compare_imports(const TypeIndex& index, const TypeIndex& other, const LayoutComparison::Policy& policy,
                     LayoutComparison& comparison) {
  for (const auto& [symbol, declaration] : index.declared_symbols()) {
    const Entry definition = other.definition_of(symbol);
    if (!definition || comparison.is_opaque(symbol)) continue;
    // A declaration may leave out the length of an array.
    comparison.compare(policy, readable_name(symbol), {element_of(definition.type())}, {element_of(declaration.type())},
                       declaration);
  }
}

// Two types of one name are the same if one header defines both, or if a call between the two files leads to them.
void compare_with(const Inspection& inspection, const TypeIndex& index, const Interface& entries,
                  const DebugInfo& debug, const std::string& host) {
  const std::unordered_set<std::string_view> imports = names_of(inspection.module.file.facts().imports);
  const TypeIndex other(debug, imports);
  const Interface services(inspection, other, imports);
  LayoutComparison comparison(other, index, inspection.request, inspection.authors, inspection.review);
  const LayoutComparison::Policy policy{.rule = "shared-type",
                                        .family = "shared",
                                        .severity = reports::Severity::warning,
                                        .follows_pointers = false,
                                        .host = host};
  for (const auto& [name, copies] : index.named_types()) {
    const auto namesakes = other.named_types().find(name);
    const TypeView& ours = copies.front();
    if (namesakes == other.named_types().end() || is_runtime_name(name)) continue;
    if (ours.is_only_declared()) {
      if (entries.has(ours) && !comparison.is_opaque(name))
        warn_of_interface(inspection, name, namesakes->second.front());
      continue;
    }
    const std::string file = ours.entry.declared_at().file;
    if (inspection.authors.library_of(file) == standard_library) continue;
    auto theirs = std::ranges::find(namesakes->second, header_of(ours), header_of);
    // The system's headers vary with the macros that select their features.
    const bool is_one_header = theirs != namesakes->second.end() && !is_runtime_source(file);
    if (theirs == namesakes->second.end()) theirs = namesakes->second.begin();
    if (!is_one_header && !entries.has(ours) && !services.has(*theirs)) continue;
    if (!theirs->is_only_declared()) comparison.compare(policy, name, {*theirs}, {ours});
  }
  compare_imports(index, other, policy, comparison);
  comparison.finish();
  inspection.review.checked({"shared-type"});
}

}  // namespace

void check_shared_types(const Inspection& inspection) {
  const DebugInfo& debug = inspection.module.debug;
  std::optional<TypeIndex> index;
  std::optional<Interface> entries;
  for (const LinkMap::Library* neighbour : inspection.neighbours()) {
    const bool is_the_host = neighbour->file == inspection.host;
    const DebugInfo other(neighbour->file->path());
    if (!debug.has_entries() || !other.has_entries()) {
      if (!is_the_host) continue;
      inspection.review.note("shared", {.rule = "shared-type",
                                        .message = concat(debug.has_entries() ? "the host" : "the module",
                                                          " has no debug info, so the types that the two share are not "
                                                          "compared; build it with -g")});
      continue;
    }
    if (!index) {
      std::unordered_set<std::string_view> symbols = entries_of(inspection);
      symbols.merge(names_of(inspection.module.file.facts().imports));
      index.emplace(debug, std::move(symbols));
      entries.emplace(inspection, *index, entries_of(inspection));
    }
    compare_with(inspection, *index, *entries, other, is_the_host ? "the host" : neighbour->file->name());
  }
}

}  // namespace swapgate::harness
