// The parts of an inspection that only a WebAssembly module has.
#pragma once

#include "debug_info/wasm/module.hpp"
#include "tools/inspect/authorship.hpp"

namespace swapgate::harness::wasm {

// One build of the module.
struct Build {
  const Module& module;
  const DebugInfo& debug;
};

// What a host does with the old memory at a reload.
enum class MemoryUse : std::uint8_t {
  same,    // The new module is instantiated over it.
  copied,  // Its bytes are copied over those of the new instance.
  fresh,   // Only the state is taken from it.
};

// What the parts share.
struct Reload {
  const Build& old;
  const Build& next;
  MemoryUse use = MemoryUse::fresh;
  // How bad it is if old bytes are lost or misread: only a warning where `use` is a guess.
  reports::Severity severity = reports::Severity::error;
  const InspectionRequest& request;
  const Authorship& authors;
  Review& review;
};

// interface.cpp
void describe_interface(const Module& module, Review& review);
void check_imports_against_host(const Module& module, const Module& host, Review& review);
void compare_imports(const Reload& reload);
// After the comparison of the debug info, which says more of an export that it has found to differ.
void compare_exports(const Reload& reload);
void compare_limits(const Reload& reload);
// linear_memory.cpp
void check_linear_memory(const Reload& reload);
// table_slots.cpp
void check_table_slots(const Reload& reload);

}  // namespace swapgate::harness::wasm
