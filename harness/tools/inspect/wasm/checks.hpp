// What an inspection asks of a WebAssembly module alone.
#pragma once

#include "tools/inspect/parts.hpp"

namespace swapgate::harness::wasm {

void check_interface(const Inspection& inspection);
void check_reload(const Inspection& inspection, const Inspected& old);

}  // namespace swapgate::harness::wasm
