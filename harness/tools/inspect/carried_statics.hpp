// Judges the statics that cr.h copies from one build to the next. It copies whole sections, and so knows them only by
// place.
#pragma once

#include "debug_info/type_index.hpp"
#include "tools/inspect/carried_sections.hpp"

namespace swapgate::harness {

// An old variable and the new one that is meant to take its bytes.
struct CarriedStatic {
  PlacedStatic before;
  PlacedStatic after;
  bool has_room = false;  // It has grown, only by bytes that are meant to be zeros and that cr.h leaves so.
};

// Reports each variable that would get another's bytes, and returns those whose types remain to be compared.
std::vector<CarriedStatic> place_carried_statics(const Inspected& old, const Inspected& module,
                                                 const InspectionRequest& request, const Authorship& authors,
                                                 Review& review);
// Reports each variable that would get back pointers to memory that its destructor has freed.
void report_carried_owners(const Inspected& module, const TypeIndex& index, const InspectionRequest& request,
                           const Authorship& authors, Review& review);
// Reports each constant that would keep its old value, and each variable that would not be constructed again.
void report_carried_construction(const Inspected& module, const TypeIndex& index, const InspectionRequest& request,
                                 const Authorship& authors, Review& review);

}  // namespace swapgate::harness
