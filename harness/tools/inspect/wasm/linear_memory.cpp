// What becomes of the old bytes of linear memory when the new module runs on them.
#include <fmt/format.h>

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"
#include "tools/inspect/wasm/memory_map.hpp"
#include "tools/inspect/wasm/parts.hpp"

namespace swapgate::harness::wasm {
namespace {

using reports::Severity;

constexpr std::string_view own_memory_cure =
    "give each generation a memory of its own and copy the state by field; if the host does, pass --memory fresh";

std::string address_text(std::uint64_t address) { return fmt::format("{:#x}", address); }

// A variable that the module may write to.
struct Static {
  const DefinedSymbol* symbol = nullptr;
  Entry declaration;
};

// By name and file, since two files may each have a static of one name. Namesakes keep their order.
using Statics = std::map<std::tuple<std::string, std::string, int>, Static>;

Statics statics_of(const Build& build) {
  Statics statics;
  std::map<std::pair<std::string, std::string>, int> namesakes;
  for (const DefinedSymbol& symbol : build.debug.symbols()) {
    if (symbol.kind != SymbolKind::variable || symbol.size == 0) continue;
    const Entry declaration = build.debug.declaration_of(symbol);
    const bool is_read_only = std::ranges::any_of(build.module.writes, [&](const DataWrite& write) {
      return write.name.starts_with(".rodata") && write.range.contains(symbol.address);
    });
    if (is_read_only || declaration.is_constant()) continue;
    const std::string name = variable_name(symbol);
    const std::string file = Path(declaration.declared_at().file).filename();
    statics[{name, file, namesakes[{name, file}]++}] = {.symbol = &symbol, .declaration = declaration};
  }
  return statics;
}

// Whether an object of this type is, or has among its members, one of the types of --state.
bool holds_state(const TypeView& type, const std::vector<std::string>& states, std::set<const void*>& seen) {
  constexpr std::size_t records_limit = 1000;
  const TypeView element = element_of(type);
  if (element.shape() != Shape::record || seen.size() > records_limit || !seen.insert(element.entry.key()).second) {
    return false;
  }
  for (const std::string& state : states) {
    for (const std::string_view name : {element.own_name(), element.alias.name()}) {
      if (!name.empty() && (is_meant_by(name, state) || is_meant_by(state, name))) return true;
    }
  }
  return std::ranges::any_of(element.slots(), [&](const Slot& slot) { return holds_state(slot.type, states, seen); });
}

// Compares the memory maps of two builds.
class LinearMemoryCheck {
 public:
  explicit LinearMemoryCheck(const Reload& reload)
      : reload_(reload),
        next_(reload.next.module),
        old_map_(reload.old.module, reload.old.debug),
        new_map_(next_, reload.next.debug),
        keeps_old_bytes_(reload.use == MemoryUse::copied || next_.initialised_flag) {}

  void check() {
    reload_.review.checked({"overwritten-state"});
    if (reload_.old.debug.has_entries() && reload_.next.debug.has_entries()) reload_.review.checked({"moved-statics"});
    check_heap();
    if (!keeps_old_bytes_) check_allocator();
    if (keeps_old_bytes_) check_constants();
    if (reload_.use == MemoryUse::same) check_initialised_flag();
    check_statics();
  }

 private:
  // A guess says so.
  [[nodiscard]] std::string condition() const {
    return reload_.severity == Severity::error ? "" : ", if the host copies the old memory";
  }

  void add(const std::string& id, Severity severity, reports::Finding finding) const {
    finding.severity = severity;
    finding.harm = reports::Harm::wrong_result;
    if (finding.before != finding.after) {
      finding.symptom = digest_of(concat(finding.message, finding.before, finding.after)).substr(0, 10);
    }
    if (finding.cure.empty()) finding.cure = own_memory_cure;
    reload_.review.add(id, std::move(finding));
  }

  // The names of what the new module has from this address on.
  [[nodiscard]] std::set<std::string> parts_beyond(std::uint64_t address) const {
    std::set<std::string> parts;
    for (const DataWrite& write : next_.writes) {
      if (write.range.end > address) parts.emplace(write.name.empty() ? "data" : write.name);
    }
    if (parts.empty() && new_map_.data_end > address) parts.emplace("statics");
    if (new_map_.stack_top > address) parts.emplace("stack");
    return parts;
  }

