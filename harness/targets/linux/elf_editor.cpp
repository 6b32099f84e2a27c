#include "targets/linux/elf_editor.hpp"

#include <algorithm>
#include <cstring>

#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

bool holds(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

// All zeros if the bytes end before it does.
template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record{};
  if (holds(bytes, offset, sizeof record)) std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

std::vector<Elf64_Phdr> loaded_segments(std::string_view bytes) {
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  std::vector<Elf64_Phdr> segments;
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = record_at<Elf64_Phdr>(bytes, header.e_phoff + (index * sizeof(Elf64_Phdr)));
    if (segment.p_type == PT_LOAD) segments.push_back(segment);
  }
  return segments;
}

}  // namespace

std::uint64_t entry_point_in(std::string_view bytes) {
  return record_at<std::uint64_t>(bytes, offsetof(Elf64_Ehdr, e_entry));
}

bool is_whole_elf(std::string_view bytes) {
  const auto header = record_at<Elf64_Ehdr>(bytes, 0);
  const auto is_whole = [&](const Elf64_Phdr& segment) { return holds(bytes, segment.p_offset, segment.p_filesz); };
  return bytes.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         holds(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) &&
         holds(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) &&
         std::ranges::all_of(loaded_segments(bytes), is_whole);
}

std::size_t last_loaded_byte(std::string_view bytes) {
  if (!is_whole_elf(bytes)) throw ToolError("only a library has a data page");
  std::size_t end = 1;
  for (const Elf64_Phdr& segment : loaded_segments(bytes)) end = std::max(end, segment.p_offset + segment.p_filesz);
  return end - 1;
}

template <class Record>
std::vector<ElfEditor::Placed<Record>> ElfEditor::table(std::size_t offset, std::size_t count) const {
  std::vector<Placed<Record>> records;
  for (; records.size() < count && holds(bytes_, offset, sizeof(Record)); offset += sizeof(Record))
    records.push_back({offset, record_at<Record>(bytes_, offset)});
  return records;
}

template <class Record>
void ElfEditor::write(const Placed<Record>& record) {
  std::memcpy(bytes_.data() + record.offset, &record.value, sizeof record.value);
}

ElfEditor::ElfEditor(std::string bytes) : bytes_(std::move(bytes)), header_(record_at<Elf64_Ehdr>(bytes_, 0)) {
  if (!is_whole_elf(bytes_)) throw ToolError("it is not a whole 64-bit ELF file");
  if (header_.e_machine != EM_X86_64) throw ToolError("it is not for x86-64");
  segments_ = table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum);
  sections_ = table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum);
  if (header_.e_type != ET_DYN || dynamic_entries().empty() || (dynamic_value(DT_FLAGS_1) & DF_1_PIE) != 0)
    throw ToolError("it is not a shared library");
  if (offset_of(0) != 0 || offset_of(header_.e_phoff) != header_.e_phoff)
    throw ToolError("its headers are not mapped at its base; link it with no image base or linker script");
}

std::size_t ElfEditor::offset_of(std::uint64_t address) const {
  for (const auto& [offset, segment] : segments_) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return segment.p_offset + (address - segment.p_vaddr);
  }
  return bytes_.size();
}

std::vector<ElfEditor::Placed<Elf64_Dyn>> ElfEditor::dynamic_entries() const {
  for (const auto& [offset, segment] : segments_) {
    if (segment.p_type == PT_DYNAMIC) return table<Elf64_Dyn>(segment.p_offset, segment.p_filesz / sizeof(Elf64_Dyn));
  }
  return {};
}

std::vector<ElfEditor::Placed<Elf64_Sym>> ElfEditor::dynamic_symbols() const {
  for (const auto& [offset, section] : sections_) {
    if (section.sh_type == SHT_DYNSYM) return table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym));
  }
  return {};
}

