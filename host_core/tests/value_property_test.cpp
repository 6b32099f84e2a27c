// Random nested types, values and edits. What the host makes of them must be what a plain model of the rules does.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "random_type.hpp"
#include "state/values/values.hpp"

namespace swapgate::testing {
namespace {

constexpr std::array<swg_kind, 6> number_kinds{SWG_I8, SWG_U16, SWG_I32, SWG_I64, SWG_F32, SWG_F64};

bool holds_number(swg_kind kind, double number) {
  const bool is_whole = number == static_cast<double>(static_cast<std::int64_t>(number));
  if (kind == SWG_I8) return is_whole && number >= -128 && number <= 127;
  if (kind == SWG_U16) return is_whole && number >= 0 && number <= 65535;
  if (kind == SWG_I32) return is_whole && number >= INT32_MIN && number <= INT32_MAX;
  if (kind == SWG_F32) return static_cast<float>(number) == number;
  return kind == SWG_F64 || is_whole;
}

bool has_alternatives(const RandomType& type) { return type.kind == SWG_CHOICE || type.kind == SWG_OWNER; }

class Maker {
 public:
  explicit Maker(unsigned seed) : random_(seed), only_drops_(seed % 3 == 0) {}

  // No target lies directly in another, since both could then have one address.
  RandomType type(int depth, bool may_be_target = true) {
    constexpr std::array<swg_kind, 8> kinds{SWG_I32,   SWG_ENUM,     SWG_POINTER, SWG_RECORD,
                                            SWG_ARRAY, SWG_SEQUENCE, SWG_CHOICE,  SWG_OWNER};
    RandomType made{.kind = depth >= 4 ? swg_kind{SWG_RECORD} : kinds[below(depth > 0 ? 8 : 3)], .name = new_name()};
    std::size_t parts = made.kind == SWG_ARRAY || made.kind == SWG_SEQUENCE ? 1 : 0;
    if (made.kind == SWG_I32) made.kind = number_kinds[below(6)];
    if (made.kind == SWG_RECORD) parts = below(4) + static_cast<std::size_t>(depth - 1);
    if (has_alternatives(made)) parts = 1 + below(3);
    if (made.kind == SWG_ARRAY) made.count = 1 + below(3);
    for (int value = 0; made.kind == SWG_ENUM && value < 3; ++value) made.enumerators[new_name()] = value;
    made.is_target = made.kind == SWG_RECORD && may_be_target && below(4) > 0;
    const bool is_in_place = made.kind == SWG_RECORD || made.kind == SWG_ARRAY;
    for (; parts > 0; --parts)
      made.parts.push_back(type(depth - 1, !is_in_place || (may_be_target && !made.is_target)));
    return made;
  }

  ModelValue value(const RandomType& type) {
    constexpr std::array<double, 8> numbers{0, 1, 100, -3, 300, 0.5, 16'777'217, 5e9};
    ModelValue made{.id = type.is_target ? ++last_id_ : 0};
    if (const double number = numbers[below(8)]; type.kind <= SWG_F64 && holds_number(type.kind, number))
      made.number = number;
    if (type.kind == SWG_ENUM) made.name = std::next(type.enumerators.begin(), static_cast<int>(below(3)))->first;
    if (type.kind == SWG_RECORD) {
      for (const RandomType& part : type.parts) made.parts.push_back(value(part));
    }
    for (auto left = type.kind == SWG_SEQUENCE ? below(4) : type.count; left > 0; --left)
      made.parts.push_back(value(type.parts[0]));
    if (has_alternatives(type) && below(4) > 0) {
      const RandomType& held = type.parts[below(type.parts.size())];
      made = {.name = held.name, .parts = {value(held)}};
    }
    return made;
  }

  void aim_pointers(const RandomType& type, ModelValue& value) {
    if (type.kind == SWG_POINTER) value.id = static_cast<int>(below(static_cast<std::size_t>(last_id_) + 1));
    for (std::size_t index = 0; index < value.parts.size(); ++index)
      aim_pointers(type_of_part(type, value, index), value.parts[index]);
  }

  void edit(RandomType& type) {
    for (RandomType& part : type.parts) edit(part);
    if (only_drops_ && type.kind == SWG_RECORD && !type.parts.empty() && below(3) == 0) type.parts.pop_back();
    if (only_drops_ || below(6) > 0) return;
    if (type.kind <= SWG_F64) type.kind = below(10) > 0 ? number_kinds[below(6)] : swg_kind{SWG_POINTER};
    if (type.kind == SWG_ARRAY && below(8) == 0) ++type.count;
    if (type.kind == SWG_ENUM) {
      for (auto& [name, number] : type.enumerators) number = (number + 1) * 2;
      if (below(4) == 0) type.enumerators.erase(type.enumerators.begin());
      type.enumerators[new_name()] = 0;
    }
    if (type.kind == SWG_RECORD || has_alternatives(type)) edit_parts(type);
  }

  static const RandomType& type_of_part(const RandomType& type, const ModelValue& value, std::size_t index) {
    if (has_alternatives(type)) return *std::ranges::find(type.parts, value.name, &RandomType::name);
    return type.parts[type.kind == SWG_RECORD ? index : 0];
  }

