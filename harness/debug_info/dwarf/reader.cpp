#include "debug_info/dwarf/reader.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>

#include "debug_info/dwarf/elf_wrapper.hpp"
#include "debug_info/dwarf/graph.hpp"
#include "debug_info/dwarf/names.hpp"
#include "debug_info/dwarf/variables.hpp"
#include "debug_info/dwarf/zig/graph.hpp"
#include "image/elf/reader.hpp"

namespace swapgate::harness::dwarf {
namespace {

constexpr int scope_depth_limit = 200;

// The standard search checks a separate file's build id or checksum, so that a stale one is not used.
constexpr Dwfl_Callbacks callbacks{::dwfl_build_id_find_elf, ::dwfl_standard_find_debuginfo,
                                   ::dwfl_offline_section_address, nullptr};

// Innermost first. False if no function under this scope has the address.
bool find_inlined_calls(const Die& scope, std::uint64_t address, int depth, std::vector<reports::SourceLine>& lines) {
  if (depth >= scope_depth_limit) return false;
  for (const Die& child : scope) {
    const int tag = child.tag();
    const bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
    const bool is_scope = tag == DW_TAG_namespace || tag == DW_TAG_module;
    if (is_scope && find_inlined_calls(child, address, depth + 1, lines)) return true;
    if (!is_code || ::dwarf_haspc(child.raw(), address) <= 0) continue;
    find_inlined_calls(child, address, depth + 1, lines);
    if (tag == DW_TAG_inlined_subroutine) lines.push_back(child.called_at());
    return true;
  }
  return false;
}

// Whether libdw has left a section of the file in that form.
bool is_compressed_with_zstd(Dwarf* dwarf) {
  constexpr GElf_Word zstd = 2;  // ELFCOMPRESS_ZSTD, which an older elf.h lacks.
  for (Elf_Scn* section = nullptr; (section = ::elf_nextscn(::dwarf_getelf(dwarf), section)) != nullptr;) {
    GElf_Chdr header;
    if (::gelf_getchdr(section, &header) != nullptr && header.ch_type == zstd) return true;
  }
  return false;
}

// One session of libdw, and the units that it found.
class Reader final : public DebugReader {
 public:
  explicit Reader(const Path& library);
  Reader(Path library, ForeignFile foreign);

  [[nodiscard]] DefinedSymbols read_symbols() const override;
  [[nodiscard]] bool has_entries() const override { return !units_.empty(); }
  [[nodiscard]] std::uint64_t pointer_bytes() const override {
    return units_.empty() ? DebugReader::pointer_bytes() : units_.front().pointer_bytes();
  }
  [[nodiscard]] const std::string& gap() const override { return gap_; }
  [[nodiscard]] std::set<Path> build_folders() const override;
  [[nodiscard]] std::vector<reports::SourceLine> lines_at(std::uint64_t address) const override;
  [[nodiscard]] Entry declaration_of(const DefinedSymbol& variable) const override;
  [[nodiscard]] std::optional<std::uint64_t> offset_of_piece(const DefinedSymbol& variable) const override;
  void read_names(NameTable& names) const override;

 private:
  // With split DWARF, the line table and the entries of one source file are in two units.
  struct CodeUnit {
    Die lines;
    Die entries;
  };

  void read_units(Dwarf* dwarf);
  void note_absence();
  [[nodiscard]] const Variables& variables() const;
  [[nodiscard]] const zig::ZigGraph& zig_graph() const;
  [[nodiscard]] Entry entry_for(const Die& die) const;
  [[nodiscard]] const std::map<std::uint64_t, Die>& functions() const;
  [[nodiscard]] Entry function_at(std::uint64_t address) const;
  void add_symbols_by_address(NameTable& names) const;
  void add_described_variables(DefinedSymbols& defined) const;

