// The part of the converter that uses LLVM's readers.
#pragma once

#include <llvm/DebugInfo/PDB/Native/PDBFile.h>

#include "debug_info/pdb/converter/program.hpp"

namespace swapgate::harness::pdb {

inline void require(llvm::Error error) {
  if (error) give_up(llvm::toString(std::move(error)));
}

template <class T>
T require(llvm::Expected<T> result) {
  require(result.takeError());
  return std::forward<T>(*result);
}

// Of either ABI, as in "game::tick(struct World *)". The symbol itself if it is not mangled.
std::string demangled(const std::string& symbol);

void read_types(llvm::pdb::PDBFile& file, Program& program);
// After the types.
void read_symbols(llvm::pdb::PDBFile& file, Program& program);

}  // namespace swapgate::harness::pdb
