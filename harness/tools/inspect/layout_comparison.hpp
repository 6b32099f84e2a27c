#pragma once

#include <deque>
#include <set>

#include "results/review.hpp"
#include "tools/inspect/object_model.hpp"
#include "tools/inspect/slot_matching.hpp"
#include "tools/inspect/standard_types.hpp"
#include "tools/inspect/type_owners.hpp"

namespace swapgate::harness {

// All changes of exports that no host is likely to use share one line.
inline constexpr std::string_view internal_exports_cause = "internal-exports";

// A sign that a member of the state leads to objects of more types than the debug info says.
struct Lead {
  enum class Kind : std::uint8_t {
    pointer,           // To the type, which may be the header or the link of a larger object.
    pointer_template,  // The type is an argument of a template that has a pointer, but none of that type.
    number_template,   // That template has only numbers, which may be ids or offsets.
  };

  Kind kind = Kind::pointer;
  std::string member;
  std::string path;
};

// What a comparison of the state could not see into. Each has the path that leads there.
struct BlindSpots {
  std::map<std::string, std::string> untyped;           // The user's own void* and std::any, by member.
  std::map<std::string, std::string> raw;               // The user's buffers of bytes and uintptr_t, by member.
  std::map<std::string, std::string> polymorphic;       // The user's classes that a pointer's object may derive from.
  std::map<std::string, std::string> in_libraries;      // Third-party libraries that have void* or handles, by name.
  std::map<std::string, std::string> handles_in_calls;  // The user's types that a signature only declares.
  std::map<std::pair<const void*, Lead::Kind>, Lead> leads;  // The first for each type.
  bool has_untyped_call = false;                             // A signature passes a void*.
};

// Walks two libraries' types side by side, and reports where the new code would misread the old bytes. It works from a
// queue, so cycles and any depth end cleanly, and each change is named by its shortest path.
class LayoutComparison {
 public:
  // How strictly to compare, and under which rule to report.
  struct Policy {
    std::string_view rule;
    std::string_view family;  // Of the results' ids.
    reports::Severity severity = reports::Severity::error;
    bool follows_pointers = true;
    bool is_state = false;  // Then code pointers get a warning, and every type must be defined.
    bool has_room = false;  // Past the end of the old object lie zeros, which the new one may take for its own.
    std::string host;       // The name of the program or library that has the old types, if it is no old build.
  };

  LayoutComparison(const TypeIndex& old_index, const TypeIndex& new_index, const InspectionRequest& request,
                   const Authorship& authors, Review& review);

  // A pair of types is compared once, so the strictest policy must come first.
  void compare(const Policy& policy, const std::string& name, const std::vector<TypeView>& old_types,
               const std::vector<TypeView>& new_types, const Entry& declaration = {});
  // Gives the review what was found, each change before its consequences.
  void finish();

  // Of a type or an export.
  [[nodiscard]] bool is_opaque(std::string_view name) const;
  // Whether a comparison has come to this type of the new library.
  [[nodiscard]] bool has_reached(const TypeView& type) const { return reached_.contains(new_.identity_of(type)); }
  [[nodiscard]] bool has_seen_state() const { return !roots_.empty(); }
  [[nodiscard]] const BlindSpots& blind_spots() const { return blind_spots_; }
  // The members of --behind that no comparison has come to.
  [[nodiscard]] const std::set<std::string>& unmet_members() const { return unmet_members_; }

 private:
  // One link of a path, such as ".health" or "->".
  struct Step {
    std::size_t parent;
    std::string text;
    Entry declaration;  // Of the place that it starts from.
  };
  // How much the bytes at a place must bear. The earlier is the stricter.
  enum class Role : std::uint8_t {
    kept,     // They outlive the reload.
    storage,  // So do these, but a template's arguments or --behind say what their void* point to.
    passed,   // They are only handed over in a call.
  };
  // Where in the state two types stand.
  struct Place {
    std::size_t step = 0;
    Entry declaration;  // The nearest outside the standard library.
    std::string field;  // As in "Enemy::aggro".
    std::size_t steps_from_field = 0;
    Role role = Role::kept;
    std::optional<std::size_t> holder;    // In holders_.
    std::optional<std::size_t> retyping;  // In retypings_.
  };
  // An old and a new type that describe the same bytes.
  struct Pair {
    TypeView before;
    TypeView after;
    Place place;
    Holding holding = Holding::member;
    bool is_bit_field = false;
    bool is_resolved = false;  // To one definition each.
  };
  // A place that has been given another class. Whatever differs inside follows from that.
  struct Retyping {
    std::string origin;
    Place place;
    std::string what;
  };
  // The words of one finding.
  struct Change {
    std::string what;
    std::string before;
    std::string after;
    std::string cure;
    std::string origin;           // Equal for the changes that one edit makes. If empty, the member stands for it.
    bool is_consequence = false;  // Another change of its origin says better what happened.
  };
  // A finding that waits for `finish`.
  struct Found {
    std::string id;
    reports::Finding finding;
    int remoteness = 0;  // From the edit. The nearest stands for its cause.
  };
  using Key = std::pair<const void*, const void*>;

