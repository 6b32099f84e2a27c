#include "tools/inspect/object_model.hpp"

#include <algorithm>
#include <bit>

#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {
namespace {

constexpr int member_depth_limit = 200;
constexpr std::uint64_t word_bytes = 8;

bool is_byte(const TypeView& type) {
  return type.shape() != Shape::record && type.size() == 1 && type.encoding() != Encoding::truth;
}

bool is_float(const TypeView& type) {
  return type.shape() == Shape::number && (type.encoding() == Encoding::real || type.encoding() == Encoding::complex);
}

}  // namespace

std::uint64_t round_up(std::uint64_t offset, std::uint64_t alignment) {
  return alignment == 0 ? offset : (offset + alignment - 1) / alignment * alignment;
}

bool is_empty_record(const TypeView& type, int depth) {
  if (type.shape() != Shape::record || type.is_only_declared() || type.size() > 1 || depth > 8) return false;
  return std::ranges::all_of(type.slots(), [&](const Slot& slot) { return is_empty_record(slot.type, depth + 1); });
}

TypeView element_of(TypeView type) {
  for (int depth = 0; depth < member_depth_limit && type.shape() == Shape::array; ++depth) type = type.inner();
  return type;
}

TypeView ObjectModel::defined(const TypeView& type) const {
  if (!type.is_only_declared()) return type;
  const std::vector<TypeView> definitions = index_.definitions_of(type);
  return definitions.empty() ? type : definitions.front();
}

std::optional<std::uint64_t> ObjectModel::alignment_of(const TypeView& type, int depth) const {
  if (depth > member_depth_limit) return std::nullopt;
  switch (type.shape()) {
    case Shape::nothing:
    case Shape::function: return std::nullopt;
    case Shape::pointer:
    case Shape::member_pointer: return pointer_bytes();
    case Shape::number:
    case Shape::enumeration: return type.size().value_or(1) / (type.encoding() == Encoding::complex ? 2 : 1);
    case Shape::array:
      if (type.stated_alignment() != 0) return type.stated_alignment();
      return alignment_of(type.inner(), depth + 1);
    case Shape::record: break;
  }
  const TypeView record = defined(type);
  if (record.is_only_declared()) return std::nullopt;
  if (alignments_.try_emplace(record.entry.key()).second) {
    const auto alignment = record_alignment(record, depth);
    alignments_[record.entry.key()] = alignment;
  }
  return alignments_[record.entry.key()];
}

std::optional<std::uint64_t> ObjectModel::record_alignment(const TypeView& record, int depth) const {
  const std::uint64_t size = record.size().value_or(1);
  std::uint64_t alignment = std::max<std::uint64_t>(record.stated_alignment(), 1);
  for (const Slot& slot : record.slots()) {
    const auto wanted = alignment_of(slot.type, depth + 1);
    if (!wanted || *wanted == 0) return std::nullopt;
    // A packed record grants less than its members want.
    const bool is_placed = slot.bit_size != 0 || slot.is_virtual_base || (slot.bit_offset / 8) % *wanted == 0;
    if (is_placed && size % *wanted == 0) alignment = std::max(alignment, *wanted);
  }
  return alignment;
}

std::optional<bool> ObjectModel::is_passed_by_reference(const TypeView& type, int depth) const {
  const TypeView record = defined(element_of(type));
  if (record.shape() != Shape::record) return false;
  if (record.is_only_declared() || depth > member_depth_limit) return std::nullopt;
  if (record.passing() != Passing::as_its_members) return record.passing() == Passing::by_reference;
  if (const auto [known, is_new] = passings_.try_emplace(record.entry.key()); !is_new) return known->second;
  std::optional<bool> answer = false;
  for (const Slot& slot : record.slots()) {
    const std::optional<bool> of_slot = slot.is_virtual_base ? true : is_passed_by_reference(slot.type, depth + 1);
    if (of_slot != false) answer = of_slot;
    if (of_slot == true) break;
  }
  passings_[record.entry.key()] = answer;
  return answer;
}

std::optional<bool> ObjectModel::is_returned_by_reference(const TypeView& type) const {
  if (type.shape() == Shape::record && defined(type).passing() == Passing::returned_by_reference) return true;
  return is_passed_by_reference(type);
}

bool ObjectModel::may_be_passed_directly(const TypeView& type, bool is_result) const {
  const std::uint64_t size = size_of(type).value_or(1);
  if (is_windows()) return size <= word_bytes && std::has_single_bit(size);
  return !is_result || size <= largest_in_registers;
}

std::optional<std::bitset<2>> ObjectModel::integer_words_of(const TypeView& type) const {
  if (is_windows()) return std::bitset<2>(is_float(type) ? 0 : 1);  // Even a record of floats is an integer there.
  return system_v_integer_words_of(type);
}

