// The dynamic segment: what the file imports, exports and needs.
#include <algorithm>

#include "image/elf/reader.hpp"
#include "image/elf/segments.hpp"

namespace swapgate::elf {
namespace {

constexpr std::size_t names_limit_bytes = std::size_t{256} << 20U;  // Symbols can share one long name.
constexpr std::uint64_t versions_limit = 0x7fff;
constexpr std::uint16_t hidden_version = 0x8000;

SymbolBinding symbol_binding(unsigned binding) {
  switch (binding) {
    case STB_GLOBAL: return SymbolBinding::strong;
    case STB_WEAK: return SymbolBinding::weak;
    case STB_GNU_UNIQUE: return SymbolBinding::unique;
    default: return SymbolBinding::other;
  }
}

// Follows the tables of the dynamic segment. A read out of bounds yields zeros, and marks the file as damaged.
class DynamicReader {
 public:
  DynamicReader(const Segments& image, ImageFacts& facts) : image_(image), facts_(facts) {}

  Result<> read(std::string_view entries) {
    std::vector<std::uint64_t> needed;
    for (std::uint64_t index = 0; const auto entry = Segments::record<Elf64_Dyn>(entries, index); ++index) {
      if (entry->d_tag == DT_NULL) break;
      if (entry->d_tag == DT_NEEDED) needed.push_back(entry->d_un.d_val);
      tags_[entry->d_tag] = entry->d_un.d_val;
    }
    if (!tags_.contains(DT_SYMTAB) || !tags_.contains(DT_STRTAB))
      return fail(Failure::not_a_library, "it has no dynamic symbols");
    strings_ = table(DT_STRTAB);
    for (const std::uint64_t name : needed) facts_.needed.push_back(text(name));
    if (tags_.contains(DT_SONAME)) facts_.own_name = text(value(DT_SONAME));
    if (tags_.contains(DT_RPATH)) facts_.gnu.rpath = text(value(DT_RPATH));
    if (tags_.contains(DT_RUNPATH)) facts_.gnu.runpath = text(value(DT_RUNPATH));
    facts_.gnu.has_packed_relocations = tags_.contains(DT_RELR);
    read_flags(value(DT_FLAGS_1));
    read_versions_defined();
    read_versions_needed();
    read_constructors();
    read_relocations(table(DT_RELA).substr(0, value(DT_RELASZ)));
    read_relocations(table(DT_JMPREL).substr(0, value(DT_PLTRELSZ)));
    read_symbols();
    if (names_bytes_ > names_limit_bytes) return fail(Failure::over_limit, "its names exceed 256 MiB");
    if (is_damaged_) return fail(Failure::not_a_library, "its dynamic tables are damaged");
    return {};
  }

 private:
  [[nodiscard]] std::uint64_t value(std::int64_t tag) const { return tags_.contains(tag) ? tags_.at(tag) : 0; }
  [[nodiscard]] std::string_view table(std::int64_t tag) const {
    return tags_.contains(tag) ? image_.at(value(tag)) : "";
  }

  template <class Record>
  Record take(std::string_view bytes, std::uint64_t index = 0) {
    const auto record = Segments::record<Record>(bytes, index);
    is_damaged_ |= !record;
    return record.value_or(Record{});
  }

  std::string text(std::uint64_t offset) {
    is_damaged_ |= offset >= strings_.size() || names_bytes_ > names_limit_bytes;
    if (is_damaged_) return {};
    const std::string_view name = strings_.substr(offset, strings_.find('\0', offset) - offset);
    names_bytes_ += name.size() + 1;
    return std::string(name);
  }

  void read_flags(std::uint64_t flags) {
    facts_.never_unloads = (flags & DF_1_NODELETE) != 0;
    facts_.gnu.forbids_dlopen = (flags & DF_1_NOOPEN) != 0;
    facts_.gnu.ignores_default_folders = (flags & DF_1_NODEFLIB) != 0;
    if ((flags & DF_1_PIE) != 0) facts_.is_library = false;
  }

  void read_versions_defined() {
    std::uint64_t address = value(DT_VERDEF);
    for (std::uint64_t count = 0; tags_.contains(DT_VERDEF) && count < versions_limit && !is_damaged_; ++count) {
      const auto definition = take<Elf64_Verdef>(image_.at(address));
      const std::string name = text(take<Elf64_Verdaux>(image_.at(address + definition.vd_aux)).vda_name);
      facts_.gnu.versions_defined.insert(name);
      if ((definition.vd_flags & VER_FLG_BASE) == 0) versions_[definition.vd_ndx] = name;
      if (definition.vd_next == 0) break;
      address += definition.vd_next;
    }
  }

  void read_versions_needed() {
    std::uint64_t count = 0;
    for (std::uint64_t address = value(DT_VERNEED); tags_.contains(DT_VERNEED) && !is_damaged_;) {
      const auto need = take<Elf64_Verneed>(image_.at(address));
      for (std::uint64_t next = address + need.vn_aux; !is_damaged_;) {
        const auto version = take<Elf64_Vernaux>(image_.at(next));
        const std::string& name = versions_[version.vna_other & versions_limit] = text(version.vna_name);
        if ((version.vna_flags & VER_FLG_WEAK) == 0) facts_.gnu.versions_needed.push_back({text(need.vn_file), name});
        is_damaged_ |= ++count > versions_limit;
        if (version.vna_next == 0) break;
        next += version.vna_next;
      }
      if (need.vn_next == 0) break;
      address += need.vn_next;
    }
  }

