// Compares two records: their members, bases, vtables and sizes.
#include <algorithm>

#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t malloc_alignment = 16;
constexpr std::size_t additions_shown = 20;

std::string offset_of(const Slot& slot) {
  if (slot.is_virtual_base) return concat("place ", (slot.bit_offset & 0xffffU) + 1, " among the virtual bases");
  return concat("offset ", slot.bit_offset / 8, slot.bit_size != 0 ? concat(", bit ", slot.bit_offset % 8) : "");
}

// A standard policy type is compared as its container's argument.
std::vector<Slot> filled_slots_of(const TypeView& record) {
  std::vector<Slot> slots = record.slots();
  std::erase_if(slots, [](const Slot& slot) { return !slot.is_variant && is_empty_record(slot.type); });
  return slots;
}

}  // namespace

std::optional<std::vector<Slot>> LayoutComparison::open(const TypeIndex& index, const TypeView& record) const {
  const bool is_standard = index.is_standard(record);
  const StandardTemplate::Role role = standard_template(without_arguments(record.own_name())).role;
  if (is_standard && !record.entry.is_zig() && role != StandardTemplate::Role::aggregate) return {};
  const std::vector<TypeView> definitions = index.definitions_of(record);
  if (definitions.empty() || is_opaque(index.qualified_name(record))) return {};
  std::vector<Slot> slots = filled_slots_of(definitions.front());
  for (Slot& slot : slots) {
    if (is_standard && slot.name.starts_with('_')) slot.path.clear();
  }
  return slots;
}

void LayoutComparison::compare_records(const Pair& pair) {
  const Key key(pair.before.entry.key(), pair.after.entry.key());
  const bool is_standard = new_.is_standard(pair.after) || old_.is_standard(pair.before);
  const std::string_view name = without_arguments(pair.after.own_name());
  if (is_standard && name == "any") report_untyped(pair.place);
  if (pair.after.entry.is_rust() && std::ranges::count(pair.after.slots(), "vtable", &Slot::name) > 0) {
    return warn_of_code(pair.place, "a trait object");
  }
  if (is_standard && pair.after.entry.is_zig() && compare_zig_record(pair)) return;
  if (is_first_visit(pair)) {
    const std::size_t errors_before = errors_;
    if (!is_standard || !compare_standard(pair)) compare_members(pair, is_standard);
    if (errors_ > errors_before) changed_.insert(key);
  }
  if (!changed_.contains(key)) compare_size(pair);
  if (!is_standard) compare_derived(pair);
}

void LayoutComparison::compare_members(Pair pair, bool is_standard) {
  if (!is_standard) pair.place = inside(pair);
  // The void* of a container lead to its elements.
  const bool is_container = is_standard ? !open(new_, pair.after) : compare_stored_arguments(pair);
  if (is_container) pair.place.role = std::max(pair.place.role, Role::storage);
  const std::size_t errors_before = errors_;
  compare_slots(pair, filled_slots_of(pair.before), filled_slots_of(pair.after));
  if (errors_ == errors_before) compare_virtual_base(pair);
  compare_virtuals(pair);
}

LayoutComparison::Place LayoutComparison::place_of(const Pair& pair, const Slot& slot) {
  const bool is_users = !new_.is_standard(pair.after);
  const bool is_shown = is_users || slot.name == "first" || slot.name == "second";
  Place place = below(pair.place, is_shown ? slot.path : "");
  place.steps_from_field = 0;
  if (!is_users || pair.after.shape() != Shape::record) return place;
  place.declaration = slot.declaration.line() ? slot.declaration : pair.after.entry;
  const std::string type = new_.qualified_name(pair.after);
  place.field = slot.path.empty() ? concat(slot.name, " of ", type) : concat(type, "::", slot.path.substr(1));
  return place;
}

void LayoutComparison::compare_slots(const Pair& pair, std::vector<Slot> olds, std::vector<Slot> news) {
  const SlotMatching matching = match_slots(
      std::move(olds), std::move(news), [&](const TypeView& type) { return open(old_, type); },
      [&](const TypeView& type) { return open(new_, type); });
  compare_unpaired(pair, matching);
  compare_paired(pair, matching);
}

