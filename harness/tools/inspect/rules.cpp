#include "tools/inspect/rules.hpp"

#include <array>

namespace swapgate::harness {

std::span<const RuleText> inspection_rules() {
  static constexpr auto texts = std::to_array<RuleText>({
      {"truncated", "The file is whole"},
      {"not-a-library", "It is a shared library that dlopen takes"},
      {"wrong-architecture", "It is for this processor"},
      {"missing-library", "Every library that it needs is found"},
      {"missing-version", "Those have the symbol versions that it needs"},
      {"unresolved-import", "Every import is defined"},
      {"executable-stack", "Neither it nor a library that comes with it asks for an executable stack"},
      {"packed-relocations", "Its packed relocations come with the symbol version that glibc demands"},
      {"missing-entry", "Each --entry is exported"},
      {"sanitizer-mismatch", "It has no sanitizer that the host lacks"},
      {"incompatible", "The host core accepts it, if the host is built on that"},
      {"unique-symbol", "No unique symbol keeps it loaded"},
      {"nodelete", "It is not marked or pinned as never to be unloaded"},
      {"kept-by-library", "Neither the host nor a library that stays binds to it"},
      {"static-tls", "It takes no static TLS, and its libraries no more than is spare"},
      {"resident-library", "Its own libraries are unloaded with it"},
      {"library-hazard", "No library that is unloaded with it leaves a thread or a handler behind"},
      {"shadowed-by-host", "Its calls of its own functions do not go to the host or its libraries"},
      {"thread-local-destructor", "It registers no destructor for a thread's variable"},
      {"key-destructor", "It creates no pthread key or FLS slot"},
      {"thread", "It starts no thread"},
      {"exit-handler", "It registers no exit handler"},
      {"signal-handler", "It installs no signal handler"},
      {"process-hook", "It gives the C library, or another that stays, no pointer that it keeps"},
      {"lasting-registration", "It registers nothing that a library would refuse the second time"},
      {"private-runtime", "No copy of libstdc++ is unloaded with it"},
      {"split-runtime", "No owning object passes between two C runtimes of Windows"},
      {"tls-callback", "A DLL has no TLS callback of its own"},
      {"pdb-mismatch", "The PDB that a DLL names is there, and is of the same build"},
      {"pdb-path", "A DLL does not name its PDB by an absolute path"},
      {"fast-math", "Loading it does not change the host's arithmetic"},
      {"static-constructor", "It runs no code of its own when loaded"},
      {"static-state", "It has no writable statics, which a reload resets"},
      {"copied-static", "cr.h finds the statics that it copies, and a copy of their bytes leaves each whole"},
      {"duplicate-state", "The host has no second copy of one of its statics"},
      {"shared-type", "The types that it shares with the host are the same in both"},
      {"unseen-state", "No type has changed that a library's void* or a handle in the state may lead to"},
      {"overwritten-state", "A WebAssembly module writes nothing over the old one's heap, allocator or state"},
      {"moved-statics", "Its statics and its heap base are where they were"},
      {"table-slot", "Each slot of its table has the function that it had"},
      {"memory-limits", "The old memory and table are within its limits"},
      {"code-pointer", "The state holds no function pointer or vtable"},
      {"literal-pointer", "The state holds no pointer to constant text"},
      {"layout", "The new code reads the old state's bytes as they were meant"},
      {"signature", "The old exports are still there, with the same types"},
  });
  return texts;
}

}  // namespace swapgate::harness
