#include "debug_info/coff/loaded_image.hpp"

#include <algorithm>
#include <cstring>

#include "system/text.hpp"

namespace swapgate::harness::coff {
namespace {

const Section* section_holding(const ImageFacts& facts, std::uint64_t address) {
  for (const Section& section : facts.sections) {
    if (section.range.contains(address)) return &section;
  }
  return nullptr;
}

}  // namespace

std::string_view bytes_at(std::string_view file, const ImageFacts& facts, std::uint64_t address) {
  const Section* section = section_holding(facts, address);
  if (section == nullptr || address - section->range.begin >= section->file_size) return {};
  return file.substr(section->file_offset, section->file_size).substr(address - section->range.begin);
}

SymbolKind LoadedImage::kind_at(std::uint64_t address) const {
  const Section* section = section_holding(facts, address);
  return section != nullptr && section->kind == SectionKind::code ? SymbolKind::function : SymbolKind::variable;
}

std::uint64_t past_jump(std::string_view file, const ImageFacts& facts, std::uint64_t address) {
  const std::string_view code = bytes_at(file, facts, address);
  std::int32_t distance = 0;
  if (code.size() <= sizeof distance || code.front() != '\xe9') return address;
  std::memcpy(&distance, code.data() + 1, sizeof distance);
  return address + 1 + sizeof distance + static_cast<std::uint64_t>(std::int64_t{distance});
}

void LoadedImage::measure_functions(std::vector<DefinedSymbol>& symbols) const {
  if (!std::ranges::is_sorted(symbols, {}, &DefinedSymbol::address)) {
    std::ranges::stable_sort(symbols, {}, &DefinedSymbol::address);
  }
  for (DefinedSymbol& symbol : symbols) {
    if (symbol.kind != SymbolKind::function || symbol.size != 0) continue;
    const auto next = std::ranges::upper_bound(symbols, symbol.address, {}, &DefinedSymbol::address);
    const std::uint64_t room = bytes_at(file.bytes(), facts, symbol.address).size();
    symbol.size = next != symbols.end() ? std::min(room, next->address - symbol.address) : room;
  }
}

Path file_named(const Path& folder, const std::string& name) {
  std::error_code unreadable;
  if (fs::exists(folder / name, unreadable)) return folder / name;
  for (const fs::directory_entry& each : fs::directory_iterator(folder / ".", unreadable)) {
    if (lower_case(each.path().filename().native()) == lower_case(name)) return folder / each.path().filename();
  }
  return folder / name;
}

}  // namespace swapgate::harness::coff
