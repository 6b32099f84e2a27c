// Plans how each saved type becomes one of the module's, from the two descriptions alone.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "description.hpp"

namespace swapgate::values {

struct Plan;

// One step of reading a value. `offset` is in the new one.
struct Move {
  enum class Kind : std::uint8_t {
    copy,    // `count` bytes.
    skip,    // `count` bytes.
    values,  // `count` by `plan`.
    bits,    // One by `plan`, into the bit-field `member` of the record at the offset.
    own,     // What the kinds of `plan` call for.
    // These two are cases of `own` that are worth a short way.
    pointer,
    dense_sequence,  // Of elements that are just their `count` bytes.
  };

  Kind kind = Kind::copy;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  const Plan* plan = nullptr;
  const std::string* place = nullptr;
  const Member* member = nullptr;
};

struct Plan {
  enum class Way : std::uint8_t {
    by_kind,     // Both have one kind, or the saved value is passed over.
    number,      // Of another kind.
    enumerator,  // By its name.
    migration,   // `to` is the coder.
    refusal,     // It is refused only when there is such a value.
  };

  const Shape* from = nullptr;
  const Layout* to = nullptr;  // Null if the value is passed over.
  Way way = Way::by_kind;
  std::vector<Move> moves;
  bool is_dense = false;  // Its saved bytes are the new value.

  std::vector<const Plan*> parts;        // For the element, or for each saved member of a container.
  std::vector<std::uint32_t> positions;  // Of each saved alternative in the new type, from 1; 0 if it has none.
  std::map<std::int64_t, std::int64_t> enumerators;
  std::set<std::int64_t> parted_values;  // Each had two names, which now have two values.
  bool keeps_numbers = false;            // Of an enum: one that is no enumerator may cross.
  std::int64_t lost_bits = 0;            // Unless it has one of these, which were enumerators.
  Error refusal;                         // If it starts with a space, it follows the name of the member.
};

class Planner {
 public:
  Planner(const Shapes& saved, const Description& description) : saved_(saved), description_(description) {}

  // For the whole value.
  const Plan& plan();
  // In the form of Reason::state_changed.
  std::vector<std::string> changes;

 private:
  using Place = const std::string*;

  struct Pending {
    Plan* plan;
    Place place;
  };
  // Where a saved member goes.
  struct Destination {
    std::size_t position = SIZE_MAX;  // Among the new members; SIZE_MAX if it is dropped.
    const Change* change = nullptr;
  };

  const Plan& plan_for(ShapeIndex from, const Layout* to, Place place, bool ignores_name = false);
  void plan_own(Plan& plan, Place place, bool ignores_name);
  void plan_parts(Plan& plan, Place place);
  void plan_alternatives(Plan& plan, Place place);
  void plan_enum(Plan& plan);
  void plan_record(Plan& plan, Place place);
  void plan_member(Plan& plan, const Member& member, const Destination& destination, Place place);
  [[nodiscard]] Destination destination_of(const Member& member, const Plan& plan) const;
  [[nodiscard]] bool applies(const Change& change, const Member& member, const Member& successor,
                             const Shape& from) const;
  bool account_for_members(Plan& plan, const std::vector<Destination>& destinations);
  [[nodiscard]] bool is_same_type(const Shape& from, const Layout& to, bool ignores_name) const;
  [[nodiscard]] bool is_alike(ShapeIndex from, ShapeIndex to, int depth = 6) const;
  static bool is_numbered_list(const Shapes& shapes, const Member& member);

  const Shapes& saved_;
  const Description& description_;
  std::deque<Plan> plans_;
  std::map<std::tuple<ShapeIndex, const Layout*, bool, Place>, const Plan*> made_;
  std::vector<Pending> pending_;  // Containers, whose parts are planned later so that no cycle is followed.
};

}  // namespace swapgate::values
