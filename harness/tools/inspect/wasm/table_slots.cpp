// A function pointer is the number of a slot in the table, and the linker numbers the slots anew in each build.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/wasm/parts.hpp"

namespace swapgate::harness::wasm {
namespace {

// Without what differs between builds of one function: Rust's hash, and the number of an instance of a Zig generic.
std::string lasting_name(const Item& function) {
  constexpr std::size_t rust_hash_length = std::string_view("::h0123456789abcdef").size();
  std::string name = readable_name(function.name);
  if (name.size() > rust_hash_length && name.compare(name.size() - rust_hash_length, 3, "::h") == 0) {
    name.resize(name.size() - rust_hash_length);
  }
  return name.substr(0, name.find("__anon_"));
}

reports::SourceLine line_of(const Build& build, const Item& function) {
  const std::vector<reports::SourceLine> lines = build.debug.lines_at(function.code.begin);
  return lines.empty() ? reports::SourceLine{} : lines.back();
}

// Nothing if the slot still has its function. `after` is null if it has none.
std::optional<reports::Finding> change_in_slot(const Reload& reload, std::uint64_t slot, const Item& before,
                                               const Item* after, bool has_names) {
  const auto shown = [&](const Item& function) {
    return has_names ? lasting_name(function) : "a function " + function.type;
  };
  const bool has_same_type = after != nullptr && after->type == before.type;
  if (has_same_type && shown(*after) == shown(before)) return std::nullopt;
  reports::Finding finding{.rule = "table-slot",
                           .name = has_names ? shown(before) : concat("slot ", slot),
                           .before = shown(before),
                           .after = after != nullptr ? shown(*after) : "nothing",
                           .source = line_of(reload.old, before),
                           .cure = "set function pointers and vtables anew after each reload, or keep ids instead",
                           .cause = "table-slots",
                           .harm = has_same_type ? reports::Harm::wrong_result : reports::Harm::death};
  if (after != nullptr && finding.before == finding.after) finding.after += " with the type " + after->type;
  finding.library = reload.authors.library_of(finding.source.file);
  finding.message = concat("table slot ", slot, " had ", finding.before, " and now has ", finding.after,
                           ", so a kept pointer ", has_same_type ? "calls that" : "traps");
  if (!finding.library.empty()) finding.source = {};
  return finding;
}

}  // namespace

void check_table_slots(const Reload& reload) {
  const Module& old = reload.old.module;
  const Module& next = reload.next.module;
  const bool has_names = old.has_function_names && next.has_function_names;
  std::vector<std::pair<std::uint64_t, reports::Finding>> found;
  for (const auto& [slot, index] : old.table) {
    const auto successor = next.table.find(slot);
    const Item* after = successor == next.table.end() ? nullptr : next.item(Kind::function, successor->second);
    if (auto finding = change_in_slot(reload, slot, old.items.at({Kind::function, index}), after, has_names)) {
      found.emplace_back(slot, std::move(*finding));
    }
  }
  // The user's own come first, and so stand for the cause.
  std::ranges::stable_partition(found, [](const auto& each) { return !each.second.source.file.empty(); });
  for (auto& [slot, finding] : found) reload.review.warn(concat("slot/", slot), std::move(finding));
  if (has_names || old.table.empty()) {
    reload.review.checked({"table-slot"});
  } else {
    reload.review.note("slots", {.rule = "table-slot",
                                 .message = "a build has no function names, so only the types in the table are "
                                            "compared; build with -g, and do not strip it"});
  }
}

}  // namespace swapgate::harness::wasm
