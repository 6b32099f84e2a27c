#include "debug_info/dwarf/elf_wrapper.hpp"

#include <elf.h>

#include <cstring>

namespace swapgate::harness::dwarf {
namespace {

// DWARF has about twenty. Each is copied, and those of a damaged file may all be as large as the file.
constexpr std::size_t wrapped_sections_limit = 32;

// Returns where the bytes start.
std::uint64_t append_aligned(std::string& file, const void* bytes, std::size_t size) {
  file.resize((file.size() + 7) / 8 * 8);
  const std::uint64_t offset = file.size();
  file.append(static_cast<const char*>(bytes), size);
  return offset;
}

std::string elf_file_with(std::string_view bytes, std::span<const DebugSection> sections) {
  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::string names(1, '\0');
  std::vector<Elf64_Shdr> headers(1);
  for (const DebugSection& section : sections.first(std::min(sections.size(), wrapped_sections_limit))) {
    const std::string_view content = bytes.substr(section.file_offset, section.file_size);
    headers.push_back({.sh_name = static_cast<Elf64_Word>(names.size()),
                       .sh_type = SHT_PROGBITS,
                       .sh_offset = append_aligned(file, content.data(), content.size()),
                       .sh_size = content.size(),
                       .sh_addralign = 1});
    names += section.name + '\0';
  }
  headers.push_back({.sh_type = SHT_STRTAB,
                     .sh_offset = append_aligned(file, names.data(), names.size()),
                     .sh_size = names.size(),
                     .sh_addralign = 1});
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                          .e_type = ET_DYN,
                          .e_machine = EM_NONE,
                          .e_version = EV_CURRENT,
                          .e_shoff = append_aligned(file, headers.data(), headers.size() * sizeof(Elf64_Shdr)),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = static_cast<Elf64_Half>(headers.size()),
                          .e_shstrndx = static_cast<Elf64_Half>(headers.size() - 1)};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

}  // namespace

ElfWrapper::ElfWrapper(std::string_view bytes, std::span<const DebugSection> sections)
    : file_(elf_file_with(bytes, sections)) {
  ::elf_version(EV_CURRENT);
  elf_.reset(::elf_memory(file_.data(), file_.size()));
  if (elf_) dwarf_.reset(::dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

}  // namespace swapgate::harness::dwarf
