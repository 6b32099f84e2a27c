// Reads a saved value by its plan. It trusts no byte of it.
#include <algorithm>
#include <array>

#include "links.hpp"
#include "numbers.hpp"
#include "stream.hpp"

namespace swapgate::values {
namespace {

constexpr std::uint64_t spare_bytes_limit = std::uint64_t{1} << 30U;  // Of one container's unused capacity.
constexpr int passes_limit = 16;

// By the number of a shared object that was met in a member that is dropped: the plan of another of its owners.
using Rescues = std::map<std::uint32_t, const Plan*>;

class Restorer {
 public:
  Restorer(const Saved& saved, const Description& description, Rescues& rescues)
      : saved_(*saved.shapes), description_(description), in_(saved.bytes), rescues_(rescues) {}

  Result<Restored> restore(const Plan& plan, void* value) {
    read_values(plan, {static_cast<std::byte*>(value), &plan.to->shape->name}, 1);
    for (; !deferred_.empty() && !in_.is_spoilt(); deferred_.pop_front())
      read_container(*deferred_.front().first, deferred_.front().second);
    if (error_) return tl::unexpected(std::move(*error_));
    if (in_.is_spoilt() || in_.left() > 0) return fail(Failure::damaged, "the checkpoint is damaged");
    if (needs_another_pass) return Restored{};
    return links_.finish().map([&] { return std::move(links_.restored); });
  }

  bool needs_another_pass = false;

 private:
  void reject(Error error) {
    if (!in_.is_spoilt()) error_ = std::move(error);
    in_.spoil();
  }

  // The message ends with the line that would declare the change.
  template <class... Parts>
  void ask_for_migration(const Spot& spot, const Parts&... what) {
    const std::size_t dot = spot.place->rfind('.');
    const std::string type = spot.place->substr(0, dot);
    const std::string name = spot.place->substr(dot + 1);
    reject({concat(*spot.place, what..., ". To convert it, add to ", type, "\n  SWG_CHANGES(swapgate::migrated(\"",
                   name, "\", &", type, "::", name, ", [](", saved_type_of(type, name), " old) { return ...; }));"),
            Failure::needs_migration});
  }

  [[nodiscard]] std::string saved_type_of(const std::string& type, const std::string& name) const {
    for (const Shape& shape : saved_.all) {
      const auto member = std::ranges::find(shape.members, name, &Member::name);
      if (shape.name == type && member != shape.members.end()) return saved_.spell(member->shape);
    }
    return "Earlier";
  }

  void read_values(const Plan& plan, Spot spot, std::uint64_t count) {
    if (count == 0 || plan.moves.empty()) return;
    if (plan.from->least_bytes == 0)
      count = plan.to == nullptr ? 1 : std::min<std::uint64_t>(count, empty_elements_limit);
    if (plan.from->has(target_flag)) {
      if (count > in_.left()) return void(in_.spoil());
      links_.add_targets(plan.to, spot, count);
    }
    if (plan.is_dense) return copy(spot.value, count * plan.moves[0].count);
    const std::uint64_t size = plan.to != nullptr ? plan.to->shape->size : 0;
    for (; count > 0 && !in_.is_spoilt(); --count, spot.value += size) {
      prefetch_after(spot.value);
      for (const Move& move : plan.moves) read_move(move, spot);
    }
  }

  [[gnu::always_inline]] void copy(std::byte* to, std::uint64_t size) {
    if (const std::byte* bytes = in_.take(size)) copy_bytes(to, bytes, size);
  }

  [[gnu::always_inline]] void read_move(const Move& move, const Spot& outer) {
    std::byte* value = outer.value + move.offset;
    const auto spot = [&] { return Spot{value, move.place != nullptr ? move.place : outer.place, outer.is_in_copy}; };
    switch (move.kind) {
      case Move::Kind::copy: return copy(value, move.count);
      case Move::Kind::skip: return void(in_.take(move.count));
      case Move::Kind::values: return read_values(*move.plan, spot(), move.count);
      case Move::Kind::bits: return read_bits(move, spot());
      case Move::Kind::own: return read_own(*move.plan, spot());
      case Move::Kind::pointer: return links_.add_pointer(*move.plan->to, spot(), in_.word());
      case Move::Kind::dense_sequence:
        return depth_ < depth_limit ? read_dense_sequence(move, value) : read_own(*move.plan, spot());
    }
  }

