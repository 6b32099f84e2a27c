#include "debug_info/name_table.hpp"

namespace swapgate::harness {

ScopedName& NameTable::name_in(const ScopedName* scope, std::string_view text) {
  const auto [name, is_new] = names_.try_emplace({scope, text});
  if (is_new) {
    const bool is_standard = scope != nullptr ? scope->is_standard : text == "std" || text.starts_with("__gnu_");
    name->second = {.scope = scope, .text = text, .is_standard = is_standard};
  }
  return name->second;
}

const ScopedName* NameTable::name_of(const Entry& entry) const {
  const auto found = entries_.find(entry.key());
  return found != entries_.end() ? found->second : nullptr;
}

Entry NameTable::definition_of(std::string_view symbol) const {
  const auto found = symbols_.find(symbol);
  return found != symbols_.end() ? found->second : Entry();
}

}  // namespace swapgate::harness
