#pragma once

#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {

// Two builds, once their state and exports have been compared.
struct ComparedBuilds {
  const TypeIndex& old_index;
  const TypeIndex& new_index;
  const InspectionRequest& request;
  const Authorship& authors;
  const LayoutComparison& comparison;
};

// Says what the comparison could not see, and which of the user's other types may be state.
void report_coverage(const ComparedBuilds& builds, Review& review);

}  // namespace swapgate::harness