  // layout_comparison.cpp
  void visit(const Pair& pair);
  [[nodiscard]] bool is_first_visit(const Pair& pair);
  void resolve(const Pair& pair);
  void pair_definitions(const Pair& pair, const std::vector<TypeView>& olds, const std::vector<TypeView>& news);
  void compare_numbers(const Pair& pair);
  void compare_enumerators(const Pair& pair);
  void compare_pointers(const Pair& pair);
  void compare_arrays(const Pair& pair);
  void compare_unlike(const Pair& pair);
  [[nodiscard]] bool may_grow(const Pair& pair) const {
    return policy_.has_room && pair.place.step == 0 && pair.holding == Holding::block;
  }
  // record_comparison.cpp
  void compare_records(const Pair& pair);
  void compare_members(Pair pair, bool is_standard);
  void compare_slots(const Pair& pair, std::vector<Slot> olds, std::vector<Slot> news);
  void compare_paired(const Pair& pair, const SlotMatching& matching);
  void compare_unpaired(const Pair& pair, const SlotMatching& matching);
  void compare_size(const Pair& pair);
  void compare_virtual_base(const Pair& pair);
  void compare_derived(const Pair& pair);
  [[nodiscard]] std::optional<std::vector<Slot>> open(const TypeIndex& index, const TypeView& record) const;
  [[nodiscard]] Place place_of(const Pair& pair, const Slot& slot);
  // container_comparison.cpp
  bool compare_standard(const Pair& pair);
  void compare_arguments(const Pair& pair, const StandardTemplate& kind);
  bool compare_alternatives(const Pair& pair);
  void compare_hash_caching(const Pair& pair);
  void compare_nodes(const Pair& pair, const StandardTemplate& kind);
  bool compare_stored_arguments(const Pair& pair);
  void compare_erased(const Pair& pair, const TypeView& old_target);
  bool compare_named_targets(const Place& place);
  // zig_comparison.cpp
  bool compare_zig_record(const Pair& pair);
  bool compare_zig_elements(Pair pair);
  bool compare_zig_nulls(const Pair& pair);
  [[nodiscard]] static bool is_narrowed(const Pair& pair);
  // call_comparison.cpp
  void compare_functions(const Pair& pair);
  void compare_passed(const TypeView& before, const TypeView& after, const Place& place, bool is_result);
  void compare_registers(const TypeView& before, const TypeView& after, const Place& place);
  void compare_virtuals(const Pair& pair);
  void compare_implementations(const Pair& pair);
  [[nodiscard]] Place place_of(const Pair& pair, const VirtualFunction& function, std::string_view suffix);
  // layout_origins.cpp
  [[nodiscard]] Place inside(const Pair& pair);
  [[nodiscard]] std::string origin_in(const Entry& declaration, const std::string& name) const;
  [[nodiscard]] std::string origin_of(TypeView before, TypeView after) const;
  [[nodiscard]] std::string origin_of_shift(const Pair& pair, const SlotMatching& matching, const Slot& moved) const;
  [[nodiscard]] bool takes_other_room(const TypeView& before, const TypeView& after) const;
  [[nodiscard]] std::optional<std::pair<TypeView, TypeView>> resized_part(const TypeView& before,
                                                                          const TypeView& after) const;
  // layout_findings.cpp
  [[nodiscard]] bool is_opaque_member(const Place& place) const;
  [[nodiscard]] Place below(const Place& place, std::string_view step);
  [[nodiscard]] std::string path_of(const Place& place) const;
  [[nodiscard]] std::string short_path_of(const Place& place) const;
  [[nodiscard]] std::string subject_of(const Place& place) const;
  [[nodiscard]] reports::SourceLine own_line_of(const Place& place) const;
  [[nodiscard]] std::string old_side() const { return policy_.host.empty() ? "the old state" : policy_.host; }
  [[nodiscard]] std::string fingerprint_of(const Place& place, const Change& change) const;
  void report(const Place& place, const Change& change, std::optional<reports::Severity> severity = {});
  void report_other_type(const Pair& pair);
  void note(const Place& place, const std::string& what, const std::string& before, const std::string& after);
  void warn_of_code(const Place& place, std::string_view what);
  void warn_of_literal(const Place& place, std::string_view what);
  void warn_of_addresses_in(const Pair& pair);
  void report_undefined(const Pair& pair, const TypeIndex& index, const TypeView& type);
  void report_untyped(const Place& place);
  void add_library_spot(const std::string& library, const Place& place);
  void note_raw_storage(const Place& place);
  void note_lead(const Place& place, const TypeView& type, Lead::Kind kind);

  const TypeIndex& old_;
  const TypeIndex& new_;
  const InspectionRequest& request_;
  const Authorship& authors_;
  Review& review_;
  ObjectModel old_model_;
  ObjectModel new_model_;
  TypeOwners owners_;  // Of the new types.
  Policy policy_;
  std::vector<Step> steps_;
  std::vector<std::pair<TypeView, TypeView>> holders_;  // The old and new record or enumeration around a place.
  std::vector<Retyping> retypings_;
  std::deque<Pair> queue_;
  std::map<Key, Role> compared_;  // With the strictest role so far.
  std::set<Key> changed_;
  std::set<const void*> bases_;
  std::set<const void*> reached_;
  std::set<std::string> roots_;
  std::set<std::string> said_;
  std::set<std::string> unmet_members_;
  std::vector<Found> found_;
  BlindSpots blind_spots_;
  std::size_t errors_ = 0;
};

// With its namespaces, and the same from each compiler.
std::string normal_name(const TypeIndex& index, const TypeView& type);
// Whether what a user typed, with or without namespaces, means this type, export or member.
bool is_meant_by(std::string_view name, std::string_view typed);

}  // namespace swapgate::harness
