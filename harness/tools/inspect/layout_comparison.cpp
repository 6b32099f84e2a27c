#include "tools/inspect/layout_comparison.hpp"

#include <dwarf.h>

#include <algorithm>

namespace swapgate::harness {
namespace {

constexpr std::size_t pairs_limit = 5'000'000;

enum class Number : std::uint8_t { with_sign, without_sign, truth, other };

Number kind_of_number(const TypeView& type) {
  switch (type.die.number(DW_AT_encoding).value_or(0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char: return Number::with_sign;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return Number::without_sign;
    case DW_ATE_boolean: return Number::truth;
    default: return Number::other;
  }
}

bool is_whole_number(const TypeView& type) {
  return type.shape() == Shape::enumeration || (type.shape() == Shape::number && kind_of_number(type) != Number::other);
}

// long double and __float128 have one size and one encoding.
std::string format_of_real(const TypeView& type) {
  return concat(type.die.number(DW_AT_encoding).value_or(0), type.die.name().ends_with("long double"));
}

struct Enumerator {
  std::uint64_t bits;
  Die declaration;
};

std::map<std::string_view, Enumerator> enumerators_of(const TypeView& type) {
  const std::uint64_t size = type.size().value_or(8);
  const std::uint64_t mask = size < 8 ? (std::uint64_t{1} << (8 * size)) - 1 : UINT64_MAX;
  std::map<std::string_view, Enumerator> enumerators;
  for (const Die& each : type.die) {
    if (each.tag() != DW_TAG_enumerator) continue;
    enumerators[each.name()] = {each.number(DW_AT_const_value).value_or(0) & mask, each};
  }
  return enumerators;
}

std::string value_of(const Enumerator& enumerator) {
  return std::to_string(static_cast<std::int64_t>(enumerator.declaration.number(DW_AT_const_value).value_or(0)));
}

std::map<std::string, std::vector<TypeView>> by_file(const std::vector<TypeView>& types) {
  std::map<std::string, std::vector<TypeView>> groups;
  for (const TypeView& type : types) groups[Path(type.die.declared_at().file).filename()].push_back(type);
  return groups;
}

bool is_named_kind(const TypeView& type) { return type.shape() == Shape::record || type.shape() == Shape::enumeration; }

}  // namespace

void LayoutComparison::compare(const Policy& policy, const std::string& name, const std::vector<TypeView>& old_types,
                               const std::vector<TypeView>& new_types, const Die& declaration) {
  policy_ = policy;
  steps_ = {{0, name}};
  queue_.clear();
  if (policy.is_state) roots_.insert(new_.qualified_name(new_types.front()));
  pair_definitions({{}, {}, {0, declaration ? declaration : new_types.front().die}, Holding::block}, old_types,
                   new_types);
  for (std::size_t count = 0; !queue_.empty(); queue_.pop_front()) {
    if (++count > pairs_limit) throw Unreadable(concat("over 5 million pairs of types are reachable from ", name));
    visit(queue_.front());
  }
}

void LayoutComparison::visit(const Pair& pair) {
  const Shape before = pair.before.shape();
  const Shape after = pair.after.shape();
  if (!pair.is_resolved && (is_named_kind(pair.before) || is_named_kind(pair.after))) return resolve(pair);
  if (before == Shape::nothing && after == Shape::nothing) return;
  if ((before == Shape::number && after == Shape::number) ||
      (is_whole_number(pair.before) && is_whole_number(pair.after))) {
    return compare_numbers(pair);
  }
  if (before != after) return compare_unlike(pair);
  if (before == Shape::record) return compare_records(pair);
  if (after != Shape::array && after != Shape::function && pair.after.inner().shape() == Shape::function) {
    warn_of_code(pair.place, "a function pointer");
  }
  // Only a record can lead back to itself, unless the debug info is damaged. The limit on pairs ends that.
  if (before == Shape::array) return compare_arrays(pair);
  return before == Shape::function ? compare_functions(pair) : compare_pointers(pair);
}

// A unit may only declare a type that another defines.
void LayoutComparison::resolve(const Pair& pair) {
  if (!opaque_.empty() && (is_opaque(old_.qualified_name(pair.before)) || is_opaque(new_.qualified_name(pair.after)) ||
                           is_opaque(pair.after.alias.name()))) {
    if (pair.holding == Holding::member || pair.holding == Holding::block) compare_size(pair);
    return;
  }
  const auto definitions = [](const TypeIndex& index, const TypeView& type) {
    auto found = is_named_kind(type) ? index.definitions_of(type) : std::vector{type};
    // Its name says enough.
    if (found.empty() && index.is_standard(type) && names_only_standard_types(index.qualified_name(type)))
      found = {type};
    return found;
  };
  const std::vector<TypeView> olds = definitions(old_, pair.before);
  const std::vector<TypeView> news = definitions(new_, pair.after);
  if (olds.empty()) return report_undefined(pair, old_, pair.before);
  if (news.empty()) return report_undefined(pair, new_, pair.after);
  pair_definitions(pair, olds, news);
}

// Several definitions of one name are namesakes in different files, or one type that was compiled in different ways.
void LayoutComparison::pair_definitions(const Pair& pair, const std::vector<TypeView>& olds,
                                        const std::vector<TypeView>& news) {
  const bool is_root = !pair.before.die && !pair.after.die;  // That may be a variable of a declared type.
  const auto add = [&](const TypeView& before, const TypeView& after) {
    queue_.push_back({before, after, pair.place, pair.holding, pair.is_bit_field, !is_root});
  };
  if (olds.size() == 1 && news.size() == 1) return add(olds.front(), news.front());
  const auto old_files = by_file(olds);
  const auto new_files = by_file(news);
  for (const auto& [file, old_group] : old_files) {
    const auto group = old_files.size() == 1 && new_files.size() == 1 ? new_files.begin() : new_files.find(file);
    if (group == new_files.end()) {
      review_.unchecked(concat("type/", old_group.front().own_name()),
                        concat("several types are named ", old_group.front().own_name(),
                               ", and the new library has none in ", file, "; give them different names"));
      continue;
    }
    const auto has_twin = [](const TypeView& type, const std::vector<TypeView>& others) {
      return std::ranges::count(others, layout_signature(type), layout_signature) > 0;
    };
    for (const TypeView& before : old_group) {
      for (const TypeView& after : group->second) {
        if (has_twin(before, {after}) || !has_twin(before, group->second) || !has_twin(after, old_group)) {
          add(before, after);
        }
      }
    }
  }
}

void LayoutComparison::compare_numbers(const Pair& pair) {
  const bool has_same_size = pair.is_bit_field || pair.before.size() == pair.after.size();
  const Number before = kind_of_number(pair.before);
  const Number after = kind_of_number(pair.after);
  const bool was_enum = pair.before.shape() == Shape::enumeration;
  const bool is_enum = pair.after.shape() == Shape::enumeration;
  bool reads_alike =
      before == after && (before != Number::other || format_of_real(pair.before) == format_of_real(pair.after));
  if (was_enum || is_enum || before == Number::truth) reads_alike = after != Number::truth || before == Number::truth;
  if (!is_whole_number(pair.before) != !is_whole_number(pair.after)) reads_alike = false;
  if (!has_same_size || !reads_alike) return report_other_type(pair);
  if (was_enum && is_enum && compared_.emplace(pair.before.die.key(), 0, pair.after.die.key(), 0).second) {
    compare_enumerators(pair);
  }
}

void LayoutComparison::compare_enumerators(const Pair& pair) {
  const auto olds = enumerators_of(pair.before);
  const auto news = enumerators_of(pair.after);
  std::map<std::uint64_t, std::string_view> heirs;  // The names that a value keeps or gains.
  for (const auto& [name, each] : news) {
    if (const auto old = olds.find(name); old == olds.end() || old->second.bits == each.bits) heirs[each.bits] = name;
  }
  for (const auto& [name, old] : olds) {
    const auto same = news.find(name);
    if (same != news.end() && same->second.bits == old.bits) continue;
    Place place = below(pair.place, concat("=", name));
    place.field = concat(new_.qualified_name(pair.after), "::", name);
    place.declaration = pair.after.die;
    if (same != news.end()) {
      report(place, {concat("was renumbered from ", value_of(old), " to ", value_of(same->second)), value_of(old),
                     value_of(same->second), "add enumerators at the end, or give each its old value"});
    } else if (heirs.contains(old.bits)) {
      note(place, concat("was renamed to ", heirs[old.bits]), std::string(name), std::string(heirs[old.bits]));
    } else {
      report(place, {concat("is gone, but the old state may hold its value ", value_of(old)), value_of(old), "",
                     "keep the enumerator until a restart"});
    }
  }
}

void LayoutComparison::compare_pointers(const Pair& pair) {
  const TypeView before = pair.before.inner();
  const TypeView after = pair.after.inner();
  if (after.shape() == Shape::nothing || (!policy_.follows_pointers && is_named_kind(after))) return;
  if (before.shape() == Shape::nothing) {
    return report(pair.place,
                  {concat("was a void*, so nothing shows that it points to a ", after.spelling()), "void*",
                   pair.after.spelling(), "make sure of that"},
                  reports::Severity::warning);
  }
  // A plain pointer may point into an array.
  const bool is_single =
      pair.after.die.tag() != DW_TAG_pointer_type || pair.after.die.name().starts_with("alloc::boxed");
  queue_.push_back({before, after, below(pair.place, "->"), is_single ? Holding::block : Holding::element});
  if (pair.after.shape() == Shape::member_pointer) {
    queue_.push_back({TypeView::of(pair.before.die.link(DW_AT_containing_type).unstubbed()),
                      TypeView::of(pair.after.die.link(DW_AT_containing_type).unstubbed()), below(pair.place, "->")});
  }
}

void LayoutComparison::compare_arrays(const Pair& pair) {
  if (pair.before.count() != pair.after.count()) {
    report(pair.place, {concat("changed from ", pair.before.spelling(), " to ", pair.after.spelling()),
                        pair.before.spelling(), pair.after.spelling(), "keep its length until a restart"});
  }
  queue_.push_back({pair.before.inner(), pair.after.inner(), below(pair.place, "[]"),
                    pair.before.count() == 1 ? Holding::member : Holding::element});
}

void LayoutComparison::compare_functions(const Pair& pair) {
  if (!compared_.emplace(pair.before.die.key(), 0, pair.after.die.key(), 0).second) return;
  const std::vector<Die> olds = pair.before.parameters();
  const std::vector<Die> news = pair.after.parameters();
  const auto list = [](const std::vector<Die>& parameters) {
    std::string text;
    for (const Die& each : parameters) {
      text += text.empty() ? "" : ", ";
      text += each.tag() == DW_TAG_formal_parameter ? TypeView::held_by(each).spelling() : "...";
      if (!each.name().empty()) text += concat(" ", each.name());
    }
    return "(" + text + ")";
  };
  bool is_reordered = false;
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
    const std::string_view name = news[index].name();
    is_reordered |= !name.empty() && name != olds[index].name() && std::ranges::count(olds, name, &Die::name) > 0;
  }
  if (is_reordered || !std::ranges::equal(olds, news, {}, &Die::tag, &Die::tag)) {
    return report(pair.place, {concat("took ", list(olds), " and now takes ", list(news)), list(olds), list(news),
                               "keep the old parameters, and add a second function for the new ones"});
  }
  queue_.push_back({pair.before.inner(), pair.after.inner(), below(pair.place, "(result)"), Holding::element});
  for (std::size_t index = 0; index < news.size(); ++index) {
    const std::string name =
        news[index].name().empty() ? concat("parameter ", index + 1) : std::string(news[index].name());
    queue_.push_back({TypeView::held_by(olds[index]), TypeView::held_by(news[index]),
                      below(pair.place, "(" + name + ")"), Holding::element});
  }
}

// One may be the other in a wrapper.
void LayoutComparison::compare_unlike(const Pair& pair) {
  const auto pointee = [](const TypeIndex& index, const TypeView& type) -> std::optional<TypeView> {
    if (type.shape() == Shape::pointer) return type.inner();
    if (!index.is_standard(type) || without_arguments(type.own_name()) != "unique_ptr" || type.size() != 8) return {};
    const std::vector<Die> arguments = type.template_arguments();
    return arguments.empty() ? std::nullopt : std::optional(TypeView::held_by(arguments.front()));
  };
  const auto before = pointee(old_, pair.before);
  const auto after = pointee(new_, pair.after);
  if (before && after) return queue_.push_back({*before, *after, below(pair.place, "->"), Holding::block});
  const auto opens = [&](const TypeIndex& index, const TypeView& type) {
    return type.shape() == Shape::record ? open(index, type).has_value()
                                         : type.shape() == Shape::array && type.count() == 1;
  };
  if (pair.before.size() != pair.after.size() || (!opens(old_, pair.before) && !opens(new_, pair.after))) {
    return report_other_type(pair);
  }
  compare_slots(pair, {{.name = "old", .type = pair.before}}, {{.name = "new", .type = pair.after}});
}

}  // namespace swapgate::harness