  void check_heap() const {
    if (new_map_.heap_base == old_map_.heap_base) return;
    reports::Finding finding{.name = "heap",
                             .before = address_text(old_map_.heap_base),
                             .after = address_text(new_map_.heap_base),
                             .cause = "heap-base"};
    finding.message = concat("the heap base moved from ", finding.before, " to ", finding.after);
    const std::set<std::string> parts = parts_beyond(old_map_.heap_begin);
    if (new_map_.heap_base < old_map_.heap_base || parts.empty()) {
      finding.rule = "moved-statics";
      finding.message += ", so what the host has placed by it is no longer there" + condition();
      finding.cure = "keep the addresses of such objects in the host, and do not work them out again";
      return add("memory/heap", Severity::warning, finding);
    }
    finding.rule = "overwritten-state";
    finding.message += concat(", so the first ", new_map_.heap_base - old_map_.heap_begin,
                              " bytes of the old heap are lost to the new module's ", some_of(parts), condition());
    // With no sign of a heap, the host may keep the state anywhere.
    add("memory/heap", has_heap() ? reload_.severity : Severity::warning, finding);
  }

  // An allocator's lists start as zeros, which an optimiser may have left out of the file.
  void check_allocator() const {
    const bool writes_zeros = std::ranges::any_of(next_.writes, [](const DataWrite& write) {
      constexpr std::size_t least_zeros = 32;
      const std::size_t data_bytes = write.bytes.find_last_not_of('\0') + 1;
      return write.name == ".bss" || write.bytes.size() - data_bytes >= least_zeros;
    });
    if (old_map_.allocator.empty() || new_map_.allocator.empty() || !writes_zeros) return;
    add("memory/allocator", reload_.severity,
        {.rule = "overwritten-state",
         .message = concat("instantiating the module over the old memory resets the statics of its allocator (",
                           new_map_.allocator, "), which then hands out blocks that the state still uses"),
         .name = "allocator",
         .cause = "allocator-reset"});
  }

  void check_constants() const {
    const auto constants_of = [](const Module& module) {
      std::string constants;
      for (const DataWrite& write : module.writes) {
        if (write.name.starts_with(".rodata")) constants += concat(write.range.begin, " ", write.bytes);
      }
      return digest_of(constants);
    };
    const std::string before = constants_of(reload_.old.module);
    const std::string after = constants_of(next_);
    if (before == after) return;
    // A host that copies may well leave them out, but a module for threads writes all of its data or none.
    add("memory/constants", reload_.use == MemoryUse::same ? reload_.severity : Severity::warning,
        {.rule = "moved-statics",
         .message = "the constants and literals differ, and the new code would read the old ones" + condition(),
         .name = "constants",
         .before = before,
         .after = after,
         .cause = "stale-constants"});
  }

  void check_initialised_flag() const {
    const std::optional<std::uint64_t> before = reload_.old.module.initialised_flag;
    if (!next_.initialised_flag || before == next_.initialised_flag) return;
    add("memory/flag", reload_.severity,
        {.rule = "overwritten-state",
         .message = concat("the word that says whether the shared memory is initialised is now at ",
                           address_text(*next_.initialised_flag),
                           ", so whatever lies there decides whether the start resets all statics, or never ends"),
         .name = "initialised flag",
         .before = before ? address_text(*before) : "",
         .after = address_text(*next_.initialised_flag),
         .cause = "initialised-flag"});
  }

  [[nodiscard]] bool is_written(const DefinedSymbol& symbol) const {
    return !keeps_old_bytes_ && std::ranges::any_of(next_.writes, [&](const DataWrite& write) {
      return write.range.begin < symbol.address + symbol.size && symbol.address < write.range.end;
    });
  }

  [[nodiscard]] bool is_home_of_state(const Static& variable) const {
    std::set<const void*> seen;
    return holds_state(variable.declaration.type(), reload_.request.states, seen);
  }

