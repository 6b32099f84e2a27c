#include "debug_info/wasm/module.hpp"

namespace swapgate::harness::wasm {

const Item* Module::item(Kind kind, std::uint32_t index) const {
  const auto found = items.find({kind, index});
  return found != items.end() ? &found->second : nullptr;
}

std::optional<std::uint64_t> Module::global_named(std::string_view name) const {
  for (auto each = items.lower_bound({Kind::global, 0}); each != items.lower_bound({Kind::tag, 0}); ++each) {
    if (each->second.name == name) return each->second.value;
  }
  return std::nullopt;
}

}  // namespace swapgate::harness::wasm
