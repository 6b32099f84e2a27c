// The imports and exports of a PE file.
#include "image/pe/file.hpp"

namespace swapgate::pe {
namespace {

constexpr std::uint64_t by_ordinal = std::uint64_t{1} << 63U;
constexpr std::size_t library_name_limit = 260;  // Each import has a copy.

// One library's part of either table of imports.
struct ImportList {
  std::string library;
  std::uint64_t lookups = 0;
  std::uint64_t slots = 0;
  SymbolBinding binding = SymbolBinding::strong;
};

std::string library_name_at(File& file, std::uint64_t address) {
  return std::string(file.text(address).substr(0, library_name_limit));
}

void add_imports(File& file, const ImportList& list, ImageFacts& facts) {
  for (std::uint64_t offset = 0;; offset += sizeof(std::uint64_t)) {
    const auto lookup = file.read<std::uint64_t>(list.lookups + offset);
    if (lookup == 0) return;
    // A name follows a hint of two bytes.
    std::string name =
        (lookup & by_ordinal) != 0 ? concat("#", lookup & UINT16_MAX) : std::string(file.text(lookup + 2));
    facts.imports.emplace(
        std::move(name),
        DynamicSymbol{.binding = list.binding, .slots = {file.base() + list.slots + offset}, .library = list.library});
  }
}

DynamicSymbol export_at(File& file, std::uint32_t address) {
  const Directory directory = file.directory(DirectoryKind::exports);
  if (address - directory.address < directory.size) {
    return {.kind = SymbolKind::other, .library = std::string(file.text(address))};
  }
  const File::NamedSection* section = file.section_at(address);
  const bool is_code = section != nullptr && (section->header.flags & SectionHeader::executable) != 0;
  return {.address = file.base() + address, .kind = is_code ? SymbolKind::function : SymbolKind::variable};
}

}  // namespace

void read_imports(File& file, ImageFacts& facts) {
  for (std::uint64_t next = file.directory(DirectoryKind::imports).address; next != 0;
       next += sizeof(ImportDescriptor)) {
    const auto entry = file.read<ImportDescriptor>(next);
    if (entry.name == 0 || entry.slots == 0) break;
    const ImportList list{.library = library_name_at(file, entry.name),
                          .lookups = entry.lookups != 0 ? entry.lookups : entry.slots,
                          .slots = entry.slots};
    facts.needed.push_back(list.library);
    add_imports(file, list, facts);
  }
  for (std::uint64_t next = file.directory(DirectoryKind::delayed_imports).address; next != 0;
       next += sizeof(DelayedImportDescriptor)) {
    const auto entry = file.read<DelayedImportDescriptor>(next);
    if (entry.name == 0) break;
    const ImportList list{.library = library_name_at(file, entry.name),
                          .lookups = entry.lookups,
                          .slots = entry.slots,
                          .binding = SymbolBinding::weak};
    facts.windows.delayed.insert(list.library);
    add_imports(file, list, facts);
  }
}

void read_exports(File& file, ImageFacts& facts) {
  const Directory directory = file.directory(DirectoryKind::exports);
  if (directory.address == 0) return;
  const auto table = file.read<ExportDirectory>(directory.address);
  if (table.name != 0) facts.own_name = library_name_at(file, table.name);
  const auto address_of = [&](std::uint64_t index) { return file.read<std::uint32_t>(table.addresses + (4 * index)); };
  std::set<std::uint32_t> named;
  for (std::uint64_t each = 0; each < table.name_count && !file.is_damaged(); ++each) {
    const std::string_view name = file.text(file.read<std::uint32_t>(table.names + (4 * each)));
    const auto index = file.read<std::uint16_t>(table.name_indices + (2 * each));
    if (index >= table.address_count) continue;
    named.insert(index);
    facts.exports.emplace(name, export_at(file, address_of(index)));
  }
  for (std::uint32_t index = 0; index < table.address_count && index <= UINT16_MAX; ++index) {
    const std::uint32_t address = address_of(index);
    if (address == 0) continue;
    const std::uint32_t ordinal = table.first_ordinal + index;
    facts.windows.ordinals.insert(ordinal);
    if (!named.contains(index)) facts.exports.emplace(concat("#", ordinal), export_at(file, address));
  }
}

}  // namespace swapgate::pe
