// The offsets are those of Microsoft's "PE Format".
#include "targets/wine/pe_editor.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace swapgate::harness {
namespace {

// From the PE signature.
constexpr std::size_t machine_field = 4;
constexpr std::size_t section_count_field = 6;
constexpr std::size_t optional_size_field = 20;
constexpr std::size_t optional_header = 24;
constexpr std::size_t export_directory = optional_header + 112;
constexpr std::size_t debug_directory = optional_header + 160;
// From the start of a CodeView record.
constexpr std::size_t guid_field = 4;
constexpr std::size_t path_field = 24;

struct PeSection {
  std::uint64_t name;
  std::uint32_t memory_size, address, file_size, file_offset;
  std::uint32_t relocations, lines, counts, flags;
};

struct PeDebugEntry {
  std::uint32_t flags, time, version, type, size, address, file_offset;
};

// Zero past the end.
template <class Value>
Value field_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class Value>
void set_field(std::string& bytes, std::size_t offset, Value value) {
  if (offset + sizeof value <= bytes.size()) std::memcpy(bytes.data() + offset, &value, sizeof value);
}

std::size_t signature_offset(std::string_view dll) { return field_at<std::uint32_t>(dll, 0x3c); }

std::vector<PeSection> pe_sections(std::string_view dll) {
  if (!is_pe(dll)) return {};
  const std::size_t header = signature_offset(dll);
  const std::size_t table = header + optional_header + field_at<std::uint16_t>(dll, header + optional_size_field);
  std::vector<PeSection> sections(field_at<std::uint16_t>(dll, header + section_count_field));
  for (std::size_t index = 0; index < sections.size(); ++index)
    sections[index] = field_at<PeSection>(dll, table + (index * sizeof(PeSection)));
  return sections;
}

// The offset of the debug directory's entry that has a whole CodeView record.
std::optional<std::size_t> codeview_entry(std::string_view dll) {
  const std::size_t directory = signature_offset(dll) + debug_directory;
  const auto address = field_at<std::uint32_t>(dll, directory);
  const auto size = field_at<std::uint32_t>(dll, directory + 4);
  for (const PeSection& section : pe_sections(dll)) {
    if (address < section.address || address - section.address >= section.file_size) continue;
    const std::size_t first = std::size_t{section.file_offset} + (address - section.address);
    for (std::size_t at = first; at < std::min(first + size, dll.size()); at += sizeof(PeDebugEntry)) {
      const auto entry = field_at<PeDebugEntry>(dll, at);
      const bool is_whole = entry.size > path_field && std::size_t{entry.file_offset} + entry.size <= dll.size();
      if (is_whole && dll.substr(entry.file_offset).starts_with("RSDS")) return at;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_pe(std::string_view bytes) {
  return bytes.starts_with("MZ") && field_at<std::uint32_t>(bytes, signature_offset(bytes)) == 0x4550;
}

std::optional<PdbReference> pdb_reference_in(std::string_view dll) {
  const auto at = codeview_entry(dll);
  if (!at) return std::nullopt;
  const auto entry = field_at<PeDebugEntry>(dll, *at);
  const std::string_view record = dll.substr(entry.file_offset, entry.size);
  const std::string_view path = record.substr(path_field);
  return PdbReference{.guid = std::string(record.substr(guid_field, 16)),
                      .path = std::string(path.substr(0, path.find('\0')))};
}

bool set_pdb_reference(std::string& dll, const PdbReference& reference) {
  const auto at = codeview_entry(dll);
  if (!at) return false;
  auto entry = field_at<PeDebugEntry>(dll, *at);
  const std::size_t room = entry.size - path_field;
  if (reference.path.size() >= room) return false;
  dll.replace(entry.file_offset + guid_field, reference.guid.size(), reference.guid);
  dll.replace(entry.file_offset + path_field, room, reference.path + std::string(room - reference.path.size(), '\0'));
  entry.size = static_cast<std::uint32_t>(path_field + reference.path.size() + 1);
  set_field(dll, *at, entry);
  return true;
}

void claim_to_be_for_arm(std::string& dll) {
  if (is_pe(dll)) set_field(dll, signature_offset(dll) + machine_field, std::uint16_t{0xaa64});
}

void hide_exports(std::string& dll) {
  if (is_pe(dll)) set_field(dll, signature_offset(dll) + export_directory, std::uint64_t{0});
}

std::size_t last_kept_byte(std::string_view dll) {
  constexpr std::uint32_t discardable = 0x02000000;
  std::size_t end = 1;
  for (const PeSection& section : pe_sections(dll)) {
    if ((section.flags & discardable) == 0)
      end = std::max(end, std::size_t{section.file_offset} + std::min(section.file_size, section.memory_size));
  }
  return end - 1;
}

}  // namespace swapgate::harness
