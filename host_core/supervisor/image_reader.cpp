#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "swapgate/image.hpp"

namespace swapgate {
namespace {

// The loader maps past the end of a short file without a word, so every part's bounds are checked first.
Result<> check_part(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (size == 0 || (offset <= bytes.size() && size <= bytes.size() - offset)) return {};
  return fail("the file is truncated: it has ", bytes.size(), " bytes and needs ", offset + size);
}

template <std::size_t Size>
std::string text_in(const char (&field)[Size]) {
  return {field, ::strnlen(field, Size)};
}

template <class Payload>
std::optional<Payload> payload_of(std::string_view bytes) {
  Payload payload{};
  if (bytes.size() < sizeof payload) return std::nullopt;
  std::memcpy(&payload, bytes.data(), sizeof payload);
  return payload;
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
      facts.identity = payload_of<swg_identity>(payload);
      if (facts.identity) facts.identity->sdk_id[sizeof facts.identity->sdk_id - 1] = '\0';
    } else if (const auto state = payload_of<swg_engine_state>(payload);
               state && note.n_type == SWG_NOTE_ENGINE_STATE) {
      facts.engine_state = text_in(state->name);
    }
  }
}

Result<> read_symbols(Elf* elf, const GElf_Shdr& section, Elf_Data& data, ImageFacts& facts) {
  constexpr std::size_t names_limit_bytes = std::size_t{256} << 20U;  // Symbols can share one long name.
  std::size_t names_bytes = 0;
  GElf_Sym symbol{};
  for (int index = 1; ::gelf_getsym(&data, index, &symbol) != nullptr; ++index) {
    const char* name = ::elf_strptr(elf, section.sh_link, symbol.st_name);
    if (name == nullptr || GELF_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
    names_bytes += std::strlen(name);
    if (names_bytes > names_limit_bytes) return fail("the symbol names exceed 256 MiB");
    // A weak import of a sanitizer's entry only asks whether it is there.
    if (GELF_ST_BIND(symbol.st_info) == STB_WEAK && symbol.st_shndx == SHN_UNDEF &&
        std::string_view(name).ends_with("san_init"))
      continue;
    (symbol.st_shndx == SHN_UNDEF ? facts.imports : facts.exports).emplace(name);
    if (GELF_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) facts.unique_symbols.emplace_back(name);
  }
  return {};
}

void read_flags(Elf_Data& data, ImageFacts& facts) {
  GElf_Dyn entry{};
  for (int index = 0; ::gelf_getdyn(&data, index, &entry) != nullptr && entry.d_tag != DT_NULL; ++index) {
    if (entry.d_tag == DT_FLAGS) facts.has_static_tls = (entry.d_un.d_val & DF_STATIC_TLS) != 0;
    if (entry.d_tag != DT_FLAGS_1) continue;
    facts.never_unloads = (entry.d_un.d_val & DF_1_NODELETE) != 0;
    if ((entry.d_un.d_val & DF_1_PIE) != 0) facts.is_library = false;
  }
}

Result<> check_segments(Elf* elf, std::string_view bytes, const Elf64_Ehdr& header) {
  for (int index = 0; index < header.e_phnum; ++index) {
    GElf_Phdr segment{};
    if (::gelf_getphdr(elf, index, &segment) == nullptr) return fail("the program headers are damaged");
    if (auto whole = check_part(bytes, segment.p_offset, segment.p_filesz); !whole) return whole;
  }
  return {};
}

Result<> read_sections(Elf* elf, std::string_view bytes, const Elf64_Ehdr& header, ImageFacts& facts) {
  bool has_symbols = false;
  for (Elf_Scn* each = nullptr; (each = ::elf_nextscn(elf, each)) != nullptr;) {
    GElf_Shdr section{};
    if (::gelf_getshdr(each, &section) == nullptr) return fail("the section headers are damaged");
    if (section.sh_type == SHT_NOBITS) continue;
    if (auto whole = check_part(bytes, section.sh_offset, section.sh_size); !whole) return whole;
    Elf_Data* data = ::elf_getdata(each, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    const char* name = ::elf_strptr(elf, header.e_shstrndx, section.sh_name);
    if (section.sh_type == SHT_NOTE) read_notes(*data, facts);
    if (section.sh_type == SHT_DYNAMIC) read_flags(*data, facts);
    if (section.sh_type == SHT_DYNSYM && !std::exchange(has_symbols, true)) {
      if (auto read = read_symbols(elf, section, *data, facts); !read) return read;
    }
    if (name != nullptr && name == std::string_view(".gnu_debuglink")) {
      const char* link = static_cast<const char*>(data->d_buf);
      facts.debug_link.assign(link, ::strnlen(link, data->d_size));
    }
  }
  if (!has_symbols) return fail("the file is not a shared library: it has no dynamic symbols");
  return {};
}

Result<Elf64_Ehdr> read_header(std::string_view bytes) {
  if (bytes.empty()) return fail("the file is empty");
  if (!std::string_view(ELFMAG).starts_with(bytes.substr(0, SELFMAG))) return fail("the file is not a shared library");
  if (auto whole = check_part(bytes, 0, sizeof(Elf64_Ehdr)); !whole) return pass_on(whole);
  const Elf64_Ehdr header = payload_of<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{});
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return fail("the file is for another architecture: it is not 64-bit little-endian");
  }
  if (header.e_phoff % alignof(Elf64_Phdr) != 0 || header.e_shoff % alignof(Elf64_Shdr) != 0) {
    return fail("the file's headers are misaligned");
  }
  auto whole = check_part(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)).and_then([&] {
    return check_part(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  });
  if (!whole) return pass_on(whole);
  return header;
}

}  // namespace

Result<ImageFacts> read_image(std::string_view bytes) {
  auto header = read_header(bytes);
  if (!header) return pass_on(header);
  [[maybe_unused]] static const unsigned version = ::elf_version(EV_CURRENT);
  // libelf writes to the bytes only to convert their order, which the header check rules out.
  const std::unique_ptr<Elf, decltype(&::elf_end)> elf(::elf_memory(const_cast<char*>(bytes.data()), bytes.size()),
                                                       ::elf_end);
  if (!elf || ::elf_kind(elf.get()) != ELF_K_ELF) return fail("the file is not a valid ELF file");
  ImageFacts facts;
  facts.machine = header->e_machine;
  facts.is_library = header->e_type == ET_DYN;
  auto read = check_segments(elf.get(), bytes, *header).and_then([&] {
    return read_sections(elf.get(), bytes, *header, facts);
  });
  if (!read) return pass_on(read);
  return facts;
}

}  // namespace swapgate
