#include "tools/inspect/first_values.hpp"

#include "tools/inspect/carried_sections.hpp"
#include "tools/inspect/code_map.hpp"

namespace swapgate::harness {

std::string_view FirstValues::bytes_of(const DefinedSymbol& variable) const {
  for (const Section& section : build_.file.facts().sections) {
    const std::uint64_t offset = variable.address - section.range.begin;
    if (section.range.contains(variable.address) && offset < section.file_size)
      return build_.file.bytes_of(section).substr(offset, variable.size);
  }
  return {};
}

bool FirstValues::are_zeros(const DefinedSymbol& variable, std::uint64_t from) {
  if (bytes_of(variable).find_first_not_of('\0', from) != std::string_view::npos) return false;
  if (!std::exchange(has_searched_, true)) find_what_is_set();
  const auto slot = relocated_.lower_bound(variable.address + from);
  return !constructed_.contains(&variable) && (slot == relocated_.end() || *slot >= variable.address + variable.size);
}

void FirstValues::find_what_is_set() {
  for (const SymbolTable* table : {&build_.file.facts().imports, &build_.file.facts().exports}) {
    for (const auto& [name, symbol] : *table) relocated_.insert(symbol.slots.begin(), symbol.slots.end());
  }
  const Guards guards = guards_in(build_.debug);
  for (const DefinedSymbol* each : CodeMap(build_).variables_used_at_load()) {
    // A function's static is constructed again, once its guard is cleared.
    if (!is_guard(each->name) && guard_of_local(*each, guards) == std::nullopt) constructed_.insert(each);
  }
}

}  // namespace swapgate::harness
