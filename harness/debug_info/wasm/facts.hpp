// A WebAssembly module in the terms that all formats share.
#pragma once

#include "debug_info/wasm/module.hpp"

namespace swapgate::harness::wasm {

inline constexpr std::string_view architecture = "WebAssembly";

// A function's address is its offset in the code section, and a variable's is that in linear memory.
ImageFacts facts_of(const Module& module, std::string_view bytes);

}  // namespace swapgate::harness::wasm
