// A module's debug info as a tree in DWARF's terms, whatever its format is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace swapgate {

// DWARF's own numbers, for the few that describe a type's layout. A reader may give others.
enum class Tag : std::uint16_t {
  none = 0,
  array = 0x01,
  class_type = 0x02,
  enumeration = 0x04,
  member = 0x0d,
  pointer = 0x0f,
  reference = 0x10,
  unit = 0x11,
  structure = 0x13,
  type_name = 0x16,
  union_type = 0x17,
  base_class = 0x1c,
  dimension = 0x21,
  number = 0x24,
  const_type = 0x26,
  enumerator = 0x28,
  function = 0x2e,
  variable = 0x34,
  volatile_type = 0x35,
  restrict_type = 0x37,
  name_space = 0x39,
  atomic_type = 0x47,
};

enum class Attribute : std::uint16_t {
  sibling = 0x01,
  location = 0x02,
  name = 0x03,
  byte_size = 0x0b,
  bit_offset = 0x0c,
  bit_size = 0x0d,
  value = 0x1c,
  upper_bound = 0x2f,
  abstract_origin = 0x31,
  artificial = 0x34,
  count = 0x37,
  member_offset = 0x38,
  declaration = 0x3c,
  encoding = 0x3e,
  specification = 0x47,
  type = 0x49,
  signature = 0x69,
  data_bit_offset = 0x6b,
  string_offsets_base = 0x72,
  addresses_base = 0x73,
  defaulted = 0x8b,
};

enum class NumberForm : std::uint8_t {
  none = 0,
  boolean = 2,
  complex = 3,
  real = 4,
  signed_number = 5,
  signed_letter = 6,
  unsigned_number = 7,
};

// One node. It lasts as long as its reader.
struct DebugEntry {
  void* place = nullptr;  // No other entry has the same.
  void* unit = nullptr;   // These two are the reader's own.
  void* form = nullptr;
};

// What is damaged reads as absent.
class DebugEntries {
 public:
  DebugEntries() = default;
  DebugEntries(const DebugEntries&) = delete;
  DebugEntries& operator=(const DebugEntries&) = delete;
  virtual ~DebugEntries() = default;

  // Whether a list that it has given was cut short, and so may hide a member.
  [[nodiscard]] virtual bool has_lost_entries() const { return false; }
  virtual std::vector<DebugEntry> units() = 0;
  virtual std::vector<DebugEntry> children(DebugEntry entry) = 0;
  virtual Tag tag(DebugEntry entry) = 0;
  virtual bool has(DebugEntry entry, Attribute attribute) = 0;
  // Of a variable, from the start of its image.
  virtual std::optional<std::uint64_t> address(DebugEntry entry) = 0;

  // These three also look in the declaration that the entry completes.
  virtual std::string_view name(DebugEntry entry) = 0;
  virtual std::optional<std::uint64_t> number(DebugEntry entry, Attribute attribute) = 0;
  virtual std::optional<DebugEntry> reference(DebugEntry entry, Attribute attribute) = 0;
};

}  // namespace swapgate
