#include "image/elf/reader.hpp"

#include <gelf.h>

#include <algorithm>
#include <memory>

#include "image/elf/segments.hpp"
#include "image/file_flaws.hpp"

namespace swapgate::elf {
namespace {

template <class T = void>
using Examined = tl::expected<T, Obstacle>;

constexpr int segments_limit = 1024;

// The loader maps past the end of a short file without a word, so every part's bounds are checked first.
Examined<> check_part(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (size == 0 || (offset <= bytes.size() && size <= bytes.size() - offset)) return {};
  return cut_short(concat("the file is truncated: it has ", bytes.size(), " bytes and needs ", offset + size));
}

void read_notes(Elf_Data& data, ImageFacts& facts) {
  const std::string_view bytes(static_cast<const char*>(data.d_buf), data.d_size);
  GElf_Nhdr note{};
  std::size_t owner = 0;
  std::size_t start = 0;
  for (std::size_t next = 0; (next = ::gelf_getnote(&data, next, &note, &owner, &start)) != 0;) {
    if (bytes.substr(owner, note.n_namesz) != std::string_view(SWG_NOTE_OWNER, sizeof SWG_NOTE_OWNER)) continue;
    const std::string_view payload = bytes.substr(start, note.n_descsz);
    if (note.n_type == SWG_NOTE_IDENTITY && !facts.identity) {
      facts.identity = Segments::record<swg_identity>(payload);
      if (facts.identity) facts.identity->sdk_id[sizeof facts.identity->sdk_id - 1] = '\0';
    } else if (const auto state = Segments::record<swg_engine_state>(payload);
               state && note.n_type == SWG_NOTE_ENGINE_STATE) {
      facts.engine_state.emplace(state->name, ::strnlen(state->name, sizeof state->name));
    }
  }
}

Examined<> read_segments(std::string_view bytes, const Elf64_Ehdr& header, ImageFacts& facts) {
  if (header.e_phnum == 0) return no_library("it has no segments, as an object file has none");
  if (header.e_phnum > segments_limit || header.e_phentsize != sizeof(Elf64_Phdr)) {
    return no_library("its program headers are damaged");
  }
  Segments image(bytes);
  facts.extent = {.begin = UINTPTR_MAX, .end = 0};
  facts.gnu.wants_executable_stack = true;  // On x86-64, unless a segment says otherwise.
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = Segments::record<Elf64_Phdr>(bytes.substr(header.e_phoff), index).value_or(Elf64_Phdr{});
    if (auto whole = check_part(bytes, segment.p_offset, segment.p_filesz); !whole) return whole;
    image.add_segment(segment);
    const os::AddressRange range{segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
    if (segment.p_type == PT_GNU_RELRO) facts.relocated_read_only = range;
    if (segment.p_type == PT_GNU_STACK) facts.gnu.wants_executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type == PT_TLS) {
      facts.gnu.tls_bytes = segment.p_memsz;
      facts.gnu.tls_alignment = segment.p_align;
    }
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_W) != 0) facts.writable.push_back(range);
    facts.extent.begin = std::min(facts.extent.begin, range.begin);
    facts.extent.end = std::max(facts.extent.end, range.end);
  }
  const auto dynamic = std::ranges::find(image.segments(), PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == image.segments().end()) return no_library("it is linked statically");
  if (dynamic->p_filesz == 0) return no_library("it holds only debug info");
  if (auto read = read_dynamic(image, *dynamic, facts); !read) return no_library(read.error().message);
  return {};
}

SectionKind section_kind(const GElf_Shdr& section, std::string_view name) {
  if ((section.sh_flags & SHF_EXECINSTR) != 0) {
    return name.starts_with(".plt") ? SectionKind::import_stubs : SectionKind::code;
  }
  if (name == ".rodata") return SectionKind::constants;
  if (name == ".data" || name == ".bss") return SectionKind::statics;
  return SectionKind::other;
}