  void read_constructors() {
    const std::string_view entries = table(DT_INIT_ARRAY).substr(0, value(DT_INIT_ARRAYSZ));
    for (std::uint64_t index = 0; const auto entry = Segments::record<std::uint64_t>(entries, index); ++index) {
      facts_.constructors.push_back(*entry);
    }
  }

  void read_relocations(std::string_view entries) {
    const std::string_view symbols = table(DT_SYMTAB);
    const std::uint64_t first_constructor = value(DT_INIT_ARRAY);
    for (std::uint64_t index = 0; const auto entry = Segments::record<Elf64_Rela>(entries, index); ++index) {
      const std::uint64_t number = ELF64_R_SYM(entry->r_info);
      const auto symbol = take<Elf64_Sym>(symbols, number);
      if (number != 0) slots_[number].push_back(entry->r_offset);
      const std::uint64_t constructor = (entry->r_offset - first_constructor) / sizeof(std::uint64_t);
      if (constructor < facts_.constructors.size()) {
        facts_.constructors[constructor] = symbol.st_value + static_cast<std::uint64_t>(entry->r_addend);
      }
      // The flag DF_STATIC_TLS is also set for using another library's variable, which takes no room.
      if (ELF64_R_TYPE(entry->r_info) != R_X86_64_TPOFF64 || facts_.architecture != "x86-64") continue;
      if (number == 0 || symbol.st_shndx != SHN_UNDEF) {
        facts_.static_tls_bytes = facts_.gnu.tls_bytes;
      } else {
        facts_.gnu.initial_exec_imports.insert(text(symbol.st_name));
      }
    }
  }

  // Only the hash table tells.
  std::uint64_t count_symbols() {
    if (tags_.contains(DT_GNU_HASH)) return count_gnu_hashed_symbols();
    if (tags_.contains(DT_HASH)) return take<std::uint32_t>(table(DT_HASH), 1);
    return 0;
  }

  // The last chain ends with an odd word.
  std::uint64_t count_gnu_hashed_symbols() {
    const std::string_view words = table(DT_GNU_HASH);
    const std::uint64_t first_hashed = take<std::uint32_t>(words, 1);
    const std::uint64_t buckets = 4 + (std::uint64_t{2} * take<std::uint32_t>(words, 2));
    const std::uint64_t chains = buckets + take<std::uint32_t>(words, 0);
    std::uint64_t last = 0;
    for (std::uint64_t bucket = buckets; bucket < chains && !is_damaged_; ++bucket) {
      last = std::max<std::uint64_t>(last, take<std::uint32_t>(words, bucket));
    }
    if (last < first_hashed) return first_hashed;
    while (!is_damaged_ && take<std::uint32_t>(words, chains + last - first_hashed) % 2 == 0) ++last;
    return last + 1;
  }

  void read_symbols() {
    const std::uint64_t count = std::max(count_symbols(), slots_.empty() ? 0 : slots_.rbegin()->first + 1);
    const std::string_view symbols = table(DT_SYMTAB);
    const std::string_view versions = table(DT_VERSYM);
    for (std::uint64_t index = 1; index < count && !is_damaged_; ++index) {
      const auto symbol = take<Elf64_Sym>(symbols, index);
      if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
      const std::uint16_t version = versions.empty() ? 1 : take<std::uint16_t>(versions, index);
      const std::string& version_name = versions_[version & versions_limit];
      names_bytes_ += version_name.size();
      DynamicSymbol entry{.address = symbol.st_value,
                          .kind = symbol_kind(ELF64_ST_TYPE(symbol.st_info)),
                          .binding = symbol_binding(ELF64_ST_BIND(symbol.st_info)),
                          .version = {.name = version_name,
                                      .is_default = (version & hidden_version) == 0,
                                      .is_oldest = (version & versions_limit) <= 2},
                          .slots = std::move(slots_[index])};
      SymbolTable& destination = symbol.st_shndx == SHN_UNDEF ? facts_.imports : facts_.exports;
      destination.emplace(text(symbol.st_name), std::move(entry));
    }
  }

  const Segments& image_;
  ImageFacts& facts_;
  std::map<std::int64_t, std::uint64_t> tags_;
  std::string_view strings_;
  std::map<std::uint64_t, std::string> versions_;
  std::map<std::uint64_t, std::vector<std::uint64_t>> slots_;
  std::size_t names_bytes_ = 0;
  bool is_damaged_ = false;
};

}  // namespace

SymbolKind symbol_kind(unsigned type) {
  switch (type) {
    case STT_FUNC: return SymbolKind::function;
    case STT_GNU_IFUNC: return SymbolKind::function_chooser;
    case STT_OBJECT: return SymbolKind::variable;
    case STT_TLS: return SymbolKind::thread_variable;
    case STT_NOTYPE: return SymbolKind::untyped;
    default: return SymbolKind::other;
  }
}

Result<> read_dynamic(const Segments& image, const Elf64_Phdr& segment, ImageFacts& facts) {
  return DynamicReader(image, facts).read(image.at(segment.p_vaddr).substr(0, segment.p_filesz));
}

}  // namespace swapgate::elf
