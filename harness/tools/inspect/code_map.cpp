#include "tools/inspect/code_map.hpp"

#include <algorithm>

#include "debug_info/coff/loaded_image.hpp"
#include "system/text.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t sites_limit = 200;

}  // namespace

bool initializes_variables(std::string_view function) {
  return function.starts_with("_GLOBAL__") || contains(function, "__static_initialization_and_destruction") ||
         function.starts_with("__cxx_global_") || contains(function, "`dynamic initializer for ");
}

std::vector<std::uint64_t> constructors_of(const Inspected& module) {
  return module.debug.format() == ImageFormat::pe ? windows::constructors_of(module) : module.file.facts().constructors;
}

std::string_view code_at(const LibraryFile& file, std::uint64_t address) {
  for (const Section& section : file.facts().sections) {
    const std::uint64_t offset = address - section.range.begin;
    if (section.kind == SectionKind::code && offset < section.file_size) return file.bytes_of(section).substr(offset);
  }
  return {};
}

CodeMap::CodeMap(const Inspected& module) : module_(module), is_windows_(module.debug.format() == ImageFormat::pe) {
  for (const auto& [name, symbol] : module.file.facts().exports) {
    for (const std::uint64_t slot : symbol.slots) slot_targets_[slot] = symbol.address;
  }
  if (module.debug.is_stripped()) return;
  for (const Section& section : module.file.facts().sections) {
    if (section.kind == SectionKind::import_stubs) {
      add_stubs(section);
    } else if (section.kind == SectionKind::code) {
      add_possible_branches(module.file.bytes_of(section), section.range.begin, possible_branches_);
      if (is_windows_) add_possible_loads(module.file.bytes_of(section), section.range.begin, possible_branches_);
    }
  }
  std::ranges::sort(possible_branches_);
}

void CodeMap::add_stubs(const Section& section) {
  for (const CodeReference& jump : decode_references(module_.file.bytes_of(section), section.range.begin)) {
    if (jump.kind != CodeReference::Kind::branch_through_slot) continue;
    // A stub starts with its jump, or else has 16 bytes.
    const std::uint64_t stub = jump.site % 8 == 0 ? jump.site : jump.site - (jump.site % 16);
    stubs_.emplace(jump.target, stub);
    if (const auto own = slot_targets_.find(jump.target); own != slot_targets_.end())
      slot_targets_.emplace(stub, own->second);
  }
}

// They lie among the code, and have no lines: one jumps through an import's slot, and an incremental linker puts
// another before that.
void CodeMap::add_windows_stubs(std::set<std::uint64_t>& targets) const {
  std::vector<std::uint64_t> ways(targets.begin(), targets.end());
  for (std::size_t next = 0; next < ways.size() && next < sites_limit; ++next) {
    for (const auto& possible : std::ranges::equal_range(possible_branches_, ways[next], {}, &PossibleBranch::target)) {
      const std::string_view opcode = coff::bytes_at(module_.file.bytes(), module_.file.facts(), possible.site);
      if (!opcode.starts_with('\xe9') && !opcode.starts_with('\x25')) continue;
      const std::uint64_t jump = opcode.starts_with('\xe9') ? possible.site : possible.site - 1;
      if (module_.debug.lines_at(jump).empty() && targets.insert(jump).second) ways.push_back(jump);
    }
  }
}

// A DLL has much of its runtime linked in, whose own calls are no concern of the user's.
bool CodeMap::is_passed_through(const std::vector<reports::SourceLine>& lines) const {
  if (!is_windows_) return true;
  return !lines.empty() && (contains(lines.back().file, "/include/") || lines.back().file.ends_with(".rs"));
}

std::string_view CodeMap::code_of(const DefinedSymbol& function) const {
  return code_at(module_.file, function.address).substr(0, function.size);
}

std::optional<std::uint32_t> CodeMap::first_argument_at(const DefinedSymbol& function, std::uint64_t site) const {
  return is_windows_ ? first_argument_of_call(code_of(function), site - function.address) : std::nullopt;
}

const std::vector<CodeReference>& CodeMap::decoded(const DefinedSymbol& function) const {
  const auto [known, is_new] = decoded_.try_emplace(&function);
  if (is_new) known->second = decode_references(code_of(function), function.address);
  return known->second;
}

std::set<std::uint64_t> CodeMap::ways_to(std::string_view symbol, std::optional<std::uint64_t> address) const {
  std::set<std::uint64_t> targets;
  if (address) targets.insert(*address);
  for (const SymbolTable* table : {&module_.file.facts().imports, &module_.file.facts().exports}) {
    const auto [first, last] = table->equal_range(symbol);
    for (auto each = first; each != last; ++each) {
      for (const std::uint64_t slot : each->second.slots) {
        targets.insert(slot);
        if (const auto stub = stubs_.find(slot); stub != stubs_.end()) targets.insert(stub->second);
      }
    }
  }
  if (is_windows_) add_windows_stubs(targets);
  return targets;
}

