// What an inspection asks of a WebAssembly module alone.
#pragma once

#include "tools/inspect/parts.hpp"

namespace swapgate::harness::wasm {

// Whether its statics surely keep their old bytes in a reload.
bool keeps_statics(const Inspection& inspection);

void check_interface(const Inspection& inspection);
void check_reload(const Inspection& inspection, const Inspected& old);

}  // namespace swapgate::harness::wasm
