// The parts of results.json, which the page shares.
#pragma once

#include "json_text.hpp"
#include "swapgate/reports/formats.hpp"

namespace swapgate::reports {

// All but the results. Its `causes` are an empty list.
Json json_without_causes(const Report& report);
// Without the ids of its results.
Json cause_to_json(const RankedCause& cause);
Json case_to_json(const CaseResult& result, const Repository& repository);

}  // namespace swapgate::reports
