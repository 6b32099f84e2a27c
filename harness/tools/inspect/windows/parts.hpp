// The parts of an inspection that only a Windows DLL has.
#pragma once

#include "tools/inspect/hazards.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness::windows {

void check_imports(const Inspection& inspection);
void check_pdb(const Inspection& inspection);
void check_c_runtimes(const Inspection& inspection);
void check_loader_callbacks(const Inspection& inspection);

std::span<const Hazard> hazards();
// The functions that the C runtime calls before DllMain, as far as the symbols tell.
std::vector<std::uint64_t> constructors_of(const Inspected& module);

}  // namespace swapgate::harness::windows
