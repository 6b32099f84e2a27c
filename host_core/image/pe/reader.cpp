#include "image/pe/reader.hpp"

#include "image/file_flaws.hpp"
#include "image/pe/file.hpp"

namespace swapgate::pe {
namespace {

// The start of a note, as identity.h writes it.
struct NoteHeader {
  std::uint32_t owner_size;
  std::uint32_t payload_size;
  std::uint32_t type;
  std::array<char, sizeof SWG_NOTE_OWNER> owner;
};

std::string machine_name(unsigned machine) {
  switch (machine) {
    case 0x8664: return "x86-64";
    case 0xaa64: return "AArch64";
    default: return concat("PE machine ", machine);
  }
}

// A linker may put zeros between the notes.
void read_identity(std::string_view bytes, ImageFacts& facts) {
  for (std::uint64_t offset = 0; const auto note = record_at<NoteHeader>(bytes, offset); offset += 4) {
    if (note->owner_size != note->owner.size() || std::memcmp(note->owner.data(), SWG_NOTE_OWNER, 4) != 0) continue;
    const std::string_view payload = bytes.substr(offset + sizeof *note, note->payload_size);
    if (note->type == SWG_NOTE_IDENTITY && !facts.identity) {
      facts.identity = record_at<swg_identity>(payload, 0);
      if (facts.identity) facts.identity->sdk_id[sizeof facts.identity->sdk_id - 1] = '\0';
    } else if (note->type == SWG_NOTE_ENGINE_STATE && payload.size() >= sizeof(swg_engine_state)) {
      facts.engine_state = up_to_zero(payload.substr(0, sizeof(swg_engine_state)));
    }
  }
}

SectionKind kind_of(const File::NamedSection& section) {
  if ((section.header.flags & SectionHeader::executable) != 0) return SectionKind::code;
  if (section.name == ".rdata") return SectionKind::constants;
  if ((section.header.flags & SectionHeader::writable) == 0) return SectionKind::other;
  for (const std::string_view loaders_own : {".idata", ".didat", ".CRT", ".tls", ".rsrc", ".reloc"}) {
    if (section.name == loaders_own) return SectionKind::other;
  }
  return SectionKind::statics;
}

std::uint64_t offset_of(const File::NamedSection& section) {
  return section.bytes.empty() ? 0 : section.header.file_offset;
}

std::string short_name_of(const File::NamedSection& section) {
  constexpr std::size_t name_limit = 32;
  return std::string(section.name.substr(0, name_limit));
}

std::vector<DebugSection> debug_sections_in(const File& file) {
  std::vector<DebugSection> sections;
  for (const File::NamedSection& each : file.sections()) {
    if (!each.name.starts_with(".debug_")) continue;
    sections.push_back({short_name_of(each), offset_of(each), each.bytes.size()});
  }
  return sections;
}

void add_sections(const File& file, ImageFacts& facts) {
  facts.debug_sections = debug_sections_in(file);
  for (const File::NamedSection& each : file.sections()) {
    if (each.name.starts_with(".debug_")) continue;
    const std::uint64_t begin = file.base() + each.header.address;
    const Section section{.name = short_name_of(each),
                          .kind = kind_of(each),
                          .range = {begin, begin + each.header.size},
                          .file_offset = offset_of(each),
                          .file_size = each.bytes.size()};
    facts.sections.push_back(section);
    if (section.kind == SectionKind::statics) facts.writable.push_back(section.range);
    // Of ".note.swapgate", most linkers keep eight letters, and LLD only what is before the second dot.
    if (each.name.starts_with(".note")) read_identity(each.bytes, facts);
    if (each.name == ".gnu_debuglink") facts.debug_link = up_to_zero(each.bytes);
  }
}

void read_tls(File& file, WindowsFacts& facts) {
  const Directory directory = file.directory(DirectoryKind::tls);
  if (directory.address == 0) return;
  const auto tls = file.read<TlsDirectory>(directory.address);
  facts.tls_template = {tls.template_begin, tls.template_end};
  for (std::uint64_t next = tls.callbacks; next != 0; next += sizeof next) {
    const auto callback = file.read<std::uint64_t>(next - file.base());
    if (callback == 0) break;
    facts.tls_callbacks.push_back(callback);
  }
}

void read_pdb_reference(File& file, WindowsFacts& facts) {
  const Directory directory = file.directory(DirectoryKind::debug);
  if (directory.address == 0) return;
  for (std::uint64_t index = 0; index < directory.size / sizeof(DebugEntry) && !file.is_damaged(); ++index) {
    const auto entry = file.read<DebugEntry>(directory.address + (index * sizeof(DebugEntry)));
    const auto record = record_at<CodeViewRecord>(file.bytes(), entry.file_offset);
    if (entry.type != DebugEntry::code_view || entry.size <= sizeof *record || !record) continue;
    if (record->signature != std::array{'R', 'S', 'D', 'S'}) continue;
    const std::uint64_t path_offset = entry.file_offset + sizeof *record;
    const std::string_view path = up_to_zero(file.bytes().substr(path_offset, entry.size - sizeof *record));
    // With no path, it is only the build id of a MinGW image.
    if (path.empty()) continue;
    facts.pdb = {.path = std::string(path), .path_offset = path_offset, .guid = record->guid, .age = record->age};
    return;
  }
}

}  // namespace

bool recognizes(std::string_view bytes) { return std::string_view("MZ").starts_with(bytes.substr(0, 2)); }

tl::expected<ImageFacts, Obstacle> examine(std::string_view bytes) {
  auto file = File::open(bytes);
  if (!file) return pass_on(file);
  const OptionalHeader& header = file->optional_header();
  ImageFacts facts{.format = ImageFormat::pe,
                   .architecture = machine_name(file->header().machine),
                   .is_library = (file->header().flags & FileHeader::library) != 0,
                   .extent = {file->base(), file->base() + header.image_size}};
  facts.windows.entry_point = header.entry_point != 0 ? file->base() + header.entry_point : 0;
  facts.windows.is_managed = file->directory(DirectoryKind::managed_code).address != 0;
  add_sections(*file, facts);
  if (file->is_damaged()) return no_library("its section headers are damaged");
  read_imports(*file, facts);
  if (file->is_damaged()) return no_library("its table of imports is damaged");
  read_exports(*file, facts);
  if (file->is_damaged()) return no_library("its table of exports is damaged");
  read_tls(*file, facts.windows);
  if (file->is_damaged()) return no_library("its TLS directory is damaged");
  read_pdb_reference(*file, facts.windows);  // The loader does not mind damage there.
  return facts;
}

std::vector<DebugSection> debug_sections_of(std::string_view bytes) {
  return File::open(bytes).map(debug_sections_in).value_or(std::vector<DebugSection>());
}

std::vector<Symbol> symbols_of(std::string_view bytes) {
  auto file = File::open(bytes);
  if (!file) return {};
  std::vector<Symbol> symbols;
  const std::string_view table = file->symbol_table();
  for (std::uint64_t offset = 0; offset < table.size(); offset += SymbolRecord::size) {
    const std::string_view record = table.substr(offset, SymbolRecord::size);
    const auto storage = static_cast<std::uint8_t>(record[SymbolRecord::storage_class]);
    offset += static_cast<std::uint8_t>(record[SymbolRecord::auxiliary_count]) * SymbolRecord::size;
    const std::size_t section = record_at<std::uint16_t>(record, SymbolRecord::section).value_or(0);
    if (section == 0 || section > file->sections().size()) continue;  // It is absolute, or not defined.
    if (storage != SymbolRecord::external && storage != SymbolRecord::file_local) continue;
    const std::string_view name =
        record.front() == '\0' ? file->long_name(record_at<std::uint32_t>(record, SymbolRecord::long_name).value_or(0))
                               : up_to_zero(record.substr(0, SymbolRecord::value));
    const std::uint64_t start = file->base() + file->sections()[section - 1].header.address;
    symbols.push_back({.name = name,
                       .address = start + record_at<std::uint32_t>(record, SymbolRecord::value).value_or(0),
                       .is_external = storage == SymbolRecord::external,
                       .is_section = name.starts_with('.')});
  }
  if (file->is_damaged()) return {};
  return symbols;
}

}  // namespace swapgate::pe
