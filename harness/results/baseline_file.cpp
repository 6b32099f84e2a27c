#include "results/baseline_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

// A comment, or a blank line.
struct Remark {
  std::size_t line = 0;
  std::string text;
  bool is_beside_code = false;
  bool is_in_list = false;
};

std::size_t line_of(const Node& node) {
  return parse_number<std::size_t>(node.location.substr(node.location.rfind(':') + 1)).value_or(0);
}

// The end of the code in a line, and with it the depth of brackets.
std::size_t scan_code(std::string_view line, int& depth) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (quote == '"' && letter == '\\') {
      ++at;
    } else if (quote != 0) {
      quote = letter == quote ? '\0' : quote;
    } else if (letter == '#') {
      return at;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else {
      depth += (letter == '[' ? 1 : 0) - (letter == ']' ? 1 : 0);
    }
  }
  return line.size();
}

std::vector<Remark> remarks_in(std::string_view text) {
  std::vector<Remark> remarks;
  int depth = 0;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_word(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_in_list = depth > 0;
    const std::size_t end = scan_code(line, depth);
    const bool has_code = !split(line.substr(0, end)).empty();
    if (end < line.size() || (!has_code && !is_in_list))
      remarks.push_back({number, std::string(line.substr(end)), has_code, is_in_list});
  }
  return remarks;
}

std::string value_of(const Node& entry) {
  if (entry.kind != Node::Kind::list) return entry.text;
  std::vector<std::string> items;
  for (const std::string& item : entry.as_texts()) items.push_back(toml_quoted(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

BaselineFile::BaselineFile()
    : lines_{{.text = "format = 1", .above = {"# What failed and what passed. `--update-baseline` records it anew."}},
             {.table = "known", .text = "[known]", .above = {""}}} {}

BaselineFile::BaselineFile(std::string_view text, const Node& document)
    : line_end_(contains(text, "\r\n") ? "\r\n" : "\n") {
  std::vector<std::size_t> numbers{line_of(document.require("format"))};
  lines_.push_back({.text = "format = 1"});
  for (const Node& table : document.children) {
    if (table.kind != Node::Kind::table) continue;
    lines_.push_back({.table = table.key, .text = "[" + table.key + "]"});
    numbers.push_back(line_of(table));
    for (const Node& entry : table.children) {
      lines_.push_back(
          {.table = table.key, .key = entry.key, .text = toml_quoted(entry.key) + " = " + value_of(entry)});
      numbers.push_back(line_of(entry));
      keys_.emplace(table.key, entry.key);
    }
  }
  std::map<std::size_t, Line*> by_number;
  for (std::size_t index = 0; index < lines_.size(); ++index) by_number[numbers[index]] = &lines_[index];
  for (Remark& remark : remarks_in(text)) {
    const auto next = by_number.upper_bound(remark.line);
    Line* current = next != by_number.begin() ? std::prev(next)->second : next->second;
    if (remark.is_beside_code && current->beside.empty()) {
      current->beside = "  " + remark.text;
    } else if (remark.is_beside_code || remark.is_in_list) {
      current->above.push_back(std::move(remark.text));
    } else {
      (next != by_number.end() ? next->second->above : below_).push_back(std::move(remark.text));
    }
  }
}

void BaselineFile::set(const std::string& table, const std::string& key, const std::optional<std::string>& value) {
  const std::string text = value ? toml_quoted(key) + " = " + *value : "";
  if (keys_.contains({table, key})) {
    const auto is_own = [&](const Line& line) { return line.key == key && line.table == table; };
    std::ranges::find_if(lines_, is_own)->text = text;
    return;
  }
  if (!value) return;
  keys_.emplace(table, key);
  // Thousands of results come in their keys' order.
  if (lines_.back().table == table && lines_.back().key < key) {
    lines_.push_back({.table = table, .key = key, .text = text});
    return;
  }
  if (std::ranges::count(lines_, table, &Line::table) == 0)
    lines_.push_back({.table = table, .text = "[" + table + "]", .above = {""}});
  const auto next = std::find_if(std::ranges::find(lines_, table, &Line::table), lines_.end(),
                                 [&](const Line& line) { return line.table != table || line.key > key; });
  lines_.insert(next, {.table = table, .key = key, .text = text});
}

// A comment above an entry that has gone may be about those that follow, so it stays.
std::string BaselineFile::text() const {
  std::string text;
  for (const Line& line : lines_) {
    for (const std::string& remark : line.above) text += remark + line_end_;
    if (!line.text.empty()) text += line.text + line.beside + line_end_;
  }
  for (const std::string& remark : below_) text += remark + line_end_;
  return text;
}

}  // namespace swapgate::harness
