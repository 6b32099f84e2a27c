// The records of a PE file, as Microsoft's "PE Format" specification lays them out.
#pragma once

#include <array>
#include <cstdint>

namespace swapgate::pe {

struct FileHeader {
  std::uint32_t signature;
  std::uint16_t machine;
  std::uint16_t section_count;
  std::uint32_t time_stamp;
  std::uint32_t symbols_offset;
  std::uint32_t symbol_count;
  std::uint16_t optional_header_size;
  std::uint16_t flags;

  static constexpr std::uint16_t executable = 0x0002;
  static constexpr std::uint16_t library = 0x2000;
};
static_assert(sizeof(FileHeader) == 24);

// In its 64-bit form, up to the directories.
struct OptionalHeader {
  std::uint16_t magic;
  std::array<std::uint8_t, 14> linker_and_sizes;
  std::uint32_t entry_point;
  std::uint32_t code_base;
  std::uint64_t image_base;
  std::array<std::uint8_t, 24> alignments_and_versions;
  std::uint32_t image_size;
  std::uint32_t headers_size;
  std::array<std::uint8_t, 44> subsystem_and_reserves;
  std::uint32_t directory_count;

  static constexpr std::uint16_t for_32_bits = 0x10b;
  static constexpr std::uint16_t for_64_bits = 0x20b;
};
static_assert(sizeof(OptionalHeader) == 112);

enum class DirectoryKind : std::uint8_t {
  exports = 0,
  imports = 1,
  certificates = 4,  // Its address is an offset in the file.
  debug = 6,
  tls = 9,
  delayed_imports = 13,
  managed_code = 14,
};

// Addresses of 32 bits count from the image's base.
struct Directory {
  std::uint32_t address;
  std::uint32_t size;
};

struct SectionHeader {
  std::array<char, 8> name;
  std::uint32_t size;
  std::uint32_t address;
  std::uint32_t file_size;
  std::uint32_t file_offset;
  std::array<std::uint8_t, 12> relocations_and_lines;
  std::uint32_t flags;

  static constexpr std::uint32_t executable = 0x20000000;
  static constexpr std::uint32_t writable = 0x80000000;
};
static_assert(sizeof(SectionHeader) == 40);

struct ExportDirectory {
  std::array<std::uint8_t, 12> stamp_and_version;
  std::uint32_t name;
  std::uint32_t first_ordinal;
  std::uint32_t address_count;
  std::uint32_t name_count;
  std::uint32_t addresses;
  std::uint32_t names;
  std::uint32_t name_indices;
};
static_assert(sizeof(ExportDirectory) == 40);

struct ImportDescriptor {
  std::uint32_t lookups;
  std::uint32_t time_stamp;
  std::uint32_t forwarder_chain;
  std::uint32_t name;
  std::uint32_t slots;
};

struct DelayedImportDescriptor {
  std::uint32_t attributes;
  std::uint32_t name;
  std::uint32_t handle;
  std::uint32_t slots;
  std::uint32_t lookups;
  std::array<std::uint32_t, 3> binding;
};

struct DebugEntry {
  std::array<std::uint8_t, 12> stamp_and_version;
  std::uint32_t type;
  std::uint32_t size;
  std::uint32_t address;
  std::uint32_t file_offset;

  static constexpr std::uint32_t code_view = 2;
};
static_assert(sizeof(DebugEntry) == 28);

// The PDB's path follows it.
struct CodeViewRecord {
  std::array<char, 4> signature;
  std::array<std::uint8_t, 16> guid;
  std::uint32_t age;
};

struct TlsDirectory {
  std::uint64_t template_begin;
  std::uint64_t template_end;
  std::uint64_t index;
  std::uint64_t callbacks;
};

// It is not aligned, so its fields are given by their offsets.
struct SymbolRecord {
  static constexpr std::uint64_t size = 18;
  static constexpr std::uint64_t long_name = 4;
  static constexpr std::uint64_t value = 8;
  static constexpr std::uint64_t section = 12;
  static constexpr std::uint64_t storage_class = 16;
  static constexpr std::uint64_t auxiliary_count = 17;

  static constexpr std::uint8_t external = 2;
  static constexpr std::uint8_t file_local = 3;
};

}  // namespace swapgate::pe
