// Traces a change of layout back to the edit that made it, so that one edit is reported as one cause. An origin is a
// text: the record whose members were edited, or the old and the new type of a member.
#include <algorithm>

#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

constexpr int origin_depth_limit = 200;

}  // namespace

std::string normal_name(const TypeIndex& index, const TypeView& type) {
  return normal_type_name(index.qualified_name(type));
}

// The place of what lies inside two records or enumerations.
LayoutComparison::Place LayoutComparison::inside(const Pair& pair) {
  Place place = pair.place;
  place.holder = holders_.size();
  holders_.emplace_back(pair.before, pair.after);
  const bool has_same_name = pair.before.own_name() == pair.after.own_name() ||
                             normal_name(old_, pair.before) == normal_name(new_, pair.after);
  if (has_same_name) {
    if (place.retyping && authors_.library_of(pair.after.entry).empty()) place.retyping.reset();
  } else if (!place.retyping) {
    place.retyping = retypings_.size();
    retypings_.push_back(
        {.origin = origin_of(pair.before, pair.after),
         .place = pair.place,
         .what = concat("changed from ", old_.qualified_name(pair.before), " to ", new_.qualified_name(pair.after))});
  }
  return place;
}

// All that changes inside a third-party library is one edit: its update.
std::string LayoutComparison::origin_in(const Entry& declaration, const std::string& name) const {
  const std::string& library = authors_.library_of(declaration);
  return library.empty() ? normal_type_name(name) : "library " + library;
}

bool LayoutComparison::takes_other_room(const TypeView& before, const TypeView& after) const {
  if (old_model_.size_of(before) != new_model_.size_of(after)) return true;
  const auto old_alignment = old_model_.alignment_of(before);
  const auto new_alignment = new_model_.alignment_of(after);
  return old_alignment && new_alignment && *old_alignment != *new_alignment;
}

// The first member or template argument of two records that takes other room. Nothing if the members themselves differ.
std::optional<std::pair<TypeView, TypeView>> LayoutComparison::resized_part(const TypeView& before,
                                                                            const TypeView& after) const {
  std::vector<std::pair<TypeView, TypeView>> parts;
  if (new_.is_standard(after)) {
    const std::vector<TemplateArgument> olds = before.template_arguments();
    const std::vector<TemplateArgument> news = after.template_arguments();
    for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
      parts.emplace_back(olds[index].type, news[index].type);
    }
  } else {
    const std::vector<Slot> olds = before.slots();
    const std::vector<Slot> news = after.slots();
    if (!std::ranges::equal(olds, news, {}, &Slot::path, &Slot::path)) return std::nullopt;
    for (std::size_t index = 0; index < news.size(); ++index) parts.emplace_back(olds[index].type, news[index].type);
  }
  for (const auto& [old_part, new_part] : parts) {
    if (takes_other_room(old_part, new_part)) return std::pair(old_part, new_part);
  }
  return std::nullopt;
}

std::string LayoutComparison::origin_of(TypeView before, TypeView after) const {
  for (int depth = 0; depth < origin_depth_limit; ++depth) {
    before = old_model_.defined(before);
    after = new_model_.defined(after);
    if (before.shape() == Shape::array && after.shape() == Shape::array) {
      if (before.count() != after.count()) {
        return concat("length ", before.count().value_or(0), " to ", after.count().value_or(0));
      }
      before = before.inner();
      after = after.inner();
      continue;
    }
    if (before.shape() != Shape::record || after.shape() != Shape::record) break;
    const bool is_same_template = new_.is_standard(after) && without_arguments(old_.qualified_name(before)) ==
                                                                 without_arguments(new_.qualified_name(after));
    if (!is_same_template && normal_name(old_, before) != normal_name(new_, after)) break;
    const auto part = resized_part(before, after);
    if (!part) break;
    std::tie(before, after) = *part;
  }
  const std::string old_name = normal_name(old_, before);
  const std::string new_name = normal_name(new_, after);
  return old_name == new_name ? origin_in(after.entry, new_name) : concat(old_name, " to ", new_name);
}

// A member is pushed by one that takes other room, unless the record's own list of members was edited.
std::string LayoutComparison::origin_of_shift(const Pair& pair, const SlotMatching& matching, const Slot& moved) const {
  if (matching.added.empty() && matching.removed.empty()) {
    for (const auto& [before, after] : matching.pairs) {
      if (after.bit_offset > moved.bit_offset) break;
      if (takes_other_room(before.type, after.type)) return origin_of(before.type, after.type);
    }
  }
  return origin_in(pair.after.entry, new_.qualified_name(pair.after));
}

}  // namespace swapgate::harness
