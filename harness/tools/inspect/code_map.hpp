#pragma once

#include <unordered_map>

#include "tools/inspect/inspection.hpp"
#include "tools/inspect/instructions.hpp"

namespace swapgate::harness {

// Whether a compiler has written the function, to construct variables.
bool initializes_variables(std::string_view function);

// The functions that run at each load.
std::vector<std::uint64_t> constructors_of(const Inspected& module);

// From there to the end of its section. Empty if the file has no code at that address.
std::string_view code_at(const LibraryFile& file, std::uint64_t address);

// A place in the code, as a person would name it.
struct Site {
  std::string function;  // Empty if the library is stripped.
  reports::SourceLine source;
  const DefinedSymbol* symbol = nullptr;        // Of the function.
  std::optional<std::uint32_t> first_argument;  // On Windows, if the call is a direct one and that is a constant.

  auto operator<=>(const Site&) const = default;
};

// Who calls what in a library's code. A function is decoded only once a question leads to it.
class CodeMap {
 public:
  explicit CodeMap(const Inspected& module);

  // Where the module's own code calls a function, directly or through templates of the standard library. The function
  // is an import, or is linked in as atexit is.
  [[nodiscard]] std::vector<Site> own_calls_of(std::string_view symbol, int depth = 6) const;
  // The line of the first of those calls. Empty if there is none.
  [[nodiscard]] reports::SourceLine first_use_of(std::string_view symbol) const;
  // The functions that one calls, and the variables whose addresses it takes.
  [[nodiscard]] std::vector<const DefinedSymbol*> references_in(const DefinedSymbol& function) const;
  // The variables that a function of the compiler's refers to, also through others that initialize variables.
  [[nodiscard]] std::vector<const DefinedSymbol*> variables_initialized_by(const DefinedSymbol& function) const;
  // The variables that the constructors refer to, or any function that they call by name.
  [[nodiscard]] std::set<const DefinedSymbol*> variables_used_at_load() const;

 private:
  void add_stubs(const Section& section);
  void add_windows_stubs(std::set<std::uint64_t>& targets) const;
  // Whether its callers answer for what a function with these lines calls.
  [[nodiscard]] bool is_passed_through(const std::vector<reports::SourceLine>& lines) const;
  [[nodiscard]] std::string_view code_of(const DefinedSymbol& function) const;
  [[nodiscard]] std::optional<std::uint32_t> first_argument_at(const DefinedSymbol& function, std::uint64_t site) const;
  [[nodiscard]] const std::vector<CodeReference>& decoded(const DefinedSymbol& function) const;
  // What lies there, or behind that slot or stub. Null if it has no symbol in the module.
  [[nodiscard]] const DefinedSymbol* target_of(const CodeReference& reference) const;
  // The function's own address, its slots and their stubs.
  [[nodiscard]] std::set<std::uint64_t> ways_to(std::string_view symbol, std::optional<std::uint64_t> address) const;
  [[nodiscard]] std::vector<std::uint64_t> calls_of(std::string_view symbol,
                                                    std::optional<std::uint64_t> address) const;

  const Inspected& module_;
  bool is_windows_;
  std::unordered_map<std::uint64_t, std::uint64_t> slot_targets_;  // Of the module's own exports, by slot or stub.
  std::unordered_multimap<std::uint64_t, std::uint64_t> stubs_;    // By slot.
  std::vector<PossibleBranch> possible_branches_;                  // Sorted.
  mutable std::unordered_map<const DefinedSymbol*, std::vector<CodeReference>> decoded_;
};

}  // namespace swapgate::harness