Section loaded_section(const GElf_Shdr& header, std::string_view name) {
  Section section{.name = std::string(name),
                  .kind = section_kind(header, name),
                  .range = {header.sh_addr, header.sh_addr + header.sh_size}};
  if (header.sh_type != SHT_NOBITS && header.sh_size != 0) {
    section.file_offset = header.sh_offset;
    section.file_size = header.sh_size;
  }
  return section;
}

// Enough of it to tell the known ones. Every section of a damaged file can share one long name.
std::string_view start_of_name(const char* name) {
  constexpr std::size_t length_limit = 32;
  if (name == nullptr) return {};
  return {name, ::strnlen(name, length_limit)};
}

Examined<> read_sections(std::string_view bytes, const Elf64_Ehdr& header, ImageFacts& facts) {
  [[maybe_unused]] static const unsigned version = ::elf_version(EV_CURRENT);
  // libelf writes to the bytes only to convert their order, which the header check rules out.
  const std::unique_ptr<Elf, decltype(&::elf_end)> elf(::elf_memory(const_cast<char*>(bytes.data()), bytes.size()),
                                                       ::elf_end);
  if (!elf || ::elf_kind(elf.get()) != ELF_K_ELF) return no_library("its header is damaged");
  for (Elf_Scn* each = nullptr; (each = ::elf_nextscn(elf.get(), each)) != nullptr;) {
    GElf_Shdr section{};
    if (::gelf_getshdr(each, &section) == nullptr) return no_library("its section headers are damaged");
    const std::string_view name = start_of_name(::elf_strptr(elf.get(), header.e_shstrndx, section.sh_name));
    if ((section.sh_flags & SHF_ALLOC) != 0) facts.sections.push_back(loaded_section(section, name));
    if (section.sh_type == SHT_NOBITS) continue;
    if (auto whole = check_part(bytes, section.sh_offset, section.sh_size); !whole) return whole;
    const bool is_link = name == ".gnu_debuglink";
    if (!is_link && section.sh_type != SHT_NOTE) continue;
    Elf_Data* data = ::elf_getdata(each, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    const char* text = static_cast<const char*>(data->d_buf);
    if (is_link) {
      facts.debug_link.assign(text, ::strnlen(text, data->d_size));
    } else {
      read_notes(*data, facts);
    }
  }
  return {};
}

Examined<Elf64_Ehdr> read_header(std::string_view bytes) {
  if (auto whole = check_part(bytes, 0, sizeof(Elf64_Ehdr)); !whole) return pass_on(whole);
  const Elf64_Ehdr header = Segments::record<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{});
  const unsigned system = header.e_ident[EI_OSABI];
  if (system != ELFOSABI_SYSV && system != ELFOSABI_GNU) return foreign_file("another system's");
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return foreign_file("32-bit");
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) return foreign_file("big-endian");
  if (header.e_phoff % alignof(Elf64_Phdr) != 0 || header.e_shoff % alignof(Elf64_Shdr) != 0) {
    return no_library("its headers are misaligned");
  }
  return check_part(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))
      .and_then([&] { return check_part(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)); })
      .map([&] { return header; });
}

std::string architecture_name(unsigned machine) {
  switch (machine) {
    case EM_X86_64: return "x86-64";
    case EM_AARCH64: return "AArch64";
    case EM_RISCV: return "RISC-V";
    case EM_PPC64: return "PowerPC 64";
    default: return concat("ELF machine ", machine);
  }
}

}  // namespace

bool recognizes(std::string_view bytes) { return std::string_view(ELFMAG).starts_with(bytes.substr(0, SELFMAG)); }

tl::expected<ImageFacts, Obstacle> examine(std::string_view bytes) {
  auto header = read_header(bytes);
  if (!header) return pass_on(header);
  ImageFacts facts{.architecture = architecture_name(header->e_machine), .is_library = header->e_type == ET_DYN};
  auto read = read_segments(bytes, *header, facts).and_then([&] { return read_sections(bytes, *header, facts); });
  if (!read) return pass_on(read);
  return facts;
}

}  // namespace swapgate::elf
