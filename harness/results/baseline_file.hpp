// A baseline as it stands on disk, with its owner's comments.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "documents/document.hpp"

namespace swapgate::harness {

// The lines of a baseline's tables. Setting an entry leaves every comment where it was.
class BaselineFile {
 public:
  BaselineFile();
  // `document` is the text, parsed.
  BaselineFile(std::string_view text, const Node& document);

  // The value is TOML. With none, the entry goes.
  void set(const std::string& table, const std::string& key, const std::optional<std::string>& value);
  [[nodiscard]] std::string text() const;

 private:
  struct Line {
    std::string table;  // Empty for the lines before the first.
    std::string key;    // Empty for a table's heading.
    std::string text;   // Empty once it has gone.
    std::vector<std::string> above;
    std::string beside;
  };

  std::vector<Line> lines_;
  std::set<std::pair<std::string, std::string>> keys_;  // Each with its table.
  std::vector<std::string> below_;
  std::string line_end_ = "\n";
};

}  // namespace swapgate::harness
