// Picks the types to compare: the state that the user names, the statics that are carried, and what the old library
// exports.

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/carried_statics.hpp"
#include "tools/inspect/coverage.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

using reports::Severity;

bool is_function(const DynamicSymbol& symbol) {
  return symbol.kind == SymbolKind::function || symbol.kind == SymbolKind::function_chooser;
}

// Whether a host may look it up.
bool is_interface(std::string_view name, const DynamicSymbol& symbol) {
  const bool is_variable = symbol.kind == SymbolKind::variable || symbol.kind == SymbolKind::thread_variable;
  if (!is_function(symbol) && !is_variable) return false;
  if (is_mangled(name) && symbol.binding != SymbolBinding::strong) return false;  // A copy of something inline.
  const bool is_generated = name == symbol.version.name || name == "_init" || name == "_fini" ||
                            name.starts_with("__") || name.starts_with("_ZT") || name.starts_with("_ZG") ||
                            name.starts_with("??_7") || name.starts_with("??_8") || name.starts_with("_tls_");
  return symbol.version.is_default && !is_generated;
}

bool looks_symbols_up(const ImageFacts& host) {
  return host.imports.contains("dlsym") || host.imports.contains("GetProcAddress");
}

bool is_function_table(const TypeView& type) {
  const auto is_function_pointer = [](const TypeView& each) {
    return each.shape() == Shape::pointer && each.inner().shape() == Shape::function;
  };
  return is_function_pointer(type) ||
         (type.shape() == Shape::record && std::ranges::any_of(type.slots(), is_function_pointer, &Slot::type));
}

const char* cure_for_unknown_type(const TypeIndex& index) {
  const auto is_zigs = [](const auto& named) { return named.second.front().entry.is_zig(); };
  if (std::ranges::none_of(index.named_types(), is_zigs))
    return "; if that is its name, build with -g, and with Clang also with -fstandalone-debug";
  return "; Zig describes only the types that the code uses, under the name that made them and not that of an alias";
}

// Feeds the layout comparison with the state and the exports of two libraries.
class TypeCheck {
 public:
  TypeCheck(const Inspected& old, const Inspected& module, const InspectionRequest& request, const Authorship& authors,
            Review& review)
      : old_(old),
        module_(module),
        request_(request),
        review_(review),
        new_index_(module.debug, interface_of(old)),
        own_old_index_(&old == &module ? std::nullopt
                                       : std::optional<TypeIndex>(std::in_place, old.debug, interface_of(old))),
        old_index_(own_old_index_ ? *own_old_index_ : new_index_),
        authors_(authors),
        old_authors_(old.debug, request),
        comparison_(old_index_, new_index_, request, authors_, review) {}

  void compare() {
    try {
      for (const std::string& name : request_.states) compare_state(name);
      for (const CarriedStatic& each : place_carried_statics(old_, module_, request_, authors_, review_))
        compare_kept(each.after.name, {each.before.type}, {each.after.type}, each.after.declaration, each.has_room);
      report_carried_owners(module_, new_index_, request_, authors_, review_);
      report_carried_construction(module_, new_index_, request_, authors_, review_);
      if (own_old_index_) compare_exports();
    } catch (const Unreadable&) {
      comparison_.finish();  // What was found before the damage still counts.
      throw;
    }
    comparison_.finish();
    if (own_old_index_) report_coverage({old_index_, new_index_, request_, authors_, comparison_}, review_);
  }

 private:
  void compare_state(const std::string& name) {
    const auto olds = old_index_.find(name);
    const auto news = new_index_.find(name);
    if (olds.empty() || news.empty()) return report_unknown(name, news.empty() ? new_index_ : old_index_);
    for (const auto& [qualified, old_types] : olds) {
      const auto same = olds.size() == 1 && news.size() == 1 ? news.begin() : news.find(qualified);
      if (same == news.end() || same->second.empty() || old_types.empty()) {
        report_unknown(qualified, old_types.empty() ? old_index_ : new_index_);
      } else if (comparison_.is_opaque(qualified)) {
        review_.unchecked("state/" + name, name + " is given both as --state and as --opaque");
      } else {
        compare_kept(qualified, old_types, same->second);
      }
    }
  }

