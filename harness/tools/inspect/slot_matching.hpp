// Says which old member each new member of a record stands for. Bytes count, so members may be renamed, or wrapped in
// a struct, a base or an array, as long as each keeps its place.
#pragma once

#include <functional>

#include "debug_info/type_view.hpp"

namespace swapgate::harness {

// The slots of an old and a new record, in pairs and left over.
struct SlotMatching {
  std::vector<std::pair<Slot, Slot>> pairs;  // Old and new, by the new one's offset. The offsets may differ.
  std::vector<Slot> added;
  std::vector<Slot> removed;
};

// The members of a slot's record, or nothing if it is not to be taken apart.
using SlotOpener = std::function<std::optional<std::vector<Slot>>(const TypeView&)>;

SlotMatching match_slots(std::vector<Slot> old_slots, std::vector<Slot> new_slots, const SlotOpener& open_old,
                         const SlotOpener& open_new);
bool overlap(const Slot& one, const Slot& other);

}  // namespace swapgate::harness
