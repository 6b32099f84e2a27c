#include "tools/inspect/wasm/memory_map.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/object_model.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness::wasm {
namespace {

constexpr std::uint64_t heap_alignment = 16;

// C's allocators start at the heap base.
bool is_c_allocator(std::string_view function) {
  return is_among(function, "malloc dlmalloc emmalloc_malloc emscripten_builtin_malloc mi_malloc");
}

// Those of Rust, Zig and AssemblyScript ask for new pages.
bool is_page_allocator(std::string_view function) {
  return is_among(function, "__wbindgen_malloc __new") || function.ends_with("__rust_alloc") ||
         contains(function, "Dlmalloc") || contains(function, "WasmAllocator.alloc");
}

std::string_view defined_function(const Module& module, bool (*matches)(std::string_view)) {
  for (const auto& [id, item] : module.items) {
    if (item.kind == Kind::function && !item.is_imported && matches(item.name)) return item.name;
  }
  return {};
}

// In a file without names, it is the first global that is not imported.
std::uint64_t initial_stack_pointer(const Module& module) {
  if (const auto named = module.global_named("__stack_pointer")) return *named;
  for (const auto& [id, item] : module.items) {
    if (item.kind != Kind::global || item.is_imported) continue;
    return item.name.empty() && item.type.starts_with("mutable i") ? item.value.value_or(0) : 0;
  }
  return 0;
}

}  // namespace

MemoryMap::MemoryMap(const Module& module, const DebugInfo& debug)
    : data_end(module.global_named("__data_end").value_or(0)), stack_top(initial_stack_pointer(module)) {
  // A module need not write its zeros, so the last statics may show in the debug info alone.
  for (const DataWrite& write : module.writes) data_end = std::max(data_end, write.range.end);
  for (const DefinedSymbol& symbol : debug.symbols()) {
    if (symbol.kind == SymbolKind::variable) data_end = std::max(data_end, symbol.address + symbol.size);
  }
  const std::optional<std::uint64_t> stated_base = module.global_named("__heap_base");
  heap_base = stated_base.value_or(std::max(round_up(data_end, heap_alignment), stack_top));

  allocator = defined_function(module, is_c_allocator);
  const bool starts_at_base = !allocator.empty() || stated_base;
  if (allocator.empty()) allocator = defined_function(module, is_page_allocator);
  if (allocator.empty() && module.grows_memory) allocator = "the code that grows the memory";
  const Item* memory = module.item(Kind::memory, 0);
  heap_begin = starts_at_base || memory == nullptr ? heap_base : memory->limits.initial * page_bytes;
}

}  // namespace swapgate::harness::wasm
