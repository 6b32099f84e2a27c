// Results as text, beside the files of formats.hpp.
#pragma once

#include <istream>

#include "swapgate/reports/formats.hpp"
#include "swapgate/reports/text.hpp"

namespace swapgate::reports {

std::string to_json(const RunResults& results);
// Throws std::exception on anything that to_json did not write.
RunResults from_json(std::istream& text);
RunResults from_json(const std::string& text);
// Findings as a compiler prints them, a few of each rule, and what could not be checked.
std::string to_diagnostics(const RunResults& results, bool colour);
// Subjects side by side, by fault family and by rule, as Markdown tables. Excuses count for nothing here.
std::string to_comparison(const std::vector<RunResults>& runs);
// One of the installed pages. Each @NAME@ that is all of an element's content is filled: `data` with the JSON, and
// any other with that asset.
std::string to_page(const std::string& name, std::string_view json, const ReadAsset& read_asset);

}  // namespace swapgate::reports
