// What the ABIs of x86-64 and of C++ derive from a type, and the debug info does not state.
#pragma once

#include <bitset>
#include <unordered_map>

#include "debug_info/type_index.hpp"

namespace swapgate::harness {

inline constexpr std::uint64_t largest_in_registers = 16;  // In bytes.

// Answers for the types of one library. It gives nothing where that only declares a part of the type.
class ObjectModel {
 public:
  explicit ObjectModel(const TypeIndex& index) : index_(index) {}

  [[nodiscard]] std::uint64_t pointer_bytes() const { return index_.debug().pointer_bytes(); }
  // The type itself, or its first definition if it is only declared and has one.
  [[nodiscard]] TypeView defined(const TypeView& type) const;
  [[nodiscard]] std::optional<std::uint64_t> size_of(const TypeView& type) const { return defined(type).size(); }
  [[nodiscard]] std::optional<std::uint64_t> alignment_of(const TypeView& type, int depth = 0) const;
  // Whether a caller passes its address, where it would otherwise pass its bytes.
  [[nodiscard]] std::optional<bool> is_passed_by_reference(const TypeView& type, int depth = 0) const;
  [[nodiscard]] std::optional<bool> is_returned_by_reference(const TypeView& type) const;
  // False if it goes by a hidden pointer whatever its class: a large result, or on Windows also such a parameter.
  [[nodiscard]] bool may_be_passed_directly(const TypeView& type, bool is_result) const;
  // Which words of a small object are passed in integer registers, and not in those for floats. Nothing for a large
  // one.
  [[nodiscard]] std::optional<std::bitset<2>> integer_words_of(const TypeView& type) const;
  // Where a complete object has the first virtual base that takes room. Nothing if it has none.
  [[nodiscard]] std::optional<std::uint64_t> virtual_base_offset(const TypeView& type) const;
  // Whether a record has a void*, or bytes or a pointer to bytes, in which it could keep objects of any type.
  [[nodiscard]] bool has_raw_storage(const TypeView& type, int depth = 0) const;

 private:
  // What lies before a class's virtual bases.
  struct FixedPart {
    std::uint64_t end = 0;
    std::optional<TypeView> first_virtual_base;
    bool is_padded = false;  // To a whole word, as under Microsoft's ABI.
  };

  [[nodiscard]] bool is_windows() const { return index_.debug().format() == ImageFormat::pe; }
  [[nodiscard]] std::optional<std::bitset<2>> system_v_integer_words_of(const TypeView& type) const;
  [[nodiscard]] FixedPart fixed_part_of(const TypeView& record, int depth) const;
  [[nodiscard]] std::optional<std::uint64_t> record_alignment(const TypeView& record, int depth) const;

  const TypeIndex& index_;
  // By entry. They also end the search in damaged debug info, where a type may contain itself.
  mutable std::unordered_map<const void*, std::optional<std::uint64_t>> alignments_;
  mutable std::unordered_map<const void*, std::optional<bool>> passings_;
  mutable std::unordered_map<const void*, FixedPart> fixed_parts_;
  mutable std::unordered_map<const void*, bool> raw_storages_;
};

std::uint64_t round_up(std::uint64_t offset, std::uint64_t alignment);
// It has no bytes to misread.
bool is_empty_record(const TypeView& type, int depth = 0);
// What it is an array of, or else itself.
TypeView element_of(TypeView type);

}  // namespace swapgate::harness
