// The build's own files on Windows: the next build must be able to write them, and a debugger must not need them.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {

void check_outputs(const Evidence& evidence, const Play& play, Findings& findings) {
  using enum Acted::Deed;
  for (const auto& [position, act] : play.all<Acted>()) {
    if (act.deed == found_output_locked) {
      findings.add({Rule::fresh_code, Cause::output_locked, position},
                   "{} cannot be linked: the subject keeps the build's own file open", evidence.label(act.generation));
    } else if (act.deed == found_symbols_locked) {
      findings.add({Rule::fresh_code, Cause::symbols_shared, position},
                   "{} cannot be linked: a debugger holds the build's own PDB, which the running DLL names",
                   evidence.label(act.generation));
    } else if (act.deed == opened_symbols || act.deed == found_no_symbols) {
      findings.require(act.deed == opened_symbols, {Rule::generation_immutable, Cause::symbols_shared, position},
                       "a debugger finds no PDB that matches the running {}", evidence.label(act.generation));
    }
  }
}

}  // namespace swapgate::harness