std::uint64_t ElfEditor::dynamic_value(std::int64_t tag) const {
  for (const auto& [offset, entry] : dynamic_entries()) {
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
  return 0;
}

std::string_view ElfEditor::dynamic_text(std::uint64_t index) const {
  return bytes_.c_str() + offset_of(dynamic_value(DT_STRTAB) + index);
}

std::string ElfEditor::search_path() const {
  return std::string(dynamic_text(std::max(dynamic_value(DT_RUNPATH), dynamic_value(DT_RPATH))));
}

// Most linkers leave spare entries. lld leaves none, but the count of relative relocations is only a hint. Zig's own
// linker has neither, but writes both kinds of hash table, of which the loader reads only the GNU one.
bool ElfEditor::add_dynamic_entry(std::int64_t tag, std::uint64_t value) {
  const auto entries = dynamic_entries();
  const auto tag_of = [](const Placed<Elf64_Dyn>& entry) { return entry.value.d_tag; };
  auto slot = std::ranges::find(entries, DT_NULL, tag_of);
  if (entries.end() - slot < 2) slot = std::ranges::find(entries, DT_RELACOUNT, tag_of);
  if (slot == entries.end() && dynamic_value(DT_GNU_HASH) != 0) slot = std::ranges::find(entries, DT_HASH, tag_of);
  if (slot == entries.end()) return false;
  write<Elf64_Dyn>({slot->offset, {.d_tag = tag, .d_un = {value}}});
  return true;
}

bool ElfEditor::set_dynamic_entry(std::int64_t tag, std::uint64_t value) {
  for (const auto& [offset, entry] : dynamic_entries()) {
    if (entry.d_tag != tag) continue;
    write<Elf64_Dyn>({offset, {.d_tag = tag, .d_un = {value}}});
    return true;
  }
  return add_dynamic_entry(tag, value);
}

void ElfEditor::set_entry_point(std::uint64_t address) {
  header_.e_entry = address;
  write<Elf64_Ehdr>({0, header_});
}

void ElfEditor::set_machine(std::uint16_t machine) {
  header_.e_machine = machine;
  write<Elf64_Ehdr>({0, header_});
}

bool ElfEditor::add_loader_flags(std::uint64_t flags) {
  return set_dynamic_entry(DT_FLAGS_1, dynamic_value(DT_FLAGS_1) | flags);
}

bool ElfEditor::hide_exports() {
  bool has_any = false;
  for (auto symbol : dynamic_symbols()) {
    if (symbol.value.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.value.st_info) == STB_LOCAL) continue;
    symbol.value.st_info = ELF64_ST_INFO(STB_LOCAL, ELF64_ST_TYPE(symbol.value.st_info));
    write(symbol);
    has_any = true;
  }
  return has_any;
}

// Nearly every library has a weak import of this name, which no program defines unless it is profiled. It is bound at
// the load even under RTLD_LAZY, so the library is sure to be unloadable.
bool ElfEditor::add_unresolved_import() {
  for (auto symbol : dynamic_symbols()) {
    if (symbol.value.st_shndx != SHN_UNDEF || dynamic_text(symbol.value.st_name) != "__gmon_start__") continue;
    symbol.value.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE);
    write(symbol);
    return true;
  }
  // Zig's libraries lack it, but bind all imports at the load. So the one that each has loses its first letter.
  if ((dynamic_value(DT_FLAGS_1) & DF_1_NOW) == 0) return false;
  for (auto symbol : dynamic_symbols()) {
    if (symbol.value.st_shndx != SHN_UNDEF || dynamic_text(symbol.value.st_name) != "getauxval") continue;
    ++symbol.value.st_name;
    write(symbol);
    return true;
  }
  return false;
}

// Any symbol's name will do as that of a library which does not exist.
bool ElfEditor::add_missing_library() {
  for (const auto& [offset, symbol] : dynamic_symbols()) {
    if (symbol.st_name != 0) return add_dynamic_entry(DT_NEEDED, symbol.st_name);
  }
  return false;
}

bool ElfEditor::set_first_constructor(std::string_view code) {
  const Elf64_Shdr* largest = nullptr;
  for (const auto& [offset, section] : sections_) {
    const bool has_room = (section.sh_flags & SHF_EXECINSTR) != 0 && section.sh_size >= code.size();
    if (has_room && (largest == nullptr || section.sh_size > largest->sh_size)) largest = &section;
  }
  return largest != nullptr && overwrite_code(largest->sh_addr, code) && set_dynamic_entry(DT_INIT, largest->sh_addr);
}

bool ElfEditor::overwrite_code(std::uint64_t address, std::string_view code) {
  const std::size_t offset = offset_of(address);
  if (!holds(bytes_, offset, code.size())) return false;
  bytes_.replace(offset, code.size(), code);
  return true;
}

}  // namespace swapgate::harness
