#include "targets/wine/pe_editor.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "image/pe/file.hpp"

namespace swapgate::harness {
namespace {

using pe::CodeViewRecord;
using pe::DebugEntry;

// For a field that is known to lie within the bytes.
template <class Value>
void set_field(std::string& bytes, std::size_t offset, Value value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

// The DOS header points to it.
std::size_t file_header_offset(std::string_view dll) { return pe::record_at<std::uint32_t>(dll, 0x3c).value_or(0); }

struct PlacedDebugEntry {
  std::size_t offset = 0;
  DebugEntry entry;
};

// The debug directory's entry that has a whole CodeView record.
std::optional<PlacedDebugEntry> codeview_entry(std::string_view dll) {
  const auto file = pe::File::open(dll);
  const pe::Directory directory = file ? file->directory(pe::DirectoryKind::debug) : pe::Directory{};
  const pe::File::NamedSection* section = file ? file->section_at(directory.address) : nullptr;
  if (section == nullptr) return std::nullopt;
  const std::size_t first = std::size_t{section->header.file_offset} + (directory.address - section->header.address);
  for (std::size_t at = first; at < std::min(first + directory.size, dll.size()); at += sizeof(DebugEntry)) {
    const DebugEntry entry = pe::record_at<DebugEntry>(dll, at).value_or(DebugEntry{});
    const bool is_whole =
        entry.size > sizeof(CodeViewRecord) && std::size_t{entry.file_offset} + entry.size <= dll.size();
    if (is_whole && dll.substr(entry.file_offset).starts_with("RSDS")) return PlacedDebugEntry{at, entry};
  }
  return std::nullopt;
}

}  // namespace

bool is_pe(std::string_view bytes) { return bytes.starts_with("MZ") && pe::File::open(bytes); }

std::optional<PdbReference> pdb_reference_in(std::string_view dll) {
  const auto found = codeview_entry(dll);
  if (!found) return std::nullopt;
  const std::string_view record = dll.substr(found->entry.file_offset, found->entry.size);
  return PdbReference{.guid = std::string(record.substr(offsetof(CodeViewRecord, guid), sizeof CodeViewRecord::guid)),
                      .path = std::string(pe::up_to_zero(record.substr(sizeof(CodeViewRecord))))};
}

bool set_pdb_reference(std::string& dll, const PdbReference& reference) {
  auto found = codeview_entry(dll);
  if (!found) return false;
  DebugEntry& entry = found->entry;
  const std::size_t room = entry.size - sizeof(CodeViewRecord);
  if (reference.path.size() >= room) return false;
  dll.replace(entry.file_offset + offsetof(CodeViewRecord, guid), reference.guid.size(), reference.guid);
  dll.replace(entry.file_offset + sizeof(CodeViewRecord), room,
              reference.path + std::string(room - reference.path.size(), '\0'));
  entry.size = static_cast<std::uint32_t>(sizeof(CodeViewRecord) + reference.path.size() + 1);
  set_field(dll, found->offset, entry);
  return true;
}

void claim_to_be_for_arm(std::string& dll) {
  if (is_pe(dll)) set_field(dll, file_header_offset(dll) + offsetof(pe::FileHeader, machine), std::uint16_t{0xaa64});
}

// That of the exports is the first directory.
void hide_exports(std::string& dll) {
  const auto file = pe::File::open(dll);
  if (!file || file->directory(pe::DirectoryKind::exports).address == 0) return;
  set_field(dll, file_header_offset(dll) + sizeof(pe::FileHeader) + sizeof(pe::OptionalHeader), pe::Directory{});
}

std::size_t last_kept_byte(std::string_view dll) {
  constexpr std::uint32_t discardable = 0x02000000;
  const auto file = pe::File::open(dll);
  if (!file) return 0;
  std::size_t end = 1;
  for (const pe::File::NamedSection& section : file->sections()) {
    if ((section.header.flags & discardable) == 0)
      end = std::max(end, section.header.file_offset + section.bytes.size());
  }
  return end - 1;
}

}  // namespace swapgate::harness