  void read_dense_sequence(const Move& move, std::byte* value) {
    const std::uint64_t count = in_.count(move.count);
    const std::uint64_t capacity = read_capacity(count, move.count);
    std::byte* elements = writable(move.plan->to->access.make(value, count, capacity));
    prefetch_after(elements);
    copy(elements, count * move.count);
  }

  std::uint64_t read_capacity(std::uint64_t count, std::uint64_t element_size) {
    const std::uint64_t capacity = in_.word();
    return capacity > count && (capacity - count) * element_size > spare_bytes_limit ? count : capacity;
  }

  void read_bits(const Move& move, const Spot& spot) {
    std::array<std::byte, 8> number{};
    read_values(*move.plan, {number.data(), spot.place, true}, 1);
    const swg_kind kind = number_kind(description_.shapes, *move.plan->to->shape);
    if (!store_bits(kind, *move.member, load_integer(kind, number.data()), spot.value)) {
      reject({concat(*spot.place, " is ", spell_number(kind, number.data()), ", which does not fit ", move.member->bits,
                     " bits"),
              Failure::needs_migration});
    }
  }

  void read_own(const Plan& plan, const Spot& spot) {
    switch (plan.way) {
      case Plan::Way::by_kind: break;
      case Plan::Way::number: return read_number(plan, spot);
      case Plan::Way::enumerator: return read_enumerator(plan, spot);
      case Plan::Way::migration: return read_copy(plan, spot);
      case Plan::Way::refusal: return read_refused(plan, spot);
    }
    switch (plan.from->kind) {
      case SWG_POINTER:
      case SWG_WEAK: return read_pointer(plan, spot);
      case SWG_HANDLE: return read_handle(plan, spot);
      case SWG_CODED: return read_copy(plan, spot);
      case SWG_OMITTED: return;
      default: break;
    }
    if (depth_ == depth_limit) return void(deferred_.emplace_back(&plan, spot));
    ++depth_;
    read_container(plan, spot);
    --depth_;
  }

  void read_refused(const Plan& plan, const Spot& spot) {
    if (!plan.refusal.message.starts_with(' ')) return reject(plan.refusal);
    if (plan.from->kind != SWG_RECORD || plan.to->shape->kind != SWG_RECORD)
      return ask_for_migration(spot, plan.refusal.message);
    ask_for_migration(spot, plan.refusal.message,
                      ". If only the name is new, add to that class\n  SWG_CHANGES(swapgate::was_named(\"",
                      plan.from->name, "\"));\nOtherwise it needs a migration");
  }

  void read_number(const Plan& plan, const Spot& spot) {
    const std::byte* bytes = in_.take(plan.from->least_bytes);
    const swg_kind kind = plan.to->shape->kind;
    if (bytes == nullptr || store_number(kind, load_number(plan.from->kind, bytes), spot.value)) return;
    ask_for_migration(spot, " is ", spell_number(plan.from->kind, bytes), ", which ", facts_of(kind).cpp_name,
                      " cannot hold");
  }

  void read_enumerator(const Plan& plan, const Spot& spot) {
    const std::byte* bytes = in_.take(plan.from->least_bytes);
    if (bytes == nullptr) return;
    const swg_kind old_kind = number_kind(saved_, *plan.from);
    const std::int64_t value = load_integer(old_kind, bytes);
    if (const auto now = plan.enumerators.find(value); now != plan.enumerators.end())
      return void(std::memcpy(spot.value, &now->second, plan.to->shape->least_bytes));
    const swg_kind kind = number_kind(description_.shapes, *plan.to->shape);
    const auto old = std::ranges::find(plan.from->enumerators, value, &Enumerator::value);
    const bool may_cross = plan.keeps_numbers && old == plan.from->enumerators.end() && (value & plan.lost_bits) == 0;
    if (may_cross && store_number(kind, load_number(old_kind, bytes), spot.value)) return;
    if (plan.parted_values.contains(value)) {
      ask_for_migration(spot, " is ", old->name, " and also has another name in ", plan.to->shape->name,
                        ", which now has another value");
    } else if (old != plan.from->enumerators.end() && !plan.to->shape->has(SWG_PARTIAL)) {
      ask_for_migration(spot, " is ", old->name, ", which ", plan.to->shape->name, " no longer has");
    } else if (plan.from->has(SWG_PARTIAL) || plan.to->shape->has(SWG_PARTIAL)) {
      reject({concat(*spot.place, " is ", old != plan.from->enumerators.end() ? old->name : concat(value),
                     ", and only debug info can show what that is in ", plan.to->shape->name, "; compile with -g"),
              Failure::needs_debug_info});
    } else {
      ask_for_migration(spot, " is ", value, ", which is no enumerator, and the numbers of ", plan.to->shape->name,
                        " have changed");
    }
  }

