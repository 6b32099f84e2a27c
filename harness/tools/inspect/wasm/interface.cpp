// The imports and exports of a WebAssembly module, with the types and limits that an engine checks.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"
#include "tools/inspect/wasm/parts.hpp"

namespace swapgate::harness::wasm {
namespace {

using reports::Severity;

std::string amount_of(const Item& item, std::uint64_t count) {
  return concat(count, item.kind == Kind::memory ? " page" : " slot", count == 1 ? "" : "s");
}

std::string with_limits(const Item& item) {
  const Limits& limits = item.limits;
  std::string size = amount_of(item, limits.maximum.value_or(limits.initial));
  if (!limits.maximum) size += " or more";
  if (limits.maximum > limits.initial) size.insert(0, concat(limits.initial, " to "));
  return concat(item.is_imported ? "an imported " : "its own ", item.type, " (", size, ")");
}

// Without its module, as other modules export it.
std::string_view field_of(std::string_view import) { return import.substr(import.rfind('.') + 1); }

// A side module asks its loader for its place, and for the addresses of its own exports.
bool is_the_loaders(const Module& module, std::string_view import) {
  const std::string_view field = field_of(import);
  return module.is_side_module &&
         (is_among(field, "memory __memory_base __table_base __stack_pointer __indirect_function_table") ||
          module.exports.contains(field));
}

// A C function's name is its export's, unless an attribute says otherwise.
bool is_left_out(const InspectionRequest& request, std::string_view name) {
  return std::ranges::any_of(request.opaque, [&](const std::string& each) { return is_meant_by(name, each); });
}

reports::Finding change_of_type(const std::string& name, const std::string& what, const Item& before,
                                const Item& after) {
  reports::Finding finding{.rule = "signature",
                           .message = concat(what, " changed from ", before.type, " to ", after.type),
                           .name = name,
                           .before = before.type,
                           .after = after.type,
                           .cure = "keep its type, and add a second one for the new type",
                           .cause = "changed-wasm-types",
                           .harm = reports::Harm::wrong_result};
  finding.symptom = digest_of(finding.message).substr(0, 10);
  return finding;
}

// The memory or table that the host made for the old module must also do for the new one.
void compare_limits_of(Kind kind, const Reload& reload) {
  const Item* before = reload.old.module.item(kind, 0);
  const Item* after = reload.next.module.item(kind, 0);
  if (before == nullptr || after == nullptr) return;
  const bool is_reused = after->is_imported && reload.use == MemoryUse::same;
  if (!is_reused && (kind != Kind::memory || reload.use != MemoryUse::copied)) return;
  const std::string name = kind == Kind::memory ? "memory" : "table";
  const auto report = [&](Severity severity, std::string_view why, std::string_view cure) {
    reports::Finding finding{
        .rule = "memory-limits",
        .severity = severity,
        .message = concat("the module has ", with_limits(*after), " and had ", with_limits(*before), ", ", why),
        .name = name,
        .before = with_limits(*before),
        .after = with_limits(*after),
        .cure = std::string(cure),
        .cause = name + "-limits"};
    finding.symptom = digest_of(finding.message).substr(0, 10);
    reload.review.add("limits/" + name, finding);
  };
  const std::uint64_t old_maximum = before->limits.maximum.value_or(UINT64_MAX);
  if (is_reused && (before->type != after->type || after->limits.initial > old_maximum)) {
    report(reload.severity, "so it cannot be instantiated with the old one",
           "link both with the same --max-memory, --shared-memory and --growable-table");
  } else if (after->limits.maximum.value_or(UINT64_MAX) < old_maximum) {
    report(Severity::warning, "so the old one may be too large for it", "keep its maximum");
  } else if (is_reused && after->limits.initial > before->limits.initial) {
    report(Severity::warning, "so instantiating it fails unless the old one has grown that far",
           "grow it before you instantiate the new module");
  }
}

}  // namespace

void describe_interface(const Module& module, Review& review) {
  std::string text;
  for (const Kind kind : {Kind::memory, Kind::table}) {
    if (const Item* item = module.item(kind, 0)) text += with_limits(*item) + ", ";
  }
  std::set<std::string> imports;
  for (const auto& [name, id] : module.imports) {
    if (id.first != Kind::memory && id.first != Kind::table && !is_the_loaders(module, name)) imports.insert(name);
  }
  text += concat(module.exports.size(), " export(s) and ", imports.size(), " other import(s)");
  if (!imports.empty()) text += ", which the host must supply: " + some_of(imports);
  review.note("interface", {.rule = "unresolved-import", .message = "the module has " + text, .cause = "interface"});
  if (module.undecoded.empty()) return;
  review.note("code",
              {.rule = "truncated",
               .message = concat("its code is damaged or too new to decode, and so is not looked at after this: ",
                                 module.undecoded)});
}

// What the main module lacks may still come from JavaScript.
void check_imports_against_host(const Module& module, const Module& host, Review& review) {
  review.checked({"unresolved-import"});
  std::set<std::string> missing;
  for (const auto& [name, id] : module.imports) {
    if (is_the_loaders(module, name) || host.imports.contains(name)) continue;
    const auto exported = host.exports.find(field_of(name));
    if (exported == host.exports.end()) {
      if (id.first != Kind::memory && id.first != Kind::table) missing.insert(name);
      continue;
    }
    const std::string& wanted = module.items.at(id).type;
    const std::string& given = host.items.at(exported->second).type;
    if (wanted == given || name.starts_with("GOT.")) continue;  // That is an address, of whatever it may be.
    review.error("import/" + name, {.rule = "unresolved-import",
                                    .message = concat(name, " is imported as ", wanted, ", and the host has ", given),
                                    .name = name,
                                    .cure = "build both from the same headers",
                                    .cause = "mistyped-imports"});
  }
  for (const std::string& name : missing) {
    review.warn("import/" + name, {.rule = "unresolved-import",
                                   .message = concat("the host neither exports nor imports ", name),
                                   .name = name,
                                   .cure = "export it from the host, or supply it from JavaScript",
                                   .cause = "missing-imports"});
  }
}

void compare_imports(const Reload& reload) {
  const Module& old = reload.old.module;
  const Module& next = reload.next.module;
  for (const auto& [name, id] : next.imports) {
    if (is_the_loaders(next, name) || is_left_out(reload.request, name)) continue;
    const Item& after = next.items.at(id);
    const auto known = old.imports.find(name);
    if (known == old.imports.end()) {
      if (!reload.request.host.empty()) continue;
      reload.review.warn("import/" + name,
                         {.rule = "unresolved-import",
                          .message = concat("the import ", name, " is new, so a running host may not supply it"),
                          .name = name,
                          .after = after.type,
                          .cure = "give it to the host first, or restart that",
                          .cause = "new-imports"});
    } else if (const Item& before = old.items.at(known->second);
               before.type != after.type && id.first != Kind::memory) {
      reload.review.error("import/" + name, change_of_type(name, "the import " + name, before, after));
    }
  }
}

void compare_exports(const Reload& reload) {
  const Module& old = reload.old.module;
  const Module& next = reload.next.module;
  std::set<std::string> reported;
  reload.review.revise([&](const reports::Finding& finding) {
    if (finding.rule != "signature" || finding.severity != Severity::error) return;
    reported.insert(finding.name.substr(0, finding.name.find('(')));
  });
  for (const auto& [symbol, id] : old.exports) {
    const std::string name = readable_name(symbol);
    if (reported.contains(name.substr(0, name.find('('))) || is_left_out(reload.request, symbol)) continue;
    const Item& before = old.items.at(id);
    const auto successor = next.exports.find(symbol);
    if (successor == next.exports.end()) {
      if (reload.review.has_result(lower_case("export/" + name))) continue;
      reports::Finding finding = change_of_type(name, name, before, {.type = "nothing"});
      finding.message = name + " is no longer exported";
      finding.cure = concat("keep it; if the host never looks it up, pass --opaque ", symbol);
      finding.cause = "exports-gone";
      reload.review.error("export/" + name, finding);
    } else if (const Item& after = next.items.at(successor->second); before.type != after.type) {
      reload.review.error("export/" + name, change_of_type(name, name, before, after));
    }
  }
}

void compare_limits(const Reload& reload) {
  reload.review.checked({"memory-limits"});
  compare_limits_of(Kind::memory, reload);
  compare_limits_of(Kind::table, reload);
}

}  // namespace swapgate::harness::wasm
