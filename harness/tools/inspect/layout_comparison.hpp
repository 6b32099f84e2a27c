#pragma once

#include <deque>
#include <set>

#include "debug_info/type_index.hpp"
#include "results/review.hpp"
#include "tools/inspect/slot_matching.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {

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
  };

  LayoutComparison(const TypeIndex& old_index, const TypeIndex& new_index, std::set<std::string> opaque, Review& review)
      : old_(old_index), new_(new_index), opaque_(std::move(opaque)), review_(review) {}

  // A pair of types is compared once, so the strictest policy must come first.
  void compare(const Policy& policy, const std::string& name, const std::vector<TypeView>& old_types,
               const std::vector<TypeView>& new_types, const Entry& declaration = {});
  [[nodiscard]] bool is_opaque(std::string_view name) const;

 private:
  // One link of a path, such as ".health" or "->".
  struct Step {
    std::size_t parent;
    std::string text;
  };
  // Where in the state two types stand.
  struct Place {
    std::size_t step = 0;
    Entry declaration;  // The nearest that the user wrote.
    std::string field;  // As in "Enemy::aggro".
    std::size_t steps_from_field = 0;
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
  // The words of one finding.
  struct Change {
    std::string what;
    std::string before;
    std::string after;
    std::string cure;
  };

  // layout_comparison.cpp
  void visit(const Pair& pair);
  void resolve(const Pair& pair);
  void pair_definitions(const Pair& pair, const std::vector<TypeView>& olds, const std::vector<TypeView>& news);
  void compare_numbers(const Pair& pair);
  void compare_enumerators(const Pair& pair);
  void compare_pointers(const Pair& pair);
  void compare_arrays(const Pair& pair);
  void compare_functions(const Pair& pair);
  void compare_unlike(const Pair& pair);
  // record_comparison.cpp
  void compare_records(const Pair& pair);
  bool compare_standard(const Pair& pair);
  void compare_arguments(const Pair& pair, const StandardTemplate& kind);
  void compare_slots(const Pair& pair, std::vector<Slot> olds, std::vector<Slot> news);
  void compare_paired(const Pair& pair, const SlotMatching& matching);
  void compare_unpaired(const Pair& pair, const SlotMatching& matching);
  void compare_size(const Pair& pair);
  void compare_virtuals(const Pair& pair);
  void compare_derived(const Pair& pair);
  [[nodiscard]] std::optional<std::vector<Slot>> open(const TypeIndex& index, const TypeView& record) const;
  [[nodiscard]] Place place_of(const Pair& pair, const Slot& slot);
  // layout_findings.cpp
  [[nodiscard]] Place below(const Place& place, std::string_view step);
  [[nodiscard]] std::string path_of(const Place& place) const;
  void report(const Place& place, const Change& change, std::optional<reports::Severity> severity = {});
  void report_other_type(const Pair& pair);
  void note(const Place& place, const std::string& what, const std::string& before, const std::string& after);
  void warn_of_code(const Place& place, std::string_view what);
  void report_undefined(const Pair& pair, const TypeIndex& index, const TypeView& type);

  const TypeIndex& old_;
  const TypeIndex& new_;
  std::set<std::string> opaque_;
  Review& review_;
  Policy policy_;
  std::vector<Step> steps_;
  std::deque<Pair> queue_;
  std::set<std::pair<const void*, const void*>> compared_;
  std::set<std::pair<const void*, const void*>> changed_;
  std::set<const void*> bases_;
  std::set<std::string> roots_;
  std::set<std::string> said_;
  std::size_t errors_ = 0;
};

}  // namespace swapgate::harness
