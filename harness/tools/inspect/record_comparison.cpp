// Compares two records: their members, bases, vtables and sizes.
#include <algorithm>

#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

using Role = StandardTemplate::Role;
constexpr std::uint64_t malloc_alignment = 16;
constexpr std::size_t additions_shown = 20;

std::string offset_of(const Slot& slot) {
  if (slot.is_virtual_base) return concat("place ", (slot.bit_offset & 0xffffU) + 1, " among the virtual bases");
  return concat("offset ", slot.bit_offset / 8, slot.bit_size != 0 ? concat(", bit ", slot.bit_offset % 8) : "");
}

// It has no bytes to misread. A standard policy type is compared as its container's argument.
bool is_empty(const TypeView& type, int depth = 0) {
  if (type.shape() != Shape::record || type.is_only_declared() || type.size() > 1 || depth > 8) return false;
  return std::ranges::all_of(type.slots(), [&](const Slot& slot) { return is_empty(slot.type, depth + 1); });
}

std::vector<Slot> filled_slots_of(const TypeView& record) {
  std::vector<Slot> slots = record.slots();
  std::erase_if(slots, [](const Slot& slot) { return !slot.is_variant && is_empty(slot.type); });
  return slots;
}

std::map<std::string_view, VirtualFunction> virtuals_of(const TypeView& record) {
  std::map<std::string_view, VirtualFunction> by_symbol;
  for (const VirtualFunction& function : record.virtual_functions()) by_symbol[function.symbol] = function;
  return by_symbol;
}

}  // namespace

std::optional<std::vector<Slot>> LayoutComparison::open(const TypeIndex& index, const TypeView& record) const {
  const bool is_standard = index.is_standard(record);
  if (is_standard && standard_template(without_arguments(record.own_name())).role != Role::aggregate) return {};
  const std::vector<TypeView> definitions = index.definitions_of(record);
  if (definitions.empty() || is_opaque(index.qualified_name(record))) return {};
  std::vector<Slot> slots = filled_slots_of(definitions.front());
  for (Slot& slot : slots) {
    if (is_standard && slot.name.starts_with('_')) slot.path.clear();
  }
  return slots;
}

void LayoutComparison::compare_records(const Pair& pair) {
  const std::pair key(pair.before.entry.key(), pair.after.entry.key());
  const bool is_standard = new_.is_standard(pair.after) || old_.is_standard(pair.before);
  const std::string_view name = without_arguments(pair.after.own_name());
  if (is_standard && standard_template(name).holds_code) warn_of_code(pair.place, concat("a std::", name));
  if (pair.after.entry.is_rust() && std::ranges::count(pair.after.slots(), "vtable", &Slot::name) > 0) {
    return warn_of_code(pair.place, "a trait object");
  }
  if (compared_.insert(key).second) {
    const std::size_t errors_before = errors_;
    if (!is_standard || !compare_standard(pair)) {
      compare_slots(pair, filled_slots_of(pair.before), filled_slots_of(pair.after));
      compare_virtuals(pair);
    }
    if (errors_ > errors_before) changed_.insert(key);
  }
  if (!changed_.contains(key)) compare_size(pair);
  if (!is_standard) compare_derived(pair);
}

// A container's members do not lead to its elements, and it may be only declared. So it is compared by its arguments.
// False if its members are to be compared too.
bool LayoutComparison::compare_standard(const Pair& pair) {
  const std::string before = normal_type_name(old_.qualified_name(pair.before));
  const std::string after = normal_type_name(new_.qualified_name(pair.after));
  const StandardTemplate kind = standard_template(without_arguments(pair.after.own_name()));
  if (pair.before.is_only_declared() || pair.after.is_only_declared()) {
    if (before != after) report_other_type(pair);
    return true;
  }
  if (without_arguments(before) != without_arguments(after)) {
    if (open(old_, pair.before) && open(new_, pair.after)) return false;
    report_other_type(pair);
    return true;
  }
  if (kind.role != Role::container) return kind.role == Role::policy;
  const bool is_rust = pair.after.entry.is_rust();
  compare_arguments(pair, kind);
  const auto lists_all = [](const TypeView& type) {
    return type.template_arguments().size() == count_arguments(type.own_name());
  };
  if (is_rust || !lists_all(pair.before) || !lists_all(pair.after)) return false;
  if (pair.before.size() != pair.after.size()) report_other_type(pair);
  return true;
}

