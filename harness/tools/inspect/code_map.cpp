#include "tools/inspect/code_map.hpp"

#include <gelf.h>

#include <algorithm>
#include <cstring>

namespace swapgate::harness {
namespace {

constexpr unsigned char relative_call = 0xe8;
constexpr unsigned char relative_jump = 0xe9;
constexpr unsigned char indirect = 0xff;
constexpr unsigned char call_through_slot = 0x15;
constexpr unsigned char jump_through_slot = 0x25;
constexpr std::size_t sites_limit = 200;

// An operand that is relative to the end of its instruction.
struct Operand {
  unsigned char before_last;  // The two bytes in front of it.
  unsigned char last;
  std::uint64_t site;
  std::uint64_t target;

  [[nodiscard]] bool is_direct_call() const { return last == relative_call || last == relative_jump; }
  [[nodiscard]] bool is_address() const { return (last & 0xc7U) == 0x05; }
};

template <class Visit>
void for_each_operand(std::string_view code, std::uint64_t address, Visit visit) {
  for (std::size_t at = 1; at + 4 <= code.size(); ++at) {
    std::int32_t distance = 0;
    std::memcpy(&distance, code.data() + at, sizeof distance);
    visit(Operand{static_cast<unsigned char>(at > 1 ? code[at - 2] : 0), static_cast<unsigned char>(code[at - 1]),
                  address + at - 1, address + at + 4 + static_cast<std::uint64_t>(std::int64_t{distance})});
  }
}

}  // namespace

std::vector<Section> sections_of(const LibraryFile& file) {
  std::vector<Section> sections;
  std::size_t names = 0;
  ::elf_getshdrstrndx(file.elf(), &names);
  for (Elf_Scn* each = nullptr; (each = ::elf_nextscn(file.elf(), each)) != nullptr;) {
    GElf_Shdr header{};
    if (::gelf_getshdr(each, &header) == nullptr || (header.sh_flags & SHF_ALLOC) == 0) continue;
    const char* name = ::elf_strptr(file.elf(), names, header.sh_name);
    const bool has_bytes = header.sh_type != SHT_NOBITS && header.sh_offset <= file.bytes().size();
    sections.push_back({name != nullptr ? name : "",
                        {header.sh_addr, header.sh_addr + header.sh_size},
                        has_bytes ? file.bytes().substr(header.sh_offset, header.sh_size) : std::string_view(),
                        header.sh_flags});
  }
  return sections;
}

CodeMap::CodeMap(const Inspected& module) : module_(module), code_(sections_of(module.file)) {
  std::erase_if(code_, [](const Section& section) { return (section.flags & SHF_EXECINSTR) == 0; });
  for (const auto& [name, symbol] : module.file.facts().exports) {
    for (const std::uint64_t slot : symbol.slots) slot_targets_[slot] = symbol.address;
  }
  if (module.debug.is_stripped()) return;
  for (const Section& section : code_) scan(section);
  std::ranges::sort(calls_);
}

void CodeMap::scan(const Section& section) {
  const bool has_stubs = section.name.starts_with(".plt");
  for_each_operand(section.bytes, section.range.begin, [&](const Operand& operand) {
    const bool uses_slot =
        operand.before_last == indirect && (operand.last == call_through_slot || operand.last == jump_through_slot);
    if (has_stubs && uses_slot) {
      // A stub starts with its jump, or else has 16 bytes.
      const std::uint64_t jump = operand.site - 1;
      stubs_.emplace(operand.target, jump % 8 == 0 ? jump : jump - (jump % 16));
    } else if (!has_stubs && (uses_slot || operand.is_direct_call())) {
      calls_.emplace_back(operand.target, operand.site);
    }
  });
}

std::vector<std::uint64_t> CodeMap::calls_of(std::string_view symbol, std::optional<std::uint64_t> address) const {
  std::vector<std::uint64_t> targets;
  if (address) targets.push_back(*address);
  for (const SymbolTable* table : {&module_.file.facts().imports, &module_.file.facts().exports}) {
    const auto [first, last] = table->equal_range(symbol);
    for (auto each = first; each != last; ++each) {
      for (const std::uint64_t slot : each->second.slots) {
        targets.push_back(slot);
        if (const auto stub = stubs_.find(slot); stub != stubs_.end()) targets.push_back(stub->second);
      }
    }
  }
  std::vector<std::uint64_t> sites;
  for (const std::uint64_t target : targets) {
    for (const auto& call : std::ranges::equal_range(calls_, target, {}, [](const auto& each) { return each.first; })) {
      sites.push_back(call.second);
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
  for (std::vector<std::uint64_t> sites = calls_of(symbol, linked_in); !sites.empty() && depth-- > 0;) {
    sites.resize(std::min(sites.size(), sites_limit));
    for (const std::uint64_t site : std::exchange(sites, {})) {
      const DefinedSymbol* function = debug.symbol_at(site);
      if (function == nullptr) continue;
      const std::string name = readable_name(function->name);
      const auto lines = debug.lines_at(site);
      const auto own = std::ranges::find_if_not(lines, is_runtime_source, &reports::SourceLine::file);
      if (own != lines.end() || (lines.empty() && !is_runtime_name(name))) {
        found.insert({name, own != lines.end() ? *own : reports::SourceLine{}});
      } else if (climbed.insert(function).second) {
        std::ranges::copy(calls_of(function->name, function->address), std::back_inserter(sites));
      }
    }
  }
  return {found.begin(), found.end()};
}

std::vector<const DefinedSymbol*> CodeMap::references_in(const DefinedSymbol& function) const {
  std::vector<const DefinedSymbol*> symbols;
  for (const Section& section : code_) {
    if (function.address - section.range.begin >= section.bytes.size()) continue;
    const std::string_view code = section.bytes.substr(function.address - section.range.begin, function.size);
    for_each_operand(code, function.address, [&](const Operand& operand) {
      if (!operand.is_direct_call() && !operand.is_address()) return;
      const auto slot = slot_targets_.find(operand.target);
      const DefinedSymbol* symbol =
          module_.debug.symbol_at(slot != slot_targets_.end() ? slot->second : operand.target);
      if (symbol != nullptr && (symbol->type == STT_OBJECT || symbol->address == operand.target))
        symbols.push_back(symbol);
    });
  }
  return symbols;
}

}  // namespace swapgate::harness
