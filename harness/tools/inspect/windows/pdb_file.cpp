// Whether a debugger will find the module's own PDB, also for a copy of the module.
#include "system/text.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness::windows {

void check_pdb(const Inspection& inspection) {
  const std::optional<PdbReference>& pdb = inspection.module.file.facts().windows.pdb;
  if (!pdb) return;
  Review& review = inspection.review;
  review.checked({"pdb-path"});
  if (pdb->path.find_first_of("/\\") == 0 || pdb->path.find(':') == 1) {
    review.warn("pdb/path",
                {.rule = "pdb-path",
                 .message = concat("the module names its PDB by the absolute path ", pdb->path,
                                   ", so a debugger opens the build's own PDB for each copy, and may lock it"),
                 .cure = "link with /PDBALTPATH:%_PDB% and copy the PDB along, or rewrite the path in each copy"});
  }
  const DebugInfo& debug = inspection.module.debug;
  const bool compares_types = !inspection.request.against.empty() || !inspection.request.states.empty();
  if (debug.has_entries()) {
    review.checked({"pdb-mismatch"});
  } else if (!compares_types) {  // A comparison says the same, and gives no pass.
    review.warn("pdb/file", {.rule = "pdb-mismatch", .message = debug.gap()});
  }
}

}  // namespace swapgate::harness::windows
