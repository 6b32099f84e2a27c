// The parts of results.json, which the page shares.
#pragma once

#include "json_text.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

// Its last member, `results`, is an empty list.
nlohmann::ordered_json json_without_cases(const RunResults& results);
nlohmann::ordered_json case_to_json(const CaseResult& result);

}  // namespace swapgate::reports