 private:
  void edit_parts(RandomType& type) {
    std::ranges::shuffle(type.parts, random_);
    if (below(2) == 0 && type.parts.size() > 1) type.parts.pop_back();
    if (below(3) == 0 && type.kind == SWG_RECORD && !type.parts.empty()) {
      const std::string old_name = std::exchange(type.parts[0].name, new_name());
      if (below(4) > 0) type.parts[0].old_name = old_name;
    }
    if (below(3) == 0) type.parts.insert(type.parts.begin(), this->type(1, false));
  }

  std::size_t below(std::size_t end) { return random_() % end; }
  std::string new_name() { return "n" + std::to_string(++last_name_); }

  std::mt19937 random_;
  bool only_drops_;  // So that no restart hides what becomes of the pointers to what is dropped.
  int last_name_ = 0;
  int last_id_ = 0;
};

// The rules, in the plainest way.
struct Model {
  static ModelValue fresh(const RandomType& type) {
    ModelValue made{.number = type.kind <= SWG_F64 ? fresh_number : 0};
    if (type.kind == SWG_ENUM) made.name = type.enumerators.begin()->first;
    for (std::size_t index = 0; index < (type.kind == SWG_RECORD ? type.parts.size() : type.count); ++index)
      made.parts.push_back(fresh(Maker::type_of_part(type, made, index)));
    return made;
  }

  ModelValue carry(const ModelValue& value, const RandomType& from, const RandomType& to) {
    if (from.kind <= SWG_F64 && to.kind <= SWG_F64) {
      needs_restart |= !holds_number(to.kind, value.number);
      return value;
    }
    const bool has_lost_its_name = has_alternatives(from) && !value.parts.empty() &&
                                   std::ranges::count(to.parts, value.name, &RandomType::name) == 0;
    needs_restart |= from.kind != to.kind || from.count != to.count || has_lost_its_name ||
                     (from.kind == SWG_ENUM && !to.enumerators.contains(value.name));
    if (needs_restart) return {};
    if (from.is_target) survivors.insert(value.id);
    if (from.kind == SWG_RECORD) return carry_record(value, from, to);
    ModelValue carried = value;
    for (std::size_t index = 0; index < value.parts.size(); ++index)
      carried.parts[index] =
          carry(value.parts[index], Maker::type_of_part(from, value, index), Maker::type_of_part(to, value, index));
    return carried;
  }

  ModelValue carry_record(const ModelValue& value, const RandomType& from, const RandomType& to) {
    ModelValue carried{.id = value.id};
    std::size_t kept = 0;
    for (const RandomType& part : to.parts) {
      const auto old =
          std::ranges::find(from.parts, part.old_name.empty() ? part.name : part.old_name, &RandomType::name);
      const auto index = static_cast<std::size_t>(old - from.parts.begin());
      carried.parts.push_back(old != from.parts.end() ? carry(value.parts[index], *old, part) : fresh(part));
      kept += old != from.parts.end() ? 1U : 0U;
    }
    needs_restart |= kept < from.parts.size() && kept < to.parts.size();
    return carried;
  }

  void clear_stale_pointers(const RandomType& type, ModelValue& value) {
    if (type.kind == SWG_POINTER && value.id != 0 && !survivors.contains(value.id)) {
      value.id = 0;
      has_stale_pointer = true;
    }
    for (std::size_t index = 0; index < value.parts.size(); ++index)
      clear_stale_pointers(Maker::type_of_part(type, value, index), value.parts[index]);
  }

  bool needs_restart = false;
  bool has_stale_pointer = false;
  std::set<int> survivors;
};

// Returns which way it went.
std::string try_one(unsigned seed) {
  Maker maker(seed);
  const RandomType from = maker.type(4);
  ModelValue value = maker.value(from);
  maker.aim_pointers(from, value);
  RandomType to = from;
  maker.edit(to);

  LiveValue old(from);
  LiveValue now(to);
  old.set(value);
  const auto saved_as = values::Description::read(old.shape(), {}).value();
  const auto restored_as = values::Description::read(now.shape(), {}).value();
  std::vector<std::byte> bytes(1U << 16U);
  bytes.resize(values::save(*saved_as, old.data(), bytes).value());
  EXPECT_TRUE(old.get(value) == value);
  EXPECT_TRUE(values::list({&saved_as->shapes, bytes}));
  const auto restored = values::restore({&saved_as->shapes, bytes}, *restored_as, now.data());

  Model model;
  ModelValue expected = model.carry(value, from, to);
  EXPECT_EQ(restored ? Failure::none : restored.error().code,
            model.needs_restart ? Failure::needs_migration : Failure::none);
  if (model.needs_restart || !restored) return "restart";
  model.clear_stale_pointers(to, expected);
  EXPECT_TRUE(now.get(expected) == expected);
  EXPECT_EQ(restored->stale.empty(), !model.has_stale_pointer);
  if (model.has_stale_pointer) return "stale pointer";
  return restored->changes.empty() ? "carried" : "changed";
}

TEST(ValueProperty, RandomEditsOfRandomTypesFollowTheModel) {
  std::map<std::string, int> ways;
  for (unsigned seed = 1; seed <= 1200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ++ways[try_one(seed)];
  }
  for (const char* way : {"restart", "stale pointer", "carried", "changed"}) EXPECT_GT(ways[way], 10) << way;
}

}  // namespace
}  // namespace swapgate::testing
