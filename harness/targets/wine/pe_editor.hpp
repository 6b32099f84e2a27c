// Small changes to the bytes of a 64-bit DLL. Each leaves bytes that are no such whole DLL as they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace swapgate::harness {

// How a DLL names its PDB.
struct PdbReference {
  std::string guid;  // 16 bytes.
  std::string path;
};

bool is_pe(std::string_view bytes);
std::optional<PdbReference> pdb_reference_in(std::string_view dll);
// Returns false if it has no reference, or too little room for the path.
bool set_pdb_reference(std::string& dll, const PdbReference& reference);
void claim_to_be_for_arm(std::string& dll);
void hide_exports(std::string& dll);
// The offset of the last byte that the loader keeps in memory.
std::size_t last_kept_byte(std::string_view dll);

}  // namespace swapgate::harness
