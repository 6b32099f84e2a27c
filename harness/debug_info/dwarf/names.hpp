#pragma once

#include "debug_info/dwarf/die.hpp"
#include "debug_info/name_table.hpp"

namespace swapgate::harness::dwarf {

// Enters a unit's namespaces, types and wanted symbols. It does not look inside functions.
void add_names(const Die& unit, NameTable& names);

}  // namespace swapgate::harness::dwarf