  void compare_kept(const std::string& name, const std::vector<TypeView>& olds, const std::vector<TypeView>& news,
                    const Entry& variable = {}, bool has_room = false) {
    const LayoutComparison::Policy policy{.rule = "layout",
                                          .family = "state",
                                          .severity = Severity::error,
                                          .follows_pointers = true,
                                          .is_state = true,
                                          .has_room = has_room};
    comparison_.compare(policy, name, olds, news, variable);
    review_.checked({"code-pointer", "literal-pointer"});
    if (own_old_index_) review_.checked({"layout"});
  }

  void compare_exports() {
    find_entries();
    std::vector<std::pair<LayoutComparison::Policy, std::string_view>> kept;
    for (const auto& [name, symbol] : old_.file.facts().exports) {
      if (!is_interface(name, symbol) || comparison_.is_opaque(name)) continue;
      const auto successor = module_.file.facts().exports.find(name);
      if (successor == module_.file.facts().exports.end() || is_function(successor->second) != is_function(symbol)) {
        report_removed(name, symbol);
      } else {
        kept.emplace_back(policy_for(name, symbol), name);
      }
    }
    std::ranges::sort(kept, std::greater(), [](const auto& each) {
      return std::tuple(each.first.severity == Severity::error, each.first.follows_pointers, each.second);
    });
    for (const auto& [policy, name] : kept) compare_export(policy, name);
    if (!has_described_export_) {
      for (const auto& [policy, name] : kept) {
        if (policy.severity == Severity::error) undescribed_.insert(readable_name(name));
      }
    }
    if (!undescribed_.empty()) {
      review_.unchecked("export/undescribed",
                        concat("the debug info has no types for ", some_of(undescribed_),
                               "; compile each with -g, or pass --opaque NAME for one that the host does not use"));
    }
  }

  static std::unordered_set<std::string_view> interface_of(const Inspected& library) {
    std::unordered_set<std::string_view> names;
    for (const auto& [name, symbol] : library.file.facts().exports) {
      if (is_interface(name, symbol)) names.insert(name);
    }
    return names;
  }

  void report_unknown(const std::string& name, const TypeIndex& index) {
    const std::string near = suggest(name, index.own_type_names());
    review_.unchecked(
        "state/" + name,
        concat("the debug info of ", index.debug().path().native(), " defines no type ", name,
               near.ends_with('?') && !contains(near, "'" + name + "'") ? near : cure_for_unknown_type(index)));
  }

  // A host has the name of each export that it looks up, as a string. Most modules also export whatever is not static.
  void find_entries() {
    std::set<std::string_view> strings;
    std::optional<LibraryFile> host;
    if (!request_.host.empty()) {
      host.emplace(request_.host);
      for (const Section& section : host->facts().sections) {
        std::string_view bytes = section.kind == SectionKind::constants ? host->bytes_of(section) : "";
        while (!bytes.empty()) strings.insert(take_word(bytes, '\0'));
      }
    }
    std::set<std::string> reversed;  // A linker lets one string end another.
    for (const std::string_view text : strings) reversed.emplace(text.rbegin(), text.rend());
    for (const auto& [name, symbol] : old_.file.facts().exports) {
      if (!is_interface(name, symbol)) continue;
      has_c_entry_ |= is_function(symbol) && !is_cxx_symbol(name);
      const std::string ending(name.rbegin(), name.rend());
      const auto next = reversed.lower_bound(ending);
      if (next != reversed.end() && next->starts_with(ending)) named_by_host_.insert(name);
      knows_lookups_ |= strings.contains(name) && is_function(symbol) && looks_symbols_up(host->facts());
    }
  }

  [[nodiscard]] bool is_given_entry(const std::string& name) const {
    return std::ranges::count(request_.entries, name) > 0;
  }

  // Whether there is a sign that no host looks it up.
  [[nodiscard]] bool is_private(const std::string& name) const {
    if (is_given_entry(name) || named_by_host_.contains(name)) return false;
    if (knows_lookups_) return true;
    const Entry successor = new_index_.definition_of(name);
    if (successor) return !authors_.library_of(successor).empty();
    return !old_authors_.library_of(old_index_.definition_of(name)).empty();
  }

