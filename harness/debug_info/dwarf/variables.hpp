#pragma once

#include <map>

#include "debug_info/dwarf/die.hpp"

namespace swapgate::harness::dwarf {

// The variables that have a fixed place, by that place.
struct Variables {
  std::map<std::uint64_t, Die> by_address;
  std::map<std::uint64_t, Die> by_thread_offset;
};

void add_variables(const Die& unit, Variables& variables);
// By the address of their first instruction.
void add_functions(const Die& unit, std::map<std::uint64_t, Die>& functions);

}  // namespace swapgate::harness::dwarf