void LayoutComparison::compare_paired(const Pair& pair, const SlotMatching& matching) {
  const auto shift_of = [](const auto& slots) { return slots.second.bit_offset - slots.first.bit_offset; };
  const auto record_origin = [&] { return origin_in(pair.after.entry, new_.qualified_name(pair.after)); };
  std::uint64_t reported_shift = 0;
  for (auto each = matching.pairs.begin(); each != matching.pairs.end(); ++each) {
    const auto& [before, after] = *each;
    Place place = place_of(pair, after);
    const std::uint64_t shift = shift_of(*each);
    if (std::exchange(reported_shift, shift) != shift && shift != 0) {
      const auto others =
          std::find_if(each, matching.pairs.end(), [&](const auto& next) { return shift_of(next) != shift; }) - each -
          1;
      report(place, {concat("moved from ", offset_of(before), " to ", offset_of(after),
                            others > 0 ? concat(", and with it the next ", others, " member(s)") : ""),
                     offset_of(before), offset_of(after), "keep the old members in their order and size",
                     origin_of_shift(pair, matching, after), true});
    } else if (before.bit_size != after.bit_size || before.is_virtual_base != after.is_virtual_base) {
      report(place, {"changed its width", concat(before.bit_size, " bits"), concat(after.bit_size, " bits"),
                     "keep its width until a restart", record_origin()});
    } else if (before.discriminant != after.discriminant) {
      report(place, {"was renumbered", concat(before.discriminant.value_or(0)), concat(after.discriminant.value_or(0)),
                     "add variants at the end", record_origin()});
    } else if (before.path != after.path && !before.path.empty() && !after.path.empty() &&
               !new_.is_standard(pair.after)) {
      note(place, concat("has the bytes of ", before.path.substr(1), ", and is taken to be that renamed"),
           before.path.substr(1), after.path.substr(1));
    }
    // Clang gives an _Atomic member no type in a PDB, so it may be a pointer.
    if (!after.is_variant && element_of(after.type).shape() == Shape::nothing) note_raw_storage(place);
    if (after.is_vtable_pointer()) {
      warn_of_code(pair.place, concat("a ", new_.qualified_name(pair.after), ", which has a vtable pointer"));
    } else {
      if (compare_named_targets(place)) place.role = Role::storage;
      queue_.push_back({.before = before.type,
                        .after = after.type,
                        .place = place,
                        .holding = after.is_virtual_base ? Holding::element : Holding::member,
                        .is_bit_field = after.bit_size != 0});
    }
  }
}

void LayoutComparison::compare_unpaired(const Pair& pair, const SlotMatching& matching) {
  if (matching.added.empty() && matching.removed.empty()) return;
  const std::string origin = origin_in(pair.after.entry, new_.qualified_name(pair.after));
  std::size_t shown = 0;
  for (const Slot& slot : matching.added) {
    const auto lost = std::ranges::find_if(matching.removed, [&](const Slot& old) { return overlap(old, slot); });
    const auto shares_bytes = [&](const auto& slots) {
      return slots.second.is_alternative && overlap(slots.second, slot);
    };
    if (slot.is_variant ||
        (slot.is_alternative && lost == matching.removed.end() && std::ranges::any_of(matching.pairs, shares_bytes))) {
      continue;
    }
    if (may_grow(pair) && slot.bit_offset / 8 >= pair.before.size()) continue;
    if (++shown > additions_shown) break;
    const std::string now = concat(slot.type.spelling(), " at ", offset_of(slot));
    if (lost != matching.removed.end()) {
      const std::string was = concat(lost->type.spelling(), " ", lost->name, " at ", offset_of(*lost));
      report(place_of(pair, slot), {concat("is a new ", now, ", where ", old_side(), " has ", was), was, now,
                                    "keep the old member, or convert the state", origin});
    } else {
      report(place_of(pair, slot), {concat("is new (", now, "), and ", old_side(), " has no value for it"), "", now,
                                    "convert the state and give it a value", origin});
    }
  }
  for (const Slot& slot : matching.removed) {
    Place place = place_of(pair, slot);
    place.declaration = pair.after.entry;
    if (slot.is_variant) {
      report(place, {concat("is gone, but ", old_side(), " may hold it"), slot.name, "",
                     "keep the variant until a restart", origin});
    } else if (new_.is_standard(pair.after) || ++shown > additions_shown) {
      continue;
    } else if (policy_.host.empty() || slot.is_alternative) {
      note(place, "is gone", slot.type.spelling(), "");
    } else {
      // The host also reads what the module has made or copied.
      report(place, {concat("is missing, and ", old_side(), " has it at ", offset_of(slot)), slot.type.spelling(), "",
                     "", origin});
    }
  }
}