std::vector<std::uint64_t> CodeMap::calls_of(std::string_view symbol, std::optional<std::uint64_t> address) const {
  std::vector<std::uint64_t> sites;
  for (const std::uint64_t target : ways_to(symbol, address)) {
    const DefinedSymbol* last_caller = nullptr;
    for (const auto& possible : std::ranges::equal_range(possible_branches_, target, {}, &PossibleBranch::target)) {
      if (sites.size() >= sites_limit) return sites;
      const DefinedSymbol* caller = module_.debug.symbol_at(possible.site);
      if (caller == nullptr || caller == last_caller) continue;
      last_caller = caller;
      for (const CodeReference& reference : decoded(*caller)) {
        // For Windows, a compiler often loads an import's address, and then calls the register.
        const bool is_call = reference.kind != CodeReference::Kind::data || is_windows_;
        if (reference.target == target && is_call) sites.push_back(reference.site);
      }
    }
  }
  return sites;
}

std::vector<Site> CodeMap::own_calls_of(std::string_view symbol, int depth) const {
  const DebugInfo& debug = module_.debug;
  std::optional<std::uint64_t> linked_in;
  if (!module_.file.facts().imports.contains(symbol)) {
    const auto own = std::ranges::find(debug.symbols(), symbol, &DefinedSymbol::name);
    if (own != debug.symbols().end()) linked_in = own->address;
  }
  std::set<Site> found;
  std::set<const DefinedSymbol*> climbed;
  std::vector<std::uint64_t> sites = calls_of(symbol, linked_in);
  for (int level = 0; level < depth && !sites.empty(); ++level) {
    sites.resize(std::min(sites.size(), sites_limit));
    for (const std::uint64_t site : std::exchange(sites, {})) {
      const DefinedSymbol* function = debug.symbol_at(site);
      if (function == nullptr) continue;
      const std::string name = readable_name(function->name);
      const auto lines = debug.lines_at(site);
      const auto own = std::ranges::find_if_not(lines, is_runtime_source, &reports::SourceLine::file);
      if (own != lines.end()) {
        found.insert({.function = name,
                      .source = *own,
                      .symbol = function,
                      .first_argument = first_argument_at(*function, site)});
      } else if (lines.empty() &&
                 (is_windows_ ? initializes_variables(name) || name.starts_with("TLS init") : !is_runtime_name(name))) {
        found.insert({.function = name, .symbol = function});
      } else if (is_passed_through(lines) && climbed.insert(function).second) {
        std::ranges::copy(calls_of(function->name, function->address), std::back_inserter(sites));
      }
    }
  }
  return {found.begin(), found.end()};
}

reports::SourceLine CodeMap::first_use_of(std::string_view symbol) const {
  const std::vector<Site> sites = own_calls_of(symbol);
  return sites.empty() ? reports::SourceLine{} : sites.front().source;
}

const DefinedSymbol* CodeMap::target_of(const CodeReference& reference) const {
  const auto slot = slot_targets_.find(reference.target);
  return module_.debug.symbol_at(slot != slot_targets_.end() ? slot->second : reference.target);
}

std::vector<const DefinedSymbol*> CodeMap::references_in(const DefinedSymbol& function) const {
  std::vector<const DefinedSymbol*> symbols;
  for (const CodeReference& reference : decoded(function)) {
    const DefinedSymbol* symbol = target_of(reference);
    if (symbol == nullptr) continue;
    if (symbol->kind == SymbolKind::variable || symbol->address == reference.target) symbols.push_back(symbol);
  }
  return symbols;
}

std::vector<const DefinedSymbol*> CodeMap::variables_initialized_by(const DefinedSymbol& function) const {
  std::vector<const DefinedSymbol*> variables;
  std::vector<const DefinedSymbol*> initializers{&function};
  std::set<const DefinedSymbol*> seen{&function};
  for (std::size_t next = 0; next < initializers.size(); ++next) {
    for (const DefinedSymbol* used : references_in(*initializers[next])) {
      if (!seen.insert(used).second) continue;
      if (used->kind == SymbolKind::variable) variables.push_back(used);
      if (used->kind == SymbolKind::function && initializes_variables(used->name)) initializers.push_back(used);
    }
  }
  return variables;
}

std::set<const DefinedSymbol*> CodeMap::variables_used_at_load() const {
  std::set<const DefinedSymbol*> variables;
  std::vector<const DefinedSymbol*> waiting;
  std::set<const DefinedSymbol*> seen;
  const auto follow = [&](const DefinedSymbol* function) {
    if (function != nullptr && seen.insert(function).second) waiting.push_back(function);
  };
  for (const std::uint64_t address : constructors_of(module_)) follow(module_.debug.symbol_at(address));
  while (!waiting.empty()) {
    const DefinedSymbol* function = waiting.back();
    waiting.pop_back();
    for (const CodeReference& reference : decoded(*function)) {
      const DefinedSymbol* target = target_of(reference);
      if (target != nullptr && target->kind == SymbolKind::variable) {
        variables.insert(target);
      } else if (reference.kind != CodeReference::Kind::data) {
        follow(target);
      }
    }
  }
  return variables;
}

}  // namespace swapgate::harness