std::optional<std::bitset<2>> ObjectModel::system_v_integer_words_of(const TypeView& type) const {
  constexpr std::size_t parts_limit = 1000;
  const bool has_registers = index_.debug().format() != ImageFormat::wasm;
  if (size_of(type) > largest_in_registers || !has_registers) return std::nullopt;
  std::bitset<2> words;
  std::vector<std::pair<TypeView, std::uint64_t>> parts{{type, 0}};  // With their offsets.
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const TypeView part = defined(parts[next].first);
    const std::uint64_t offset = parts[next].second;
    if (part.is_only_declared() || parts.size() > parts_limit) return std::nullopt;
    if (offset >= largest_in_registers) continue;
    if (part.shape() == Shape::record) {
      for (const Slot& slot : part.slots()) parts.emplace_back(slot.type, offset + (slot.bit_offset / 8));
    } else if (part.shape() == Shape::array) {
      if (part.stated_alignment() != 0) continue;  // A vector of the processor.
      const std::uint64_t stride = size_of(part.inner()).value_or(0);
      const std::uint64_t count = std::min(part.count().value_or(0), largest_in_registers);
      for (std::uint64_t index = 0; index < count; ++index) parts.emplace_back(part.inner(), offset + (index * stride));
    } else if (!is_float(part)) {
      words.set(offset / word_bytes);
      if (part.size() > word_bytes) words.set();
    }
  }
  return words;
}

ObjectModel::FixedPart ObjectModel::fixed_part_of(const TypeView& record, int depth) const {
  if (const auto [known, is_new] = fixed_parts_.try_emplace(record.entry.key()); !is_new) return known->second;
  FixedPart part{.end = record.has_vtable() ? pointer_bytes() : 0};
  for (const Slot& slot : record.slots()) {
    const TypeView type = defined(slot.type);
    const std::uint64_t bits = slot.bit_size != 0 ? slot.bit_size : 8 * type.size().value_or(0);
    std::uint64_t end = (slot.bit_offset + bits + 7) / 8;
    // A base with nothing but a vtable pointer shares that of its heir.
    const bool takes_room = !is_empty_record(type) && (!type.has_vtable() || type.size() > pointer_bytes());
    if (slot.is_virtual_base && takes_room && !part.first_virtual_base) part.first_virtual_base = type;
    part.is_padded |= slot.name == virtual_bases_slot_name;
    if (slot.is_base && (type.has_vtable() || is_windows()) && depth < member_depth_limit) {
      const FixedPart of_base = fixed_part_of(type, depth + 1);
      end = (slot.bit_offset / 8) + of_base.end;
      part.is_padded |= of_base.is_padded;
      if (!part.first_virtual_base) part.first_virtual_base = of_base.first_virtual_base;
    }
    if (!slot.is_virtual_base && !is_empty_record(type)) part.end = std::max(part.end, end);
  }
  fixed_parts_[record.entry.key()] = part;
  return part;
}

std::optional<std::uint64_t> ObjectModel::virtual_base_offset(const TypeView& type) const {
  if (std::ranges::none_of(type.slots(), &Slot::is_base)) return std::nullopt;
  const FixedPart part = fixed_part_of(type, 0);
  if (!part.first_virtual_base) return std::nullopt;
  return round_up(round_up(part.end, part.is_padded ? word_bytes : 1),
                  alignment_of(*part.first_virtual_base).value_or(1));
}

bool ObjectModel::has_raw_storage(const TypeView& type, int depth) const {
  const TypeView element = defined(element_of(type));
  if (element.shape() == Shape::pointer) return !element.inner().entry || is_byte(element.inner());
  if (element.shape() != Shape::record) return type.shape() == Shape::array && is_byte(element);
  if (depth > member_depth_limit || element.is_only_declared()) return false;
  const std::string_view name = without_arguments(element.own_name());
  if (index_.is_standard(element) && is_among(name, "vector unique_ptr shared_ptr array")) {
    const std::vector<TemplateArgument> arguments = element.template_arguments();
    if (arguments.empty()) return false;
    const TypeView held = element_of(arguments.front().type);
    return !held.entry || is_byte(held) || has_raw_storage(held, depth + 1);
  }
  if (index_.is_standard(element) && name != "type") return false;  // That is std::aligned_storage's.
  if (const auto [known, is_new] = raw_storages_.try_emplace(element.entry.key()); !is_new) return known->second;
  const bool has_some =
      std::ranges::any_of(element.slots(), [&](const Slot& slot) { return has_raw_storage(slot.type, depth + 1); });
  raw_storages_[element.entry.key()] = has_some;
  return has_some;
}

}  // namespace swapgate::harness
