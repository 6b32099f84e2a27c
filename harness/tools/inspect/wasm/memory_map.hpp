// Where a WebAssembly module has its data, its stack and its heap in linear memory.
#pragma once

#include "debug_info/debug_info.hpp"
#include "debug_info/wasm/module.hpp"

namespace swapgate::harness::wasm {

// The format knows none of this. It follows from what wasm-ld, and the linkers that imitate it, lay out.
struct MemoryMap {
  MemoryMap(const Module& module, const DebugInfo& debug);

  std::uint64_t data_end = 0;
  std::uint64_t stack_top = 0;   // 0 if it has no stack in memory.
  std::uint64_t heap_base = 0;   // The first byte after data and stack.
  std::string_view allocator;    // The name of one of its functions. Empty if the module seems to have none.
  std::uint64_t heap_begin = 0;  // From here on, the allocator or the host is known to keep objects.
};

}  // namespace swapgate::harness::wasm
