#pragma once

#include <nlohmann/json.hpp>

namespace swapgate::reports {

// Bytes that are not UTF-8 are replaced.
template <class AnyJson = nlohmann::ordered_json>
std::string json_text(const AnyJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, AnyJson::error_handler_t::replace);
}

}  // namespace swapgate::reports
