#pragma once

#include <iosfwd>

#include "swapgate/reports/cases.hpp"

namespace swapgate::reports {

// From where the relative name of a source file starts.
enum class FileNames : std::uint8_t { in_working_folder, in_repository };

// Reads a results.json, hands over each result as it comes, and returns the rest. Throws std::exception on anything
// else.
RunResults read_results(std::istream& text, FileNames names, const Cases::Visit& take);

}  // namespace swapgate::reports
