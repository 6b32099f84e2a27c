#include "debug_info/pdb/reader.hpp"

#include <algorithm>
#include <unordered_set>

#include "debug_info/name_table.hpp"
#include "debug_info/pdb/graph.hpp"
#include "debug_info/pdb/scopes.hpp"
#include "system/text.hpp"

namespace swapgate::harness::pdb {
namespace {

constexpr std::size_t scopes_limit = 500;

ScopedName& scoped_name(NameTable& names, std::string_view qualified) {
  const std::vector<std::string_view> pieces = split_outside_brackets(qualified, "::");
  if (pieces.size() > scopes_limit) throw Unreadable("namespaces and classes are nested over 500 deep");
  ScopedName* name = &names.name_in(nullptr, pieces.front());
  for (const std::string_view piece : std::span(pieces).subspan(1)) name = &names.name_in(name, piece);
  return *name;
}

// Whether the function or variable may be the one that has this symbol.
bool may_have_symbol(std::string_view name, std::string_view symbol) {
  std::string_view own = without_scopes(name);
  if (!is_mangled(symbol)) return own == symbol;
  if (own.starts_with('~')) own.remove_prefix(1);
  return own.starts_with("operator") || contains(symbol, own.substr(0, own.find('<')));
}

bool is_described(const SymbolRow* symbol) { return symbol->facts.role != SymbolRole::linker_name; }

class PdbReader final : public DebugReader {
 public:
  PdbReader(coff::LoadedImage image, Tables tables) : image_(std::move(image)), tables_(std::move(tables)) {
    for (const SymbolRow& symbol : tables_.symbols) {
      if (symbol.facts.role != SymbolRole::alias) by_address_.push_back(&symbol);
    }
    std::ranges::stable_sort(by_address_, {}, offset_of);
  }

  [[nodiscard]] DefinedSymbols read_symbols() const override;
  [[nodiscard]] bool has_entries() const override { return true; }
  [[nodiscard]] const std::string& gap() const override { return no_gap_; }
  [[nodiscard]] std::set<Path> build_folders() const override;
  [[nodiscard]] std::vector<reports::SourceLine> lines_at(std::uint64_t address) const override;
  [[nodiscard]] Entry declaration_of(const DefinedSymbol& variable) const override;
  void read_names(NameTable& names) const override;

 private:
  static std::uint64_t offset_of(const SymbolRow* symbol) { return symbol->facts.address; }
  [[nodiscard]] std::uint64_t base() const { return image_.facts.extent.begin; }
  [[nodiscard]] std::span<const SymbolRow* const> symbols_at(std::uint64_t address) const {
    return std::ranges::equal_range(by_address_, address - base(), {}, offset_of);
  }
  void add_type(NameTable& names, const TypeRow& type) const;
  [[nodiscard]] Entry definition_of(std::string_view symbol, std::uint64_t address) const;

