#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include "swapgate/reports/text.hpp"

namespace swapgate::reports {

// Each kind of nlohmann's documents takes long to compile, so there is only this one.
using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 are replaced.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Writes a document whose last value is an empty list, and fills that list one item at a time.
class JsonList {
 public:
  JsonList(std::ostream& out, const Json& document) : out_(out) {
    const std::string text = json_text(document, 1);
    const std::size_t end = text.rfind("[]") + 1;
    const std::size_t line = text.rfind('\n', end) + 1;
    margin_ = text.substr(line, text.find('"', line) - line);
    ending_ = text.substr(end);
    out_ << text.substr(0, end);
  }

  void add(const Json& item) {
    out_ << (is_empty_ ? "" : ",") << continued("\n" + json_text(item, 1), margin_ + " ");
    is_empty_ = false;
  }

  void finish() { out_ << (is_empty_ ? "" : "\n" + margin_) << ending_ << "\n"; }

 private:
  std::ostream& out_;
  std::string margin_;
  std::string ending_;
  bool is_empty_ = true;
};

}  // namespace swapgate::reports