  // Nothing if it keeps its place, and either its bytes or no state.
  [[nodiscard]] std::optional<reports::Finding> finding_for(const std::string& name, const Static& now,
                                                            const Static* before, bool had_state) const {
    const std::string address = address_text(now.symbol->address);
    const bool has_moved = before != nullptr && before->symbol->address != now.symbol->address;
    const std::string move =
        has_moved ? concat(name, " moved from ", address_text(before->symbol->address), " to ", address) : "";
    if (!is_written(*now.symbol)) {
      if (before != nullptr && !has_moved && before->symbol->size >= now.symbol->size) return std::nullopt;
      const std::string change =
          has_moved ? move : concat(name, before != nullptr ? " grew" : " is new", " at ", address);
      return reports::Finding{.rule = "moved-statics",
                              .severity = reload_.severity,
                              .message = concat(change, ", and so starts with bytes that are not its own", condition()),
                              .after = address,
                              .cause = "misread-statics"};
    }
    if (had_state && is_home_of_state(now)) {
      return reports::Finding{
          .rule = "overwritten-state",
          .severity = reload_.severity,
          .message = concat(name, " holds the state, and instantiating the module over the old memory resets it"),
          .cause = "state-in-statics"};
    }
    if (!has_moved) return std::nullopt;
    return reports::Finding{.rule = "moved-statics",
                            .severity = Severity::warning,
                            .message = move + ", so a kept pointer to it leads elsewhere",
                            .after = address,
                            .cure = "keep no pointer to a static in the state",
                            .cause = "moved-statics"};
  }

  [[nodiscard]] bool has_heap() const {
    return !old_map_.allocator.empty() || reload_.old.module.exports.contains("__heap_base");
  }

  // With no heap and no static of its type, the state may well lie in an arena of plain bytes.
  void doubt_if_an_arena(const std::string& name, const Static& variable) const {
    constexpr std::uint64_t least_arena_bytes = 4096;
    const auto is_excluded = [&](const std::string& opaque) { return is_meant_by(name, opaque); };
    if (reload_.request.states.empty() || has_heap() || variable.symbol->size < least_arena_bytes ||
        !is_written(*variable.symbol) || !reload_.authors.library_of(variable.declaration).empty() ||
        std::ranges::any_of(reload_.request.opaque, is_excluded)) {
      return;
    }
    reload_.review.unchecked(
        "static/" + name,
        concat("the module has no heap, so the state may lie in ", name,
               ", which instantiating it over the old memory resets. If it does not, pass --opaque ", name));
  }

  void check_statics() const {
    const Statics olds = statics_of(reload_.old);
    if (!reload_.old.debug.has_entries()) return;
    // Under whatever name, since the edit may have renamed it or moved it to another file.
    const bool had_state = std::ranges::any_of(olds, [&](const auto& each) { return is_home_of_state(each.second); });
    std::vector<reports::Finding> found;
    for (const auto& [key, now] : statics_of(reload_.next)) {
      const auto before = olds.find(key);
      const std::string& name = std::get<0>(key);
      if (!had_state) doubt_if_an_arena(name, now);
      std::optional<reports::Finding> finding =
          finding_for(name, now, before == olds.end() ? nullptr : &before->second, had_state);
      if (!finding) continue;
      finding->name = name;
      finding->library = reload_.authors.library_of(now.declaration);
      if (finding->library == standard_library && finding->cause == "moved-statics") continue;  // Nobody points there.
      if (finding->library.empty()) finding->source = now.declaration.declared_at();
      found.push_back(std::move(*finding));
    }
    // The user's own come first, and so stand for their cause.
    std::ranges::stable_partition(found, [](const reports::Finding& each) { return each.library.empty(); });
    for (const reports::Finding& each : found) add("static/" + each.name, each.severity, each);
  }

  const Reload& reload_;
  const Module& next_;
  MemoryMap old_map_;
  MemoryMap new_map_;
  bool keeps_old_bytes_;  // The new module's data is not written, or is written over again.
};

}  // namespace

void check_linear_memory(const Reload& reload) { LinearMemoryCheck(reload).check(); }

}  // namespace swapgate::harness::wasm
