#pragma once

#include <functional>

#include "documents/document.hpp"

namespace swapgate::harness {

// Calls `visit` for each combination of the values under `matrix`, with `{axis}` and `{axis.key}` filled in
// throughout the document, and with the values' names as "-a-b". A document with no matrix is its one cell.
void for_each_cell(const Node& document, const std::function<void(const Node&, const std::string& suffix)>& visit);

}  // namespace swapgate::harness
