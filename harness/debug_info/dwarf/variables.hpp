#pragma once

#include <map>

#include "debug_info/dwarf/die.hpp"

namespace swapgate::harness::dwarf {

// The variables that have a fixed place, by that place.
struct Variables {
  // One member of a static that an optimiser has taken apart, or all of one that it has shrunk to a flag.
  struct Piece {
    Die variable;
    std::uint64_t offset = 0;  // In the variable.
    std::uint64_t size = 0;
  };

  std::map<std::uint64_t, Die> by_address;
  std::map<std::uint64_t, Die> by_thread_offset;
  std::map<std::uint64_t, Piece> pieces;  // By address.
};

void add_variables(const Die& unit, Variables& variables);
// By the address of their first instruction.
void add_functions(const Die& unit, std::map<std::uint64_t, Die>& functions);

}  // namespace swapgate::harness::dwarf