  // Whether a host is likely to look it up.
  [[nodiscard]] bool is_entry(const std::string& name) const {
    if (!request_.entries.empty()) return is_given_entry(name);
    return !is_cxx_symbol(name) && !is_private(name);
  }

  [[nodiscard]] bool is_plain_variable(const std::string& name, const DynamicSymbol& symbol) const {
    const bool is_writable =
        symbol.kind == SymbolKind::thread_variable || old_.file.facts().stays_writable(symbol.address);
    return !is_function(symbol) && is_writable && !is_given_entry(name) &&
           !is_function_table(old_index_.definition_of(name).type());
  }

  [[nodiscard]] LayoutComparison::Policy policy_for(const std::string& name, const DynamicSymbol& symbol) const {
    const bool is_internal =
        is_plain_variable(name, symbol) || is_private(name) || (!is_function(symbol) && !is_entry(name));
    return {.rule = "signature",
            .family = "export",
            .severity = is_internal ? Severity::warning : Severity::error,
            .follows_pointers = is_entry(name) && !is_internal};
  }

  void compare_export(const LayoutComparison::Policy& policy, std::string_view symbol) {
    const Entry before = old_index_.definition_of(symbol);
    const Entry after = new_index_.definition_of(symbol);
    if (!before || !after) {
      if (policy.follows_pointers) undescribed_.emplace(symbol);
      return;
    }
    comparison_.compare(policy, readable_name(symbol), {before.type()}, {after.type()}, after);
    has_described_export_ = true;
    review_.checked({"signature"});
  }

  // The parameters of a C++ function are part of its symbol.
  void report_removed(const std::string& symbol, const DynamicSymbol& old) {
    const std::string name = readable_name(symbol);
    reports::Finding finding{
        .rule = "signature",
        .severity = is_entry(symbol) && !is_plain_variable(symbol, old) ? Severity::error : Severity::warning,
        .message = name + " is no longer exported",
        .name = name,
        .before = name,
        .source = old_index_.definition_of(symbol).declared_at(),
        .cure = "keep it; if the host never looks it up, hide it or pass --opaque " + symbol,
        .cause = "exports-gone",
        .harm = reports::Harm::death};
    if (added_.empty()) {
      for (const auto& [added, each] : module_.file.facts().exports) {
        if (is_interface(added, each) && !old_.file.facts().exports.contains(added))
          added_.insert(readable_name(added));
      }
      added_.insert("");
    }
    const std::string stem = name.substr(0, name.find('(')) + "(";
    if (const auto other = added_.lower_bound(stem); other != added_.end() && other->starts_with(stem)) {
      if (request_.entries.empty() && !has_c_entry_ && !is_private(symbol)) finding.severity = Severity::error;
      finding.after = *other;
      finding.message = concat(name, " has become ", finding.after);
    }
    if (finding.severity != Severity::error) finding.cause = internal_exports_cause;
    finding.symptom = digest_of(finding.message).substr(0, 10);
    review_.add("export/" + name, finding);
  }

  const Inspected& old_;
  const Inspected& module_;
  const InspectionRequest& request_;
  Review& review_;
  TypeIndex new_index_;
  std::optional<TypeIndex> own_old_index_;
  const TypeIndex& old_index_;
  const Authorship& authors_;
  Authorship old_authors_;
  LayoutComparison comparison_;
  std::set<std::string> named_by_host_;
  bool knows_lookups_ = false;  // The host calls dlsym, and has the name of an exported function.
  bool has_c_entry_ = false;
  bool has_described_export_ = false;
  std::set<std::string> undescribed_;
  std::set<std::string> added_;
};

}  // namespace

void check_types(const Inspected& old, const Inspected& module, const InspectionRequest& request,
                 const Authorship& authors, Review& review) {
  for (const Inspected* each : {&old, &module}) {
    if (!each->debug.gap().empty()) review.unchecked("debug-info/" + each->file.name(), each->debug.gap());
  }
  if (!old.debug.has_entries() || !module.debug.has_entries()) return;
  TypeCheck(old, module, request, authors, review).compare();
}

}  // namespace swapgate::harness