void LayoutComparison::compare_size(const Pair& pair) {
  const auto before = pair.before.size();
  const auto after = pair.after.size();
  if (!before || !after) return;
  const bool is_own = !new_.is_standard(pair.after);
  Place place = pair.place;
  if (is_own && *before != *after) place = inside(pair);
  if (is_own) {
    place.declaration = pair.after.entry;
    place.field = new_.qualified_name(pair.after);
  }
  // A pointer back to the state itself points to no array.
  const bool has_neighbours = pair.holding == Holding::element && !roots_.contains(place.field);
  const std::string sizes = concat(" from ", *before, " to ", *after, " bytes");
  Change change{"", concat(*before, " bytes"), concat(*after, " bytes"), "keep its size, with padding if need be"};
  if (*after > *before && pair.holding != Holding::member && !may_grow(pair)) {
    change.what = "grew" + sizes + ", past the end of the old objects";
  } else if (*after < *before && has_neighbours) {
    change.what = "shrank" + sizes + ", so in an array of them all but the first are misread";
  } else if (const std::uint64_t alignment = pair.after.stated_alignment();
             alignment > malloc_alignment && alignment > pair.before.stated_alignment()) {
    change = {concat("now needs an alignment of ", alignment, ", which the old objects lack"),
              concat(pair.before.stated_alignment()), concat(alignment), "keep its alignment until a restart"};
  }
  if (change.what.empty()) return;
  change.origin = origin_of(pair.before, pair.after);
  change.is_consequence = true;
  report(place, change);
}

// Code that knows an object's class does not ask the vtable where its virtual bases are.
void LayoutComparison::compare_virtual_base(const Pair& pair) {
  const auto before = old_model_.virtual_base_offset(pair.before);
  const auto after = new_model_.virtual_base_offset(pair.after);
  if (!before || !after || *before == *after) return;
  Place place = pair.place;
  place.declaration = pair.after.entry;
  place.field = new_.qualified_name(pair.after);
  report(place, {.what = concat("has its virtual base at offset ", *after, ", and had it at ", *before),
                 .before = concat("offset ", *before),
                 .after = concat("offset ", *after),
                 .cure = "keep the size of its own members, with padding if need be",
                 .origin = origin_of(pair.before, pair.after),
                 .is_consequence = true});
}

// A pointer to a class may point to any class that derives from it. Without a vtable, a member may tell which.
void LayoutComparison::compare_derived(const Pair& pair) {
  const std::string& step = steps_[pair.place.step].text;
  const bool is_pointed_to = pair.holding != Holding::member && (step == "->" || step.starts_with("(as "));
  if (pair.place.role == Role::passed || !is_pointed_to || !bases_.insert(pair.after.entry.key()).second) return;
  const bool is_own = authors_.library_of(pair.after.entry).empty();
  if (!pair.after.has_vtable() && (!is_own || is_empty_record(pair.after))) return;
  if (pair.after.has_vtable() && is_own) {
    blind_spots_.polymorphic.emplace(new_.qualified_name(pair.after), path_of(pair.place));
  }
  const auto new_classes = new_.derived_from(pair.after);
  for (const auto& [name, before] : old_.derived_from(pair.before)) {
    const auto after = new_classes.find(name);
    if (after == new_classes.end()) continue;
    queue_.push_back({before, after->second, below(pair.place, "(as " + name + ")"), Holding::block});
  }
}

}  // namespace swapgate::harness