  void read_pointer(const Plan& plan, const Spot& spot) {
    const std::uint32_t word = in_.word();
    if (plan.to != nullptr) links_.add_pointer(*plan.to, spot, word);
  }

  void read_handle(const Plan& plan, const Spot& spot) {
    const bool was_in_use = in_.word() != 0;
    if (plan.to == nullptr) return;
    std::memset(spot.value, 0, plan.to->shape->size);
    if (was_in_use) links_.restored.handles.push_back({spot.is_in_copy ? nullptr : spot.value, spot.place});
  }

  void read_copy(const Plan& plan, const Spot& spot) {
    const void* copy = plan.to != nullptr ? links_.stage(*plan.to, spot, 1, 0).front() : nullptr;
    read_values(*plan.parts[0], {writable(copy), spot.place, true}, 1);
  }

  void read_container(const Plan& plan, const Spot& spot) {
    const swg_kind kind = plan.from->kind;
    if (kind != SWG_SEQUENCE && kind != SWG_KEYED) return read_held(plan, spot);
    const Plan& first = *plan.parts.front();
    const std::uint64_t count =
        in_.count(first.from->least_bytes + (plan.parts.size() > 1 ? plan.parts[1]->from->least_bytes : 0));
    const std::uint64_t capacity =
        read_capacity(count, kind == SWG_KEYED || plan.to == nullptr ? sizeof(void*) : first.to->shape->size);
    if (plan.to == nullptr) return pass_over_entries(plan, spot, count);
    if (kind == SWG_KEYED) return read_entries(plan, spot, links_.stage(*plan.to, spot, count, capacity));
    const swg_access& access = plan.to->access;
    void* data = access.make(spot.value, count, capacity);
    if (access.list == nullptr) return read_values(first, {writable(data), spot.place, spot.is_in_copy}, count);
    std::vector<const void*> addresses(count);
    access.list(spot.value, addresses.data());
    read_entries(plan, spot, addresses);
  }

  void read_entries(const Plan& plan, const Spot& spot, const std::vector<const void*>& addresses) {
    for (std::size_t index = 0; index < addresses.size() && !in_.is_spoilt(); ++index)
      read_values(*plan.parts[index % plan.parts.size()], {writable(addresses[index]), spot.place, spot.is_in_copy}, 1);
  }

  void pass_over_entries(const Plan& plan, const Spot& spot, std::uint64_t count) {
    const bool is_run = plan.from->kind == SWG_SEQUENCE && !plan.from->has(scattered_flag);
    if (is_run) return read_values(*plan.parts[0], {nullptr, spot.place}, count);
    if (plan.parts.front()->from->least_bytes + plan.parts.back()->from->least_bytes == 0) return;
    for (; count > 0 && !in_.is_spoilt(); --count) {
      for (const Plan* part : plan.parts) read_values(*part, {nullptr, spot.place}, 1);
    }
  }

  void read_held(const Plan& plan, const Spot& spot) {
    const std::uint32_t word = in_.word();
    const bool is_shared = plan.from->kind == SWG_SHARED;
    if (is_shared && word == shared_again) return read_another_owner(plan, spot);
    if (word > plan.parts.size()) return void(in_.spoil());
    if (word == 0 && plan.to != nullptr) plan.to->access.make(spot.value, 0, 0);
    if (word == 0) return;
    const auto rescue = is_shared && plan.to == nullptr ? rescues_.find(links_.shared_count() + 1) : rescues_.end();
    if (rescue == rescues_.end()) return read_alternative(plan, word - 1, spot);
    const Plan& other = *rescue->second;
    const auto same = std::ranges::find(other.parts, plan.parts[word - 1]->from, &Plan::from);
    if (same == other.parts.end()) return void(in_.spoil());
    read_alternative(other, static_cast<std::size_t>(same - other.parts.begin()),
                     {links_.spare_owner(*other.to), spot.place});
  }