  coff::LoadedImage image_;
  Tables tables_;
  Graph zig_graph_{tables_, nullptr};
  Graph graph_{tables_, &zig_graph_};
  std::vector<const SymbolRow*> by_address_;
  std::string no_gap_;
};

// What has no debug info is known by the linker's name for it.
DefinedSymbols PdbReader::read_symbols() const {
  DefinedSymbols defined{.is_stripped = false};
  for (const SymbolRow* row : by_address_) {
    const SymbolFacts& facts = row->facts;
    DefinedSymbol symbol{.name = tables_.text(row->name),
                         .address = base() + facts.address,
                         .size = facts.size,
                         .kind = image_.kind_at(base() + facts.address),
                         .is_global = facts.is_global};
    if (facts.role == SymbolRole::thread_variable) {
      symbol.kind = SymbolKind::thread_variable;
      defined.thread_variables.push_back(symbol);
    } else if (is_described(row) || std::ranges::none_of(symbols_at(symbol.address), is_described)) {
      defined.at_addresses.push_back(symbol);
    }
  }
  image_.measure_functions(defined.at_addresses);
  return defined;
}

std::set<Path> PdbReader::build_folders() const {
  std::set<Path> folders;
  for (const Range folder : tables_.folders) folders.emplace(tables_.text(folder));
  return folders;
}

std::vector<reports::SourceLine> PdbReader::lines_at(std::uint64_t address) const {
  const std::uint64_t offset = address - base();
  const auto after = std::ranges::upper_bound(tables_.lines, offset, {}, &LineRow::address);
  if (after == tables_.lines.begin()) return {};
  const LineRow& line = *std::prev(after);
  if (offset >= line.end || line.file >= tables_.files.size()) return {};
  return {source_line_at(tables_.text(tables_.files[line.file]), line.line)};
}

Entry PdbReader::declaration_of(const DefinedSymbol& variable) const {
  for (const SymbolRow* symbol : symbols_at(variable.address)) {
    const SymbolRole role = symbol->facts.role;
    if (role == SymbolRole::variable || role == SymbolRole::thread_variable) return graph_.entry_of(*symbol);
  }
  return {};
}

void PdbReader::add_type(NameTable& names, const TypeRow& type) const {
  ScopedName& name = scoped_name(names, tables_.text(type.name));
  const Entry entry = graph_.entry_of(type);
  names.set_name(entry, name);
  name.is_standard |= type.facts.is_standard;
  if (!type.facts.is_only_declared) name.definitions.push_back(entry);
  if (name.is_standard) return;
  if (type.facts.is_only_declared) name.declarations.push_back(entry);
  for (const PartRow& part : tables_.parts_of(type)) {
    if (part.facts.kind != PartKind::base && part.facts.kind != PartKind::virtual_base) continue;
    names.add_inheritance({.derived = entry, .base = graph_.entry_of(part)});
  }
}

// The linker folds functions that have the same code, whatever their types, so the address alone does not tell. It must
// do for an export that a .def file has renamed.
Entry PdbReader::definition_of(std::string_view symbol, std::uint64_t address) const {
  if (std::ranges::none_of(symbols_at(address), is_described))
    address = coff::past_jump(image_.file.bytes(), image_.facts, address);
  Entry at_that_address;
  bool is_renamed = true;
  for (const SymbolRow* each : symbols_at(address)) {
    const std::string_view name = tables_.text(each->name);
    if (!is_described(each)) {
      is_renamed &= name != symbol;
      continue;
    }
    at_that_address =
        each->facts.role == SymbolRole::function ? graph_.view_of(each->facts.type).entry : graph_.entry_of(*each);
    if (may_have_symbol(name, symbol)) return at_that_address;
  }
  return is_renamed ? at_that_address : Entry();
}

void PdbReader::read_names(NameTable& names) const {
  for (const TypeRow& type : tables_.types) {
    if (type.name.count != 0) add_type(names, type);
  }
  for (const SymbolRow& alias : tables_.symbols) {
    if (alias.facts.role != SymbolRole::alias) continue;
    const std::string_view text = tables_.text(alias.name);
    // Each class is listed as a typedef of itself too.
    if (text.starts_with("std::") || text == tables_.text(tables_.type(alias.facts.type).name)) continue;
    ScopedName& name = scoped_name(names, text);
    name.aliases.push_back(graph_.entry_of(alias));
    names.set_name(graph_.entry_of(alias), name);
  }
  for (const auto& [symbol, exported] : image_.facts.exports) {
    if (!names.wants(symbol)) continue;
    if (const Entry definition = definition_of(symbol, exported.address)) names.add_symbol(symbol, definition);
  }
}

// Beside the image under the name that it gives, or under its own as a numbered copy has it; and where the linker put
// it. WSL has drive C at /mnt/c.
std::vector<Path> places_for_pdb(const coff::LoadedImage& image) {
  const std::string stated = replace_all(image.facts.windows.pdb->path, "\\", "/");
  const Path folder = image.path.parent_path();
  std::vector<Path> places{coff::file_named(folder, Path(stated).filename()),
                           coff::file_named(folder, image.path.stem().native() + ".pdb")};
  const bool has_drive = stated.size() > 2 && stated[1] == ':';
  places.push_back(has_drive ? Path("/mnt/" + lower_case(stated.substr(0, 1)) + stated.substr(2)) : folder / stated);
  return places;
}

}  // namespace

tl::expected<std::unique_ptr<DebugReader>, std::string> open_reader(const coff::LoadedImage& image) {
  const std::vector<Path> places = places_for_pdb(image);
  std::string problem;
  std::set<Path> tried;
  for (const Path& place : places) {
    std::error_code absent;
    if (!fs::is_regular_file(place, absent) || !tried.insert(fs::canonical(place, absent)).second) continue;
    auto tables = convert(place, *image.facts.windows.pdb);
    if (tables) return std::make_unique<PdbReader>(image, std::move(*tables));
    if (problem.empty()) problem = concat(place.native(), " ", tables.error());
  }
  if (problem.empty()) problem = concat(places.front().native(), " is missing");
  return tl::unexpected(
      concat(problem, ", so ", image.path.native(), " has no debug info; keep the PDB of each build beside it"));
}

}  // namespace swapgate::harness::pdb
