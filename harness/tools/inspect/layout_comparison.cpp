#include "tools/inspect/layout_comparison.hpp"

#include <algorithm>

namespace swapgate::harness {
namespace {

constexpr std::size_t pairs_limit = 5'000'000;

bool is_whole_number(const TypeView& type) {
  if (type.shape() != Shape::number) return type.shape() == Shape::enumeration;
  switch (type.encoding()) {
    case Encoding::with_sign:
    case Encoding::without_sign:
    case Encoding::truth: return true;
    case Encoding::real:
    case Encoding::complex:
    case Encoding::decimal:
    case Encoding::other: return false;
  }
  return false;
}

// Two formats have two bytes, and two have sixteen, and only a type's name tells them apart. The other is IEEE's.
bool has_unusual_float_format(const TypeView& number) {
  std::string_view name = number.entry.name();
  if (name.starts_with("complex ")) name.remove_prefix(name.find(' ') + 1);
  if (number.size() <= 4) return is_among(name, "__bf16 __bfloat16");
  const bool is_x87_name = name == "long double" || is_among(name, "_Float64x __float80 f80 c_longdouble");
  return is_x87_name && number.size() > 8;  // Microsoft's long double is a double.
}

bool has_same_float_format(const TypeView& before, const TypeView& after) {
  const bool is_untold = before.entry.name() == "complex" || after.entry.name() == "complex";  // Clang's name for all.
  return is_untold || has_unusual_float_format(before) == has_unusual_float_format(after);
}

// Whether the same bits mean the same in two numbers or enumerations of one size.
bool reads_alike(const TypeView& before, const TypeView& after) {
  if (is_whole_number(before) != is_whole_number(after)) return false;
  if (before.encoding() == Encoding::truth) return true;
  if (before.shape() == Shape::enumeration || after.shape() == Shape::enumeration) {
    return after.encoding() != Encoding::truth;
  }
  return before.encoding() == after.encoding() && has_same_float_format(before, after);
}

// An address as a number, or bytes in a row. Plain chars are mostly text, and are judged by their holder.
bool may_hide_objects(const TypeView& number, Holding holding) {
  if (is_among(number.alias.name(), "uintptr_t intptr_t")) return true;
  return holding == Holding::element && (number.entry.name() == "unsigned char" || number.entry.name() == "byte" ||
                                         (number.entry.is_zig() && number.entry.name() == "u8"));
}

bool is_character(const TypeView& type) {
  return is_among(type.entry.name(), "char wchar_t char8_t char16_t char32_t");
}

// The value of an enumerator.
struct StoredValue {
  std::uint64_t bits = 0;  // As an object of its type has them.
  std::string text;
};

std::map<std::string_view, StoredValue> values_of(const TypeView& type) {
  const std::uint64_t size = type.size().value_or(8);
  const std::uint64_t mask = size < 8 ? (std::uint64_t{1} << (8 * size)) - 1 : UINT64_MAX;
  std::map<std::string_view, StoredValue> values;
  for (const Enumerator& each : type.enumerators()) {
    values[each.name] = {.bits = each.value & mask, .text = std::to_string(static_cast<std::int64_t>(each.value))};
  }
  return values;
}

std::map<std::string, std::vector<TypeView>> by_file(const std::vector<TypeView>& types) {
  std::map<std::string, std::vector<TypeView>> groups;
  for (const TypeView& type : types) groups[Path(type.entry.declared_at().file).filename()].push_back(type);
  return groups;
}

bool is_named_kind(const TypeView& type) { return type.shape() == Shape::record || type.shape() == Shape::enumeration; }

}  // namespace

LayoutComparison::LayoutComparison(const TypeIndex& old_index, const TypeIndex& new_index,
                                   const InspectionRequest& request, const Authorship& authors, Review& review)
    : old_(old_index),
      new_(new_index),
      request_(request),
      authors_(authors),
      review_(review),
      old_model_(old_index),
      new_model_(new_index),
      owners_(new_index, authors),
      unmet_members_(request.behind.begin(), request.behind.end()) {}

void LayoutComparison::compare(const Policy& policy, const std::string& name, const std::vector<TypeView>& old_types,
                               const std::vector<TypeView>& new_types, const Entry& declaration) {
  policy_ = policy;
  steps_ = {{0, name, {}}};
  holders_.clear();
  retypings_.clear();
  queue_.clear();
  if (policy.is_state) roots_.insert(new_.qualified_name(new_types.front()));
  Place root{.declaration = declaration ? declaration : new_types.front().entry,
             .role = policy.is_state ? Role::kept : Role::passed};
  // A variable of the state is named as a member is.
  if (declaration && policy.is_state) {
    root.field = name;
    if (compare_named_targets(root)) root.role = Role::storage;
  }
  pair_definitions({.place = root, .holding = Holding::block}, old_types, new_types);
  for (std::size_t count = 0; !queue_.empty(); queue_.pop_front()) {
    if (++count > pairs_limit) throw Unreadable(concat("over 5 million pairs of types are reachable from ", name));
    visit(queue_.front());
  }
}

void LayoutComparison::visit(const Pair& pair) {
  const Shape before = pair.before.shape();
  const Shape after = pair.after.shape();
  if (!pair.is_resolved && compare_zig_nulls(pair)) return;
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
  if (before == Shape::function) return compare_functions(pair);
  compare_pointers(pair);
}

bool LayoutComparison::is_first_visit(const Pair& pair) {
  const auto [known, is_new] =
      compared_.try_emplace({pair.before.entry.key(), pair.after.entry.key()}, pair.place.role);
  if (!is_new && known->second <= pair.place.role) return false;
  known->second = pair.place.role;
  return true;
}

// A unit may only declare a type that another defines.
void LayoutComparison::resolve(const Pair& pair) {
  reached_.insert(new_.identity_of(pair.after));
  if (!request_.opaque.empty() && (is_opaque(old_.qualified_name(pair.before)) ||
                                   is_opaque(new_.qualified_name(pair.after)) || is_opaque(pair.after.alias.name()))) {
    if (pair.holding == Holding::member || pair.holding == Holding::block) compare_size(pair);
    return;
  }
  warn_of_addresses_in(pair);
  const auto definitions = [](const TypeIndex& index, const TypeView& type) {
    auto found = is_named_kind(type) ? index.definitions_of(type) : std::vector{type};
    // Its name says enough.
    if (found.empty() && index.is_standard(type) && names_only_standard_types(index.qualified_name(type)))
      found = {type};
    return found;
  };
  const std::vector<TypeView> olds = definitions(old_, pair.before);
  const std::vector<TypeView> news = definitions(new_, pair.after);
  if (pair.place.role == Role::passed && (olds.empty() || news.empty())) compare_implementations(pair);
  if (olds.empty()) return report_undefined(pair, old_, pair.before);
  if (news.empty()) return report_undefined(pair, new_, pair.after);
  pair_definitions(pair, olds, news);
}

// Several definitions of one name are namesakes in different files, or one type that was compiled in different ways.
void LayoutComparison::pair_definitions(const Pair& pair, const std::vector<TypeView>& olds,
                                        const std::vector<TypeView>& news) {
  const bool is_root = !pair.before.entry && !pair.after.entry;  // That may be a variable of a declared type.
  const auto add = [&](const TypeView& before, const TypeView& after) {
    queue_.push_back({.before = before,
                      .after = after,
                      .place = pair.place,
                      .holding = pair.holding,
                      .is_bit_field = pair.is_bit_field,
                      .is_resolved = !is_root});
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
  if (may_hide_objects(pair.after, pair.holding)) note_raw_storage(pair.place);
  const bool has_same_size = pair.is_bit_field || pair.before.size() == pair.after.size();
  if (!has_same_size || !reads_alike(pair.before, pair.after) || is_narrowed(pair)) return report_other_type(pair);
  const bool are_enums = pair.before.shape() == Shape::enumeration && pair.after.shape() == Shape::enumeration;
  if (are_enums && is_first_visit(pair)) compare_enumerators(pair);
}

void LayoutComparison::compare_enumerators(const Pair& pair) {
  const auto olds = values_of(pair.before);
  const auto news = values_of(pair.after);
  std::map<std::uint64_t, std::string_view> heirs;  // The names that a value keeps or gains.
  for (const auto& [name, each] : news) {
    if (const auto old = olds.find(name); old == olds.end() || old->second.bits == each.bits) heirs[each.bits] = name;
  }
  const Place within = inside(pair);
  const std::string origin = origin_in(pair.after.entry, new_.qualified_name(pair.after));
  const bool is_error_set = pair.after.entry.is_zig() && pair.after.own_name().starts_with("error{");
  const char* cure = is_error_set ? "keep an enum in the state, since Zig numbers errors anew in each build"
                                  : "add enumerators at the end, or give each its old value";
  for (const auto& [name, old] : olds) {
    const auto same = news.find(name);
    if (same != news.end() && same->second.bits == old.bits) continue;
    Place place = below(within, concat("=", name));
    place.field = concat(new_.qualified_name(pair.after), "::", name);
    place.declaration = pair.after.entry;
    if (same != news.end()) {
      report(place, {concat("was renumbered from ", old.text, " to ", same->second.text), old.text, same->second.text,
                     cure, origin});
    } else if (heirs.contains(old.bits)) {
      note(place, concat("was renamed to ", heirs[old.bits]), std::string(name), std::string(heirs[old.bits]));
    } else {
      report(place, {concat("is gone, but ", old_side(), " may hold its value ", old.text), old.text, "",
                     "keep the enumerator until a restart", origin});
    }
  }
}

void LayoutComparison::compare_pointers(const Pair& pair) {
  const TypeView before = pair.before.inner();
  const TypeView after = pair.after.inner();
  const bool is_to_member = pair.after.shape() == Shape::member_pointer;
  // It holds an offset in its class, which means nothing in another, however alike the two are.
  if (is_to_member && normal_name(old_, pair.before.owner()) != normal_name(new_, pair.after.owner())) {
    return report_other_type(pair);
  }
  if (after.shape() == Shape::nothing) return compare_erased(pair, before);
  const bool is_zig_opaque = after.entry.is_zig() && after.is_only_declared() && after.size() == 0;
  if (is_zig_opaque && pair.place.role == Role::storage) return;  // --behind has said what it is.
  if ((!policy_.follows_pointers && is_named_kind(after)) || is_opaque_member(pair.place)) return;
  if (before.shape() == Shape::nothing) {
    return report(pair.place,
                  {concat("was a void*, so nothing shows that it points to a ", after.spelling()), "void*",
                   pair.after.spelling(), "make sure of that"},
                  reports::Severity::warning);
  }
  const bool points_to_const = pair.after.entry.is_constant();
  if (after.entry.name() == "char" && !points_to_const) note_raw_storage(pair.place);
  if (points_to_const && is_character(after)) warn_of_literal(pair.place, concat("a const ", after.entry.name(), "*"));
  if (after.shape() == Shape::record) note_lead(pair.place, after, Lead::Kind::pointer);
  // A plain pointer may point into an array.
  const Holding holding = pair.after.is_plain_pointer() ? Holding::element : Holding::block;
  Place target = below(pair.place, "->");
  if (target.role == Role::storage && is_named_kind(after)) target.role = Role::kept;
  queue_.push_back({before, after, target, holding});
  if (is_to_member) queue_.push_back({pair.before.owner(), pair.after.owner(), below(pair.place, "->")});
}

void LayoutComparison::compare_arrays(const Pair& pair) {
  constexpr std::uint64_t longest_text = 1024;
  const bool is_aligned = pair.place.holder && holders_[*pair.place.holder].second.stated_alignment() > 1;
  const bool may_be_long = pair.after.count().value_or(UINT64_MAX) > longest_text;
  if (pair.after.inner().entry.name() == "char" && (is_aligned || may_be_long)) note_raw_storage(pair.place);
  if (pair.before.count() != pair.after.count() && !may_grow(pair)) {
    report(pair.place,
           {concat("changed from ", pair.before.spelling(), " to ", pair.after.spelling()), pair.before.spelling(),
            pair.after.spelling(), "keep its length until a restart", origin_of(pair.before, pair.after)});
  }
  queue_.push_back({pair.before.inner(), pair.after.inner(), below(pair.place, "[]"),
                    pair.before.count() == 1 ? Holding::member : Holding::element});
}

// One may be the other in a wrapper.
void LayoutComparison::compare_unlike(const Pair& pair) {
  const auto pointee = [](const TypeIndex& index, const TypeView& type) -> std::optional<TypeView> {
    if (type.shape() == Shape::pointer) return type.inner();
    if (!index.is_standard(type) || without_arguments(type.own_name()) != "unique_ptr") return {};
    if (type.size() != index.debug().pointer_bytes()) return {};
    const std::vector<TemplateArgument> arguments = type.template_arguments();
    return arguments.empty() ? std::nullopt : std::optional(arguments.front().type);
  };
  const auto before = pointee(old_, pair.before);
  const auto after = pointee(new_, pair.after);
  if (before && after) return queue_.push_back({*before, *after, below(pair.place, "->"), Holding::block});
  const auto opens = [&](const TypeIndex& index, const TypeView& type) {
    if (type.shape() == Shape::record) return open(index, type).has_value();
    return type.shape() == Shape::array && type.count() == 1;
  };
  if (pair.before.size() != pair.after.size() || (!opens(old_, pair.before) && !opens(new_, pair.after))) {
    return report_other_type(pair);
  }
  compare_slots(pair, {{.name = "old", .type = pair.before}}, {{.name = "new", .type = pair.after}});
}

}  // namespace swapgate::harness