  void read_alternative(const Plan& plan, std::size_t position, const Spot& spot) {
    const Plan& held = *plan.parts[position];
    if (plan.to != nullptr && held.to == nullptr) {
      return ask_for_migration(
          spot, " holds a ", held.from->name,
          ", which it no longer can. If only the name is new, add to that class\n  SWG_CHANGES(swapgate::was_named(\"",
          held.from->name, "\"));\nOtherwise it needs a migration");
    }
    std::byte* object =
        plan.to != nullptr ? writable(plan.to->access.make(spot.value, plan.positions[position], 0)) : nullptr;
    const bool is_shared = plan.from->kind == SWG_SHARED;
    if (is_shared) links_.add_shared({held.from, held.to, object, plan.to, spot.value});
    read_values(held, {object, spot.place, spot.is_in_copy && !is_shared}, 1);
  }

  void read_another_owner(const Plan& plan, const Spot& spot) {
    const std::uint32_t number = in_.word();
    const SharedObject* object = links_.shared(number);
    if (object == nullptr) return void(in_.spoil());
    if (plan.to == nullptr) return;
    if (object->layout == nullptr) {
      rescues_.emplace(number, &plan);
      needs_another_pass = true;
    } else if (auto shared = Links::share(*object, *plan.to, spot); !shared) {
      reject(shared.error());
    }
  }

  static std::byte* writable(const void* address) { return static_cast<std::byte*>(const_cast<void*>(address)); }

  const Shapes& saved_;
  const Description& description_;
  Input in_;
  Rescues& rescues_;
  Links links_;
  int depth_ = 0;
  std::deque<std::pair<const Plan*, Spot>> deferred_;
  std::optional<Error> error_;
};

// A checkpoint of numbered objects alone has no value, so all else is new.
Restored all_added(const Description& description) {
  Restored restored;
  for (const Layout& layout : description.layouts) {
    if (layout.shape->kind != SWG_RECORD || (layout.index != 0 && !layout.shape->has(SWG_NUMBERED))) continue;
    for (std::size_t position = 0; position < layout.places.size(); ++position) {
      if (!description.shapes[layout.shape->members[position].shape].has(SWG_NUMBERED))
        restored.changes.push_back("added " + layout.places[position]);
    }
  }
  return restored;
}

Result<Restored> read_in_passes(const Saved& saved, const Description& description, const Plan& plan, void* value) {
  Rescues rescues;
  for (int pass = 0; pass < passes_limit; ++pass) {
    Restorer restorer(saved, description, rescues);
    auto restored = restorer.restore(plan, value);
    if (!restored || !restorer.needs_another_pass) return restored;
  }
  return fail(Failure::needs_migration, "too many shared objects lie in each other in the members that are dropped");
}

}  // namespace

Result<Restored> restore(const Saved& saved, const Description& description, void* value) {
  if (description.flaw) return tl::unexpected(*description.flaw);
  if (saved.shapes == nullptr) return all_added(description);
  Planner planner(*saved.shapes, description);
  const Plan& plan = planner.plan();
  const auto is_addition = [](const std::string& change) { return change.starts_with("added "); };
  const bool has_marks = std::ranges::any_of(planner.changes, is_addition) && mark_inner_pointers(description, value);
  auto restored = read_in_passes(saved, description, plan, value);
  const std::string* dangling = has_marks ? clear_marked_pointers(description, value) : nullptr;
  if (!restored) return restored;
  if (dangling != nullptr) {
    return fail(Failure::needs_migration, *dangling,
                " is new, and starts as a pointer to an object that the saved state may replace; let it start as "
                "null, and set it in start()");
  }
  restored->changes = std::move(planner.changes);
  return restored;
}

}  // namespace swapgate::values
