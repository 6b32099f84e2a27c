#include "plan.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "numbers.hpp"
#include "support/text.hpp"

namespace swapgate::values {
namespace {

constexpr std::size_t inlined_moves_limit = 16;
constexpr std::size_t no_position = SIZE_MAX;

void append_move(Plan& plan, const Move& move) {
  Move* last = plan.moves.empty() ? nullptr : &plan.moves.back();
  const bool goes_on =
      last != nullptr && last->kind == move.kind &&
      (move.kind == Move::Kind::skip || (move.kind == Move::Kind::copy && last->offset + last->count == move.offset));
  if (goes_on) {
    last->count += move.count;
  } else {
    plan.moves.push_back(move);
  }
}

void append_moves(Plan& plan, const Plan& inner, std::uint64_t offset, std::uint64_t count, const std::string* place) {
  if (count == 0 || inner.moves.empty()) return;
  const bool is_plain = !inner.from->has(target_flag);
  const bool is_one_skip = inner.moves.size() == 1 && inner.moves[0].kind == Move::Kind::skip;
  if (is_plain && (inner.is_dense || is_one_skip)) {
    append_move(plan, {.kind = inner.moves[0].kind, .offset = offset, .count = count * inner.moves[0].count});
  } else if (is_plain && count == 1 && inner.moves.size() <= inlined_moves_limit) {
    for (Move move : inner.moves) {
      move.offset += offset;
      if (move.place == nullptr) move.place = place;
      append_move(plan, move);
    }
  } else {
    append_move(plan, {.kind = Move::Kind::values, .offset = offset, .count = count, .plan = &inner, .place = place});
  }
}

void go_own_way(Plan& plan, Plan::Way way) {
  plan.way = way;
  plan.moves = {{.kind = Move::Kind::own, .plan = &plan}};
}

template <class... Parts>
void plan_refusal(Plan& plan, const Parts&... parts) {
  go_own_way(plan, Plan::Way::refusal);
  plan.refusal = {concat(parts...), Failure::needs_migration};
}

void shorten(Move& move) {
  const Plan* own = move.kind == Move::Kind::own ? move.plan : nullptr;
  if (own == nullptr || own->to == nullptr || own->way != Plan::Way::by_kind) return;
  if (own->from->kind == SWG_POINTER) move.kind = Move::Kind::pointer;
  if (own->from->kind != SWG_SEQUENCE || own->from->has(scattered_flag)) return;
  const Plan& element = *own->parts[0];
  if (!element.is_dense || element.from->has(target_flag)) return;
  move.kind = Move::Kind::dense_sequence;
  move.count = element.moves[0].count;
}

bool had_name(const Layout& layout, const std::string& name) {
  return layout.shape->name == name || std::ranges::any_of(layout.changes, [&](const Change& change) {
           return change.what == SWG_WAS_NAMED && plain_type_name(change.old_name) == name;
         });
}

std::size_t position_of(const Shape& shape, const std::string& name) {
  const auto found = std::ranges::find(shape.members, name, &Member::name);
  return found != shape.members.end() ? static_cast<std::size_t>(found - shape.members.begin()) : no_position;
}

// As in `first = sword` or `kLastWeapon = bow`, where a value means the other name.
bool is_a_bound(const std::string& enumerator) {
  constexpr std::array bounds{"first", "last", "begin", "end", "min", "max", "default"};
  std::string words = "_";
  for (char before = '_'; const char letter : enumerator) {
    if (std::isupper(static_cast<unsigned char>(letter)) != 0 && std::islower(static_cast<unsigned char>(before)) != 0)
      words += '_';
    words += before = letter;
  }
  words = lower_case(words) + '_';
  return std::ranges::any_of(bounds, [&](const char* bound) { return contains(words, concat("_", bound, "_")); });
}

std::string ask_about_rename(const std::string& type, const std::vector<std::string>& lost, const std::string& gained) {
  std::string drops;
  for (const std::string& name : lost) drops += concat(drops.empty() ? "" : ", ", "swapgate::dropped(\"", name, "\")");
  return concat(type, " lost ", lost.front(), " and gained ", gained,
                ", which may be a rename. If so, add to it\n  SWG_CHANGES(swapgate::renamed(\"", lost.front(), "\", &",
                type, "::", gained, "));\nand if not\n  SWG_CHANGES(", drops, ");");
}

bool goes_by_position(const Shape& shape) { return shape.name == "pair" || shape.name == "tuple"; }

}  // namespace

const Plan& Planner::plan() {
  const Layout& root = description_.layouts[0];
  const Plan& whole = plan_for(0, &root, &root.shape->name, true);
  while (!pending_.empty()) {
    const Pending next = pending_.back();
    pending_.pop_back();
    plan_parts(*next.plan, next.place);
  }
  for (Plan& plan : plans_) std::ranges::for_each(plan.moves, shorten);
  std::ranges::sort(changes);
  changes.erase(std::unique(changes.begin(), changes.end()), changes.end());
  return whole;
}

// One for a number or a container is made for each member, since it may report a change under that name.
const Plan& Planner::plan_for(ShapeIndex from, const Layout* to, Place place, bool ignores_name) {
  const Shape& saved = saved_[from];
  const bool has_own_name = saved.kind == SWG_ENUM || (saved.kind == SWG_RECORD && !goes_by_position(saved));
  const bool is_same_number = to != nullptr && facts_of(saved.kind).width != 0 && saved.kind == to->shape->kind;
  const std::tuple key(from, to, ignores_name, to == nullptr || has_own_name || is_same_number ? nullptr : place);
  if (const auto made = made_.find(key); made != made_.end()) return *made->second;
  Plan& plan = plans_.emplace_back(Plan{.from = &saved, .to = to});
  made_[key] = &plan;
  plan_own(plan, place, ignores_name);
  if (plan.from->is_padded && plan.way != Plan::Way::refusal) plan.moves = {{.kind = Move::Kind::skip, .count = 1}};
  plan.is_dense = to != nullptr && plan.moves.size() == 1 && plan.moves[0].kind == Move::Kind::copy &&
                  plan.moves[0].count == to->shape->size;
  return plan;
}

void Planner::plan_own(Plan& plan, Place place, bool ignores_name) {
  const Shape& from = *plan.from;
  const auto from_index = static_cast<ShapeIndex>(&from - saved_.all.data());
  const Shape* to = plan.to != nullptr ? plan.to->shape : nullptr;
  const bool is_number = facts_of(from.kind).width != 0;
  if (to != nullptr && is_number && facts_of(to->kind).width != 0 && from.kind != to->kind) {
    changes.push_back(
        concat("converted ", *place, ": from ", facts_of(from.kind).cpp_name, " to ", facts_of(to->kind).cpp_name));
    go_own_way(plan, Plan::Way::number);
  } else if (to != nullptr && !is_same_type(from, *plan.to, ignores_name)) {
    plan_refusal(plan, " changed from ", saved_.spell(from_index), " to ", description_.shapes.spell(plan.to->index));
  } else if (from.kind == SWG_RECORD) {
    plan_record(plan, place);
  } else if (from.kind == SWG_ARRAY) {
    const Layout* element = to != nullptr ? &description_.layouts[to->element] : nullptr;
    append_moves(plan, plan_for(from.element, element, place), 0, from.count, nullptr);
  } else if (from.kind == SWG_ENUM && to != nullptr) {
    plan_enum(plan);
  } else if (is_number || from.kind == SWG_ENUM || from.kind == SWG_BYTES) {
    append_move(plan, {.kind = to != nullptr ? Move::Kind::copy : Move::Kind::skip, .count = from.least_bytes});
  } else {
    go_own_way(plan, Plan::Way::by_kind);
    pending_.push_back({&plan, place});
  }
}

bool Planner::is_same_type(const Shape& from, const Layout& to, bool ignores_name) const {
  const Shape& shape = *to.shape;
  if (from.kind != shape.kind) return false;
  switch (from.kind) {
    case SWG_RECORD:
      if (goes_by_position(from) && from.members.size() != shape.members.size()) return false;
      return ignores_name || had_name(to, from.name) || (from.has(SWG_NUMBERED) && shape.has(SWG_NUMBERED));
    case SWG_ARRAY: return from.count == shape.count;
    case SWG_BYTES: return from.count == shape.count && from.name == shape.name;
    case SWG_KEYED: return from.members.size() == shape.members.size() && from.name == shape.name;
    case SWG_SEQUENCE: return from.has(scattered_flag) == shape.has(scattered_flag) && from.name == shape.name;
    case SWG_CHOICE: return from.name == shape.name;
    default: return true;
  }
}

void Planner::plan_parts(Plan& plan, Place place) {
  const Shape& from = *plan.from;
  const Shape* to = plan.to != nullptr ? plan.to->shape : nullptr;
  if (facts_of(from.kind).has_element) {
    plan.parts = {&plan_for(from.element, to != nullptr ? &description_.layouts[to->element] : nullptr, place)};
  } else if (from.kind == SWG_KEYED) {
    for (std::size_t position = 0; position < from.members.size(); ++position) {
      const Layout* part = to != nullptr ? &description_.layouts[to->members[position].shape] : nullptr;
      plan.parts.push_back(&plan_for(from.members[position].shape, part, place));
    }
  } else if (facts_of(from.kind).is_container) {
    plan_alternatives(plan, place);
  }
}

void Planner::plan_alternatives(Plan& plan, Place place) {
  for (const Member& member : plan.from->members) {
    std::size_t position = plan.to != nullptr ? position_of(*plan.to->shape, member.name) : no_position;
    const Shape& held = saved_[member.shape];
    for (std::size_t other = 0; plan.to != nullptr && position == no_position && other < plan.to->shape->members.size();
         ++other) {
      const Member& candidate = plan.to->shape->members[other];
      const bool is_taken = candidate.name != "value" && position_of(*plan.from, candidate.name) != no_position;
      if (held.kind == SWG_RECORD && !is_taken && had_name(description_.layouts[candidate.shape], held.name))
        position = other;
    }
    const Layout* to =
        position != no_position ? &description_.layouts[plan.to->shape->members[position].shape] : nullptr;
    plan.parts.push_back(&plan_for(member.shape, to, place));
    plan.positions.push_back(static_cast<std::uint32_t>(position + 1));
  }
}

void Planner::plan_enum(Plan& plan) {
  const Shape& from = *plan.from;
  const Shape& to = *plan.to->shape;
  bool is_renumbered = false;
  bool has_lost_one = false;
  std::map<std::int64_t, std::int64_t> bounds;
  for (std::size_t position = 0; const Enumerator& old : from.enumerators) {
    const bool is_in_place = position < to.enumerators.size() && to.enumerators[position].name == old.name;
    const auto now = is_in_place ? to.enumerators.begin() + static_cast<std::ptrdiff_t>(position)
                                 : std::ranges::find(to.enumerators, old.name, &Enumerator::name);
    ++position;
    if (now == to.enumerators.end()) {
      has_lost_one = true;
      plan.lost_bits |= old.value;
      continue;
    }
    is_renumbered |= now->value != old.value;
    if (is_a_bound(old.name)) {
      bounds.emplace(old.value, now->value);
    } else if (plan.enumerators.emplace(old.value, now->value).first->second != now->value) {
      plan.parted_values.insert(old.value);
    }
  }
  for (const Enumerator& old : from.enumerators) {
    if (!is_a_bound(old.name)) bounds.erase(old.value);
  }
  plan.enumerators.merge(bounds);
  for (const std::int64_t value : plan.parted_values) plan.enumerators.erase(value);
  if (is_renumbered)
    changes.push_back(
        concat("renumbered ", to.name, ": its values keep their names, and arrays that it indexes their order"));
  plan.keeps_numbers = !is_renumbered && !from.has(SWG_PARTIAL) && !to.has(SWG_PARTIAL);
  if (plan.keeps_numbers && !has_lost_one && number_kind(saved_, from) == number_kind(description_.shapes, to)) {
    append_move(plan, {.kind = Move::Kind::copy, .count = from.least_bytes});
  } else {
    go_own_way(plan, Plan::Way::enumerator);
  }
}

void Planner::plan_record(Plan& plan, Place place) {
  std::vector<Destination> destinations;
  destinations.reserve(plan.from->members.size());
  if (plan.to != nullptr && plan.from->name != plan.to->shape->name && had_name(*plan.to, plan.from->name))
    changes.push_back(concat("renamed ", plan.to->shape->name, ": from ", plan.from->name));
  for (const Member& member : plan.from->members)
    destinations.push_back(plan.to != nullptr ? destination_of(member, plan) : Destination{});
  if (plan.to != nullptr && !account_for_members(plan, destinations)) return;
  for (std::size_t position = 0; position < destinations.size(); ++position)
    plan_member(plan, plan.from->members[position], destinations[position], place);
}

void Planner::plan_member(Plan& plan, const Member& member, const Destination& destination, Place place) {
  if (destination.position == no_position)
    return append_moves(plan, plan_for(member.shape, nullptr, place), 0, 1, nullptr);
  const Member& successor = plan.to->shape->members[destination.position];
  const Place own_place = goes_by_position(*plan.from) ? nullptr : &plan.to->places[destination.position];
  if (own_place != nullptr) place = own_place;
  if (destination.change != nullptr && destination.change->what == SWG_MIGRATED) {
    const Layout& coder = description_.layouts[destination.change->coder];
    const Plan& old = plan_for(member.shape, &description_.layouts[coder.shape->element], place, true);
    const Plan& migration =
        plans_.emplace_back(Plan{.from = old.from, .to = &coder, .way = Plan::Way::migration, .parts = {&old}});
    return append_move(plan,
                       {.kind = Move::Kind::own, .offset = successor.offset, .plan = &migration, .place = own_place});
  }
  const Plan& inner = plan_for(member.shape, &description_.layouts[successor.shape], place);
  if (successor.bits == 0) return append_moves(plan, inner, successor.offset, 1, own_place);
  append_move(plan, {.kind = Move::Kind::bits, .plan = &inner, .place = own_place, .member = &successor});
}

Planner::Destination Planner::destination_of(const Member& member, const Plan& plan) const {
  const std::vector<Member>& members = plan.to->shape->members;
  const auto position = [&](auto found) {
    return found != members.end() ? static_cast<std::size_t>(found - members.begin()) : no_position;
  };
  if (is_numbered_list(saved_, member)) {
    return {position(std::ranges::find_if(members, [&](const Member& each) {
      return is_numbered_list(description_.shapes, each) &&
             description_.shapes[each.shape].count == saved_[member.shape].count;
    }))};
  }
  for (const Change& change : plan.to->changes) {
    if (change.old_name != member.name || change.what == SWG_WAS_NAMED || change.what == SWG_DROPPED) continue;
    const auto successor = std::ranges::find(members, change.offset, &Member::offset);
    if (successor != members.end() && applies(change, member, *successor, *plan.from))
      return {position(successor), &change};
  }
  return {position_of(*plan.to->shape, member.name)};
}

// A declaration stays in the source, and must not take hold again of a state that has been through it.
bool Planner::applies(const Change& change, const Member& member, const Member& successor, const Shape& from) const {
  const bool is_renamed = successor.name != member.name;
  if (is_renamed && position_of(from, successor.name) != no_position) return false;
  if (change.what == SWG_RENAMED) return is_renamed;
  return is_alike(member.shape, description_.shapes[change.coder].element) &&
         (is_renamed || !is_alike(member.shape, successor.shape));
}

// Whatever the two types are called.
bool Planner::is_alike(ShapeIndex from, ShapeIndex to, int depth) const {
  const Shape& old = saved_[from];
  const Shape& now = description_.shapes[to];
  if (!is_same_type(old, description_.layouts[to], true) || old.members.size() != now.members.size()) return false;
  if (!std::ranges::is_permutation(old.enumerators, now.enumerators)) return false;
  if (depth == 0) return true;
  if (facts_of(old.kind).has_element) return is_alike(old.element, now.element, depth - 1);
  return std::ranges::all_of(old.members, [&](const Member& member) {
    const std::size_t position = position_of(now, member.name);
    return position != no_position && is_alike(member.shape, now.members[position].shape, depth - 1);
  });
}

bool Planner::is_numbered_list(const Shapes& shapes, const Member& member) {
  return shapes[member.shape].kind == SWG_SEQUENCE && shapes[member.shape].has(SWG_NUMBERED);
}

// Says what changes. False, with a refusal, if a member that went may be one that came.
bool Planner::account_for_members(Plan& plan, const std::vector<Destination>& destinations) {
  const Layout& to = *plan.to;
  const std::string& type = to.shape->name;
  std::vector<bool> is_filled(to.shape->members.size());
  std::vector<std::string> said;
  std::vector<std::string> unexplained;
  for (std::size_t position = 0; const Member& member : plan.from->members) {
    const Destination& destination = destinations[position++];
    if (destination.position != no_position) {
      is_filled[destination.position] = true;
      if (destination.change == nullptr) continue;
      const char* verb = destination.change->what == SWG_RENAMED ? "renamed " : "migrated ";
      said.push_back(concat(verb, to.places[destination.position], ": from ", member.name));
    } else if (!is_numbered_list(saved_, member)) {
      said.push_back(concat("dropped ", type, ".", member.name));
      const auto consents = [&](const Change& change) {
        return change.what == SWG_DROPPED && change.old_name == member.name;
      };
      if (std::ranges::none_of(to.changes, consents)) unexplained.push_back(member.name);
    }
  }
  for (std::size_t position = 0; position < is_filled.size(); ++position) {
    const Member& added = to.shape->members[position];
    if (is_filled[position] || is_numbered_list(description_.shapes, added)) continue;
    said.push_back(concat("added ", to.places[position]));
    if (unexplained.empty()) continue;
    plan_refusal(plan, ask_about_rename(type, unexplained, added.name));
    return false;
  }
  changes.insert(changes.end(), said.begin(), said.end());
  return true;
}

}  // namespace swapgate::values
