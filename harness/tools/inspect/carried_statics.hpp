// The statics that cr.h copies from one build to the next. It copies whole sections, and so knows them only by place.
#pragma once

#include "tools/inspect/authorship.hpp"

namespace swapgate::harness {

// The addresses that are copied, by section: the variables marked CR_STATE and, in a guest of cr.h, the zeroed ones.
using CarriedRanges = std::map<std::string, os::AddressRange>;
CarriedRanges carried_ranges(const LibraryFile& file, const InspectionRequest& request);

// An old variable and the new one that is meant to take its bytes.
struct CarriedStatic {
  std::string name;
  Entry before;
  Entry after;
};

// Reports each variable that would get another's bytes, and returns those whose types remain to be compared.
std::vector<CarriedStatic> place_carried_statics(const Inspected& old, const Inspected& module,
                                                 const InspectionRequest& request, const Authorship& authors,
                                                 Review& review);

}  // namespace swapgate::harness
