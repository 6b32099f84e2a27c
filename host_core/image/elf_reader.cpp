#include <gelf.h>

#include <algorithm>
#include <memory>

#include "elf_bytes.hpp"

namespace swapgate {
namespace {

template <class T = void>
using Examined = tl::expected<T, Obstacle>;

constexpr int segments_limit = 1024;

tl::unexpected<Obstacle> no_library(std::string_view why) {
  return tl::unexpected(
      Obstacle{"not-a-library", concat("the file is not a shared library: ", why), "link it with -shared"});
}

tl::unexpected<Obstacle> cut_short(std::string cause) {
  return tl::unexpected(Obstacle{"truncated", std::move(cause), "load it only once the linker has finished"});
}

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
      facts.identity = ImageBytes::record<swg_identity>(payload);
      if (facts.identity) facts.identity->sdk_id[sizeof facts.identity->sdk_id - 1] = '\0';
    } else if (const auto state = ImageBytes::record<swg_engine_state>(payload);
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
  ImageBytes image(bytes);
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = ImageBytes::record<Elf64_Phdr>(bytes.substr(header.e_phoff), index).value_or(Elf64_Phdr{});
    if (auto whole = check_part(bytes, segment.p_offset, segment.p_filesz); !whole) return whole;
    image.add_segment(segment);
    const os::AddressRange range{segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) facts.writable.push_back(range);
    if (segment.p_type == PT_GNU_RELRO) facts.relocated_read_only = range;
  }
  const auto dynamic = std::ranges::find(image.segments(), PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == image.segments().end()) return no_library("it is linked statically");
  if (dynamic->p_filesz == 0) return no_library("it holds only debug info");
  if (auto read = read_dynamic(image, *dynamic, facts); !read) return no_library(read.error().message);
  return {};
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
    if (section.sh_type == SHT_NOBITS) continue;
    if (auto whole = check_part(bytes, section.sh_offset, section.sh_size); !whole) return whole;
    const char* name = ::elf_strptr(elf.get(), header.e_shstrndx, section.sh_name);
    const bool is_link = name != nullptr && name == std::string_view(".gnu_debuglink");
    Elf_Data* data = is_link || section.sh_type == SHT_NOTE ? ::elf_getdata(each, nullptr) : nullptr;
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
  if (bytes.empty()) return cut_short("the file is empty");
  if (!std::string_view(ELFMAG).starts_with(bytes.substr(0, SELFMAG))) {
    return no_library(bytes.starts_with("!<arch>") ? "it is a static archive" : "it is not an ELF file");
  }
  if (auto whole = check_part(bytes, 0, sizeof(Elf64_Ehdr)); !whole) return pass_on(whole);
  const Elf64_Ehdr header = ImageBytes::record<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{});
  const unsigned system = header.e_ident[EI_OSABI];
  const bool is_linux = system == ELFOSABI_SYSV || system == ELFOSABI_GNU;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB || !is_linux) {
    const char* kind = !is_linux                                ? "another system's"
                       : header.e_ident[EI_CLASS] != ELFCLASS64 ? "32-bit"
                                                                : "big-endian";
    return tl::unexpected(Obstacle{"wrong-architecture", concat("the file is for another architecture: it is ", kind),
                                   "build it for the host's"});
  }
  if (header.e_phoff % alignof(Elf64_Phdr) != 0 || header.e_shoff % alignof(Elf64_Shdr) != 0) {
    return no_library("its headers are misaligned");
  }
  return check_part(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))
      .and_then([&] { return check_part(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)); })
      .map([&] { return header; });
}

}  // namespace

tl::expected<ImageFacts, Obstacle> examine_image(std::string_view bytes) {
  auto header = read_header(bytes);
  if (!header) return pass_on(header);
  ImageFacts facts{.machine = header->e_machine, .is_library = header->e_type == ET_DYN};
  auto read = read_segments(bytes, *header, facts).and_then([&] { return read_sections(bytes, *header, facts); });
  if (!read) return pass_on(read);
  return facts;
}

Result<ImageFacts> read_image(std::string_view bytes) {
  return examine_image(bytes).map_error(
      [](const Obstacle& obstacle) { return obstacle.as_error(Failure::not_a_library); });
}

}  // namespace swapgate