  Path path_;
  std::optional<ForeignFile> foreign_;
  std::optional<ElfWrapper> wrapper_;  // Of a foreign file, which has no session.
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, ::dwfl_end};
  Dwfl_Module* image_ = nullptr;
  std::uint64_t tls_start_ = 0;
  std::vector<Die> units_;  // Those that hold entries: for split DWARF, the ones in the .dwo files.
  std::vector<CodeUnit> code_units_;
  std::string gap_;
  mutable std::optional<Variables> variables_;
  mutable std::optional<std::map<std::uint64_t, Die>> functions_;  // By address.
  mutable std::optional<zig::ZigGraph> zig_graph_;
};

Reader::Reader(const Path& library) : path_(library), session_(::dwfl_begin(&callbacks), ::dwfl_end) {
  ::unsetenv("DEBUGINFOD_URLS");  // Or libdw would tell a server about the user's files.
  const Path file = fs::absolute(library);
  image_ = ::dwfl_report_elf(session_.get(), file.c_str(), file.c_str(), -1, 0, true);
  ::dwfl_report_end(session_.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  GElf_Phdr segment;
  for (int index = 0; ::gelf_getphdr(::dwfl_module_getelf(image_, &bias), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_TLS) tls_start_ = segment.p_vaddr;
  }
  if (Dwarf* dwarf = ::dwfl_module_getdwarf(image_, &bias)) {
    read_units(dwarf);
    if (Dwarf* shared = ::dwarf_getalt(dwarf)) read_units(shared);
  }
  note_absence();
}

Reader::Reader(Path library, ForeignFile foreign) : path_(std::move(library)), foreign_(std::move(foreign)) {
  if (Dwarf* dwarf = wrapper_.emplace(foreign_->file.bytes(), foreign_->sections).dwarf()) read_units(dwarf);
  note_absence();
  try {
    if (foreign_->has_only_function_symbols) add_described_variables(foreign_->symbols);
  } catch (const Unreadable& error) {
    gap_ = concat(path_.native(), ": ", error.what());
  }
}

void Reader::note_absence() {
  if (units_.empty() && gap_.empty()) {
    gap_ =
        concat(path_.native(),
               " has no debug info that can be read; build it with -g (Zig: -fno-strip), and keep any separate debug "
               "file beside it");
  }
}

void Reader::read_units(Dwarf* dwarf) {
  std::uint8_t kind = 0;
  Dwarf_Die unit;
  Dwarf_Die split;
  int status = 0;
  for (Dwarf_CU* next = nullptr;
       (status = ::dwarf_get_units(dwarf, next, &next, nullptr, &kind, &unit, &split)) == 0;) {
    if (unit.addr == nullptr) continue;
    if (kind == DW_UT_skeleton && split.addr == nullptr) {
      gap_ = concat("a .dwo file of ", path_.native(),
                    " is missing or from another build; keep each where the compiler wrote it (.dwp is not read)");
    }
    const Die entries(kind == DW_UT_skeleton ? split : unit);
    if (kind == DW_UT_skeleton || kind == DW_UT_compile)
      code_units_.push_back({.lines = Die(unit), .entries = entries});
    if (entries) units_.push_back(entries);
    if (kind != DW_UT_skeleton || !entries) continue;
    Dwarf* own_file = ::dwarf_cu_getdwarf(split.cu);
    for (Dwarf_CU* other = nullptr; ::dwarf_get_units(own_file, other, &other, nullptr, &kind, &unit, nullptr) == 0;) {
      if (Die(unit).tag() == DW_TAG_type_unit) units_.emplace_back(unit);
    }
  }
  if (status >= 0) return;
  // libdw silently leaves out a section that it cannot decompress.
  gap_ = units_.empty() && is_compressed_with_zstd(dwarf)
             ? concat("the debug info of ", path_.native(),
                      " is compressed with zstd, which this machine's libdw cannot read; build with -gz=zlib")
             : concat("the debug info of ", path_.native(), " is damaged: ", ::dwarf_errmsg(-1));
}

DefinedSymbols Reader::read_symbols() const {
  if (foreign_) return foreign_->symbols;
  DefinedSymbols defined;
  if (image_ == nullptr) return defined;
  const int count = ::dwfl_module_getsymtab(image_);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char* name = ::dwfl_module_getsym_info(image_, index, &symbol, &address, &section, nullptr, nullptr);
    if (name == nullptr || *name == '\0' || section == SHN_UNDEF || section == SHN_ABS) continue;
    const SymbolKind kind = elf::symbol_kind(GELF_ST_TYPE(symbol.st_info));
    if (kind != SymbolKind::function && kind != SymbolKind::variable && kind != SymbolKind::thread_variable) continue;
    const bool is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
    if (!is_global) defined.is_stripped = false;
    auto& list = kind == SymbolKind::thread_variable ? defined.thread_variables : defined.at_addresses;
    list.push_back(
        {.name = name, .address = symbol.st_value, .size = symbol.st_size, .kind = kind, .is_global = is_global});
  }
  return defined;
}

std::set<Path> Reader::build_folders() const {
  std::set<Path> folders;
  for (const CodeUnit& unit : code_units_) folders.emplace(unit.lines.text(DW_AT_comp_dir));
  return folders;
}

// Unit by unit, because libdw's own lookup needs .debug_aranges, which Clang leaves out.
std::vector<reports::SourceLine> Reader::lines_at(std::uint64_t address) const {
  // A WebAssembly function starts with its locals, which may have no line.
  if (foreign_ && foreign_->has_only_function_symbols && functions().contains(address)) {
    return {function_at(address).declared_at()};
  }
  for (const auto& [unit, entries] : code_units_) {
    if (::dwarf_haspc(unit.raw(), address) <= 0) continue;
    Dwarf_Line* line = ::dwarf_getsrc_die(unit.raw(), address);
    int number = 0;
    if (::dwarf_lineno(line, &number) != 0) {
      if (zig::is_zig_unit(unit)) return {function_at(address).declared_at()};  // libdw cannot read its lines.
      continue;
    }
    std::vector lines{source_line_in(unit, ::dwarf_linesrc(line, nullptr, nullptr), static_cast<unsigned>(number))};
    find_inlined_calls(entries, address, 0, lines);
    return lines;
  }
  return {};
}

const Variables& Reader::variables() const {
  if (!variables_) {
    variables_.emplace();
    for (const CodeUnit& unit : code_units_) add_variables(unit.entries, *variables_);
  }
  return *variables_;
}

void Reader::add_described_variables(DefinedSymbols& defined) const {
  // A linker gives what it has dropped one of the last addresses, or in older versions the first.
  const std::uint64_t dropped = (pointer_bytes() == 4 ? UINT32_MAX : UINT64_MAX) - 1;
  const auto add = [&](const std::map<std::uint64_t, Die>& places, SymbolKind kind, std::vector<DefinedSymbol>& list) {
    for (const auto& [address, variable] : places) {
      if (address >= dropped || variable.symbol_name().empty()) continue;
      list.push_back({.name = variable.symbol_name(),
                      .address = address,
                      .size = type_held_by(variable).size().value_or(0),
                      .kind = kind,
                      .is_global = variable.flag(DW_AT_external)});
    }
  };
  add(variables().by_address, SymbolKind::variable, defined.at_addresses);
  add(variables().by_thread_offset, SymbolKind::thread_variable, defined.thread_variables);
  // Pieces that lie in a row make one symbol.
  const void* last_variable = nullptr;
  for (const auto& [address, piece] : variables().pieces) {
    const std::string_view name = piece.variable.symbol_name();
    if (address >= dropped || name.empty() || variables().by_address.contains(address)) continue;
    std::vector<DefinedSymbol>& list = defined.at_addresses;
    const void* variable = entry_of(piece.variable).key();
    if (variable != last_variable || list.back().address + list.back().size != address) {
      list.push_back({.name = name, .address = address, .kind = SymbolKind::variable});
    }
    list.back().size += piece.size;
    last_variable = variable;
  }
  defined.is_stripped = units_.empty();
}

Entry Reader::declaration_of(const DefinedSymbol& variable) const {
  const bool is_thread_local = variable.kind == SymbolKind::thread_variable;
  const auto& places = is_thread_local ? variables().by_thread_offset : variables().by_address;
  auto found = places.find(variable.address);
  // In split DWARF, GCC gives an address in the TLS segment in place of the offset.
  if (found == places.end() && is_thread_local) found = places.find(tls_start_ + variable.address);
  if (found != places.end()) return entry_for(found->second);
  return offset_of_piece(variable) ? entry_for(variables().pieces.at(variable.address).variable) : Entry();
}

std::optional<std::uint64_t> Reader::offset_of_piece(const DefinedSymbol& variable) const {
  const auto piece = variables().pieces.find(variable.address);
  const bool is_whole =
      variable.kind == SymbolKind::thread_variable || variables().by_address.contains(variable.address);
  return is_whole || piece == variables().pieces.end() ? std::nullopt : std::optional(piece->second.offset);
}

const std::map<std::uint64_t, Die>& Reader::functions() const {
  if (!functions_) {
    functions_.emplace();
    for (const CodeUnit& unit : code_units_) add_functions(unit.entries, *functions_);
  }
  return *functions_;
}

Entry Reader::function_at(std::uint64_t address) const {
  const auto after = functions().upper_bound(address);
  return after == functions().begin() ? Entry() : entry_for(std::prev(after)->second);
}

const zig::ZigGraph& Reader::zig_graph() const { return zig_graph_ ? *zig_graph_ : zig_graph_.emplace(units_); }

Entry Reader::entry_for(const Die& die) const {
  return zig::is_zig_unit(die.unit()) ? zig_graph().entry_for(die) : entry_of(die);
}

void Reader::read_names(NameTable& names) const {
  for (const Die& unit : units_) {
    if (!zig::is_zig_unit(unit)) add_names(unit, names);
  }
  const bool has_zig = std::ranges::any_of(units_, zig::is_zig_unit);
  if (has_zig) zig_graph().add_type_names(names);
  if (has_zig || (foreign_ && foreign_->has_only_function_symbols)) add_symbols_by_address(names);
}

// In Zig and in WebAssembly, an export need not have the name that the debug info has for it.
void Reader::add_symbols_by_address(NameTable& names) const {
  for (const DefinedSymbol& symbol : read_symbols().at_addresses) {
    if (!symbol.is_global || !names.wants(symbol.name)) continue;
    const auto& places = symbol.kind == SymbolKind::function ? functions() : variables().by_address;
    if (const auto found = places.find(symbol.address); found != places.end()) {
      names.add_symbol(symbol.name, entry_for(found->second));
    }
  }
}

}  // namespace

std::unique_ptr<DebugReader> open_reader(const Path& library) { return std::make_unique<Reader>(library); }

std::unique_ptr<DebugReader> open_reader(const Path& library, ForeignFile foreign) {
  return std::make_unique<Reader>(library, std::move(foreign));
}

}  // namespace swapgate::harness::dwarf
