#include "tools/inspect/slot_matching.hpp"

#include <algorithm>
#include <map>

#include "swapgate/outcome.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t longest_array_opened = 64;
constexpr std::size_t opened_slots_limit = 100'000;
// Each level of nesting goes over all unpaired slots again, and in damaged debug info a type may contain itself.
constexpr std::size_t visited_slots_limit = 1'000'000;

// Slots of one kind are compared as they are. Others are first taken apart.
std::string_view kind_of(const Slot& slot) {
  const Shape shape = slot.type.shape();
  if (shape == Shape::record) return "record ";
  if (shape == Shape::array) return "array ";
  return "scalar ";
}

bool is_composite(const Slot& slot) { return slot.type.shape() == Shape::record || slot.type.shape() == Shape::array; }

// Pairs slots by ever weaker likenesses, and takes apart those that are left.
class SlotMatcher {
 public:
  SlotMatcher(std::vector<Slot> old_slots, std::vector<Slot> new_slots)
      : matching_{.added = std::move(new_slots), .removed = std::move(old_slots)} {}

  SlotMatching match(const SlotOpener& open_old, const SlotOpener& open_new) {
    const auto place = [](const Slot& slot) { return concat(slot.bit_offset, " ", slot.discriminant.value_or(0)); };
    for (std::size_t visited = 0;; visited += matching_.added.size() + matching_.removed.size()) {
      if (visited > visited_slots_limit) throw Unreadable("a changed type is made of itself, or is nested too deeply");
      pair_by([&](const Slot& slot) { return concat(kind_of(slot), slot.name, " ", place(slot)); });
      pair_by([&](const Slot& slot) { return concat(kind_of(slot), slot.name); });
      // A renamed record keeps its size; one that wraps several old members does not.
      pair_by([&](const Slot& slot) {
        return !is_composite(slot) ? "" : concat(kind_of(slot), place(slot), " ", slot.type.size().value_or(0));
      });
      const bool opened_old = open_records(matching_.removed, open_old);
      if (open_records(matching_.added, open_new) || opened_old) continue;
      if (matching_.added.empty() || matching_.removed.empty()) break;
      const bool opened_old_array = open_arrays(matching_.removed);
      if (!open_arrays(matching_.added) && !opened_old_array) break;
    }
    pair_by([](const Slot& slot) { return slot.name; });
    pair_by([&](const Slot& slot) { return slot.is_vtable_pointer() ? "" : place(slot); });
    std::ranges::sort(matching_.pairs, {},
                      [](const auto& pair) { return std::tie(pair.second.bit_offset, pair.second.path); });
    return std::move(matching_);
  }

 private:
  // An empty key matches nothing.
  template <class Key>
  void pair_by(Key key_of) {
    if (matching_.added.empty() || matching_.removed.empty()) return;
    std::vector<Slot>& olds = matching_.removed;
    std::multimap<std::string, std::size_t> unpaired;
    for (std::size_t index = 0; index < olds.size(); ++index) unpaired.emplace(key_of(olds[index]), index);
    std::vector<bool> is_paired(olds.size());
    std::erase_if(matching_.added, [&](const Slot& slot) {
      const std::string key = key_of(slot);
      const auto old = unpaired.lower_bound(key);
      if (key.empty() || old == unpaired.end() || old->first != key) return false;
      matching_.pairs.emplace_back(olds[old->second], slot);
      is_paired[old->second] = true;
      unpaired.erase(old);
      return true;
    });
    std::vector<Slot> rest;
    for (std::size_t index = 0; index < olds.size(); ++index) {
      if (!is_paired[index]) rest.push_back(std::move(olds[index]));
    }
    olds = std::move(rest);
  }

  template <class Open>
  bool replace_by_parts(std::vector<Slot>& slots, Open open) {
    bool has_opened = false;
    for (Slot& slot : std::exchange(slots, {})) {
      auto parts = slot.is_variant || slot.is_virtual_base ? std::nullopt : open(slot);
      if (!parts) {
        slots.push_back(std::move(slot));
        continue;
      }
      has_opened = true;
      opened_slots_ += parts->size() + 1;
      if (opened_slots_ > opened_slots_limit) throw Unreadable("a changed type has over 100,000 parts");
      for (Slot& part : *parts) {
        part.bit_offset += slot.bit_offset;
        if (slot.path.size() < 200) part.path.insert(0, slot.path);
        part.is_alternative |= slot.is_alternative;
        if (slot.declaration) part.declaration = slot.declaration;
        slots.push_back(std::move(part));
      }
    }
    return has_opened;
  }

  bool open_records(std::vector<Slot>& slots, const SlotOpener& open) {
    return replace_by_parts(
        slots, [&](const Slot& slot) { return slot.type.shape() == Shape::record ? open(slot.type) : std::nullopt; });
  }

  bool open_arrays(std::vector<Slot>& slots) {
    return replace_by_parts(slots, [](const Slot& slot) -> std::optional<std::vector<Slot>> {
      if (slot.type.shape() != Shape::array) return std::nullopt;
      const auto count = slot.type.count();
      if (!count || *count > longest_array_opened) return std::nullopt;
      const TypeView element = slot.type.inner();
      std::vector<Slot> elements;
      for (std::uint64_t index = 0; index < *count; ++index) {
        const std::string step = concat("[", index, "]");
        elements.push_back({.name = slot.name.substr(0, 200) + step,
                            .path = step,
                            .bit_offset = 8 * index * element.size().value_or(0),
                            .type = element});
      }
      return elements;
    });
  }

  SlotMatching matching_;
  std::size_t opened_slots_ = 0;
};

}  // namespace

SlotMatching match_slots(std::vector<Slot> old_slots, std::vector<Slot> new_slots, const SlotOpener& open_old,
                         const SlotOpener& open_new) {
  return SlotMatcher(std::move(old_slots), std::move(new_slots)).match(open_old, open_new);
}

bool overlap(const Slot& one, const Slot& other) {
  const auto end_of = [](const Slot& slot) {
    return slot.bit_offset + (slot.bit_size != 0 ? slot.bit_size : 8 * slot.type.size().value_or(1));
  };
  return one.bit_offset < end_of(other) && other.bit_offset < end_of(one);
}

}  // namespace swapgate::harness
