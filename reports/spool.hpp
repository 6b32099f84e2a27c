// A result as bytes that are quick to read again. They mean nothing to any other process.
#pragma once

#include <iosfwd>

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

void write_spooled(std::ostream& out, const CaseResult& result);
// Uses the memory of the result again.
void read_spooled(std::istream& in, CaseResult& result);

}  // namespace swapgate::reports