void LayoutComparison::compare_arguments(const Pair& pair, const StandardTemplate& kind) {
  const std::vector<TemplateArgument> olds = pair.before.template_arguments();
  const std::vector<TemplateArgument> news = pair.after.template_arguments();
  const std::size_t old_count = count_arguments(pair.before.own_name());
  const std::size_t new_count = count_arguments(pair.after.own_name());
  const bool may_grow = pair.after.own_name().starts_with("variant<");
  if (new_count < old_count || (new_count > old_count && !may_grow)) return report_other_type(pair);
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
    if (news[index].is_value) {
      if (olds[index].value != news[index].value) report_other_type(pair);
      continue;
    }
    const TypeView argument = news[index].type;
    const std::string_view name = without_arguments(argument.own_name());
    if (new_.is_standard(argument) && standard_template(name).role == Role::policy) {
      if (name != without_arguments(olds[index].type.own_name())) report_other_type(pair);
    } else if (policy_.follows_pointers || kind.holding == Holding::member) {
      queue_.push_back({olds[index].type, argument, below(pair.place, kind.step), kind.holding});
    }
  }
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
  std::uint64_t reported_shift = 0;
  for (auto each = matching.pairs.begin(); each != matching.pairs.end(); ++each) {
    const auto& [before, after] = *each;
    const Place place = place_of(pair, after);
    const std::uint64_t shift = shift_of(*each);
    if (std::exchange(reported_shift, shift) != shift && shift != 0) {
      const auto others =
          std::find_if(each, matching.pairs.end(), [&](const auto& next) { return shift_of(next) != shift; }) - each -
          1;
      report(place, {concat("moved from ", offset_of(before), " to ", offset_of(after),
                            others > 0 ? concat(", and with it the next ", others, " member(s)") : ""),
                     offset_of(before), offset_of(after), "keep the old members in their order and size"});
    } else if (before.bit_size != after.bit_size || before.is_virtual_base != after.is_virtual_base) {
      report(place, {"changed its width", concat(before.bit_size, " bits"), concat(after.bit_size, " bits"),
                     "keep its width until a restart"});
    } else if (before.discriminant != after.discriminant) {
      report(place, {"was renumbered", concat(before.discriminant.value_or(0)), concat(after.discriminant.value_or(0)),
                     "add variants at the end"});
    } else if (before.path != after.path && !before.path.empty() && !after.path.empty() &&
               !new_.is_standard(pair.after)) {
      note(place, concat("has the bytes of ", before.path.substr(1), ", and is taken to be that renamed"),
           before.path.substr(1), after.path.substr(1));
    }
    if (after.is_vtable_pointer()) {
      warn_of_code(pair.place, concat("a ", new_.qualified_name(pair.after), ", which has a vtable pointer"));
    } else {
      queue_.push_back({.before = before.type,
                        .after = after.type,
                        .place = place,
                        .holding = after.is_virtual_base ? Holding::element : Holding::member,
                        .is_bit_field = after.bit_size != 0});
    }
  }
}

void LayoutComparison::compare_unpaired(const Pair& pair, const SlotMatching& matching) {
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
    if (++shown > additions_shown) break;
    const std::string now = concat(slot.type.spelling(), " at ", offset_of(slot));
    if (lost != matching.removed.end()) {
      const std::string was = concat(lost->type.spelling(), " ", lost->name, " at ", offset_of(*lost));
      report(place_of(pair, slot), {concat("is a new ", now, ", where the old state has ", was), was, now,
                                    "keep the old member, or convert the state"});
    } else {
      report(place_of(pair, slot), {concat("is new (", now, "), and the old state has no value for it"), "", now,
                                    "restart, or convert the state and give it a value"});
    }
  }
  for (const Slot& slot : matching.removed) {
    Place place = place_of(pair, slot);
    place.declaration = pair.after.entry;
    if (slot.is_variant) {
      report(place, {"is gone, but the old state may hold it", slot.name, "", "keep the variant until a restart"});
    } else if (!new_.is_standard(pair.after) && ++shown <= additions_shown) {
      note(place, "is gone", slot.type.spelling(), "");
    }
  }
}

void LayoutComparison::compare_size(const Pair& pair) {
  const auto before = pair.before.size();
  const auto after = pair.after.size();
  if (!before || !after) return;
  const bool is_own = !new_.is_standard(pair.after);
  Place place = pair.place;
  if (is_own) place = {place.step, pair.after.entry, new_.qualified_name(pair.after)};
  // A pointer back to the state itself points to no array.
  const bool has_neighbours = pair.holding == Holding::element && !roots_.contains(place.field);
  const std::string sizes = concat(" from ", *before, " to ", *after, " bytes");
  Change change{"", concat(*before, " bytes"), concat(*after, " bytes"), "keep its size, with padding if need be"};
  if (*after > *before && pair.holding != Holding::member) {
    change.what = "grew" + sizes + ", past the end of the old objects";
  } else if (*after < *before && has_neighbours) {
    change.what = "shrank" + sizes + ", so in an array of them all but the first are misread";
  } else if (const std::uint64_t alignment = pair.after.stated_alignment();
             alignment > malloc_alignment && alignment > pair.before.stated_alignment()) {
    change = {concat("now needs an alignment of ", alignment, ", which the old objects lack"),
              concat(pair.before.stated_alignment()), concat(alignment), "keep its alignment until a restart"};
  }
  if (!change.what.empty()) report(place, change);
}

void LayoutComparison::compare_virtuals(const Pair& pair) {
  if (!pair.after.has_vtable()) return;
  const auto olds = virtuals_of(pair.before);
  for (const auto& [symbol, function] : virtuals_of(pair.after)) {
    const auto old = olds.find(symbol);
    if (old == olds.end() || old->second.vtable_index == function.vtable_index) continue;
    Place place = below(pair.place, concat(".", function.declaration.name(), "()"));
    place = {place.step, function.declaration,
             concat(new_.qualified_name(pair.after), "::", function.declaration.name())};
    report(place,
           {concat("moved from entry ", old->second.vtable_index, " of the vtable to ", function.vtable_index),
            concat(old->second.vtable_index), concat(function.vtable_index), "add virtual functions at the end"});
  }
}

// A pointer to a class with virtual functions may point to any class that derives from it.
void LayoutComparison::compare_derived(const Pair& pair) {
  const std::string& step = steps_[pair.place.step].text;
  if (!policy_.is_state || pair.holding == Holding::member || (step != "->" && !step.starts_with("(as ")) ||
      !pair.after.has_vtable() || !bases_.insert(pair.after.entry.key()).second) {
    return;
  }
  const auto new_classes = new_.derived_from(pair.after);
  for (const auto& [name, before] : old_.derived_from(pair.before)) {
    const auto after = new_classes.find(name);
    if (after == new_classes.end()) continue;
    queue_.push_back({before, after->second, below(pair.place, "(as " + name + ")"), Holding::block});
  }
}

}  // namespace swapgate::harness
