#include "documents/document.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "support/text.hpp"
#include "swapgate/live_editing.hpp"

namespace swapgate {
namespace {

constexpr int depth_limit = 16;
constexpr std::ptrdiff_t dots_per_line_limit = 100;

void expect_kind(const Node& node, Node::Kind kind, std::string_view what) {
  if (node.kind != kind) node.reject(concat("'", node.key, "' must be ", what));
}

Node convert(const toml::node& source, std::string key, const std::string& file_name, int depth);

void convert_table(const toml::table& table, Node& node, const std::string& file_name, int depth) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(&key, &value);
  std::ranges::sort(entries, [](const auto& left, const auto& right) {
    return left.first->source().begin < right.first->source().begin;
  });
  std::set<std::string> keys;
  for (const auto& [key, value] : entries) {
    const Node& child = node.children.emplace_back(convert(*value, lower_case(key->str()), file_name, depth + 1));
    if (!keys.insert(child.key).second) child.reject(concat("'", child.key, "' is given twice"));
  }
}

Node convert(const toml::node& source, std::string key, const std::string& file_name, int depth) {
  Node node{.key = std::move(key), .location = concat(file_name, ":", std::max(source.source().begin.line, 1U))};
  if (depth > depth_limit) node.reject(concat("nested deeper than the limit of ", depth_limit));
  if (const auto* table = source.as_table()) {
    convert_table(*table, node, file_name, depth);
  } else if (const auto* array = source.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& item : *array) node.children.push_back(convert(item, node.key, file_name, depth + 1));
  } else if (const auto* text = source.as_string()) {
    node.kind = Node::Kind::text;
    node.text = text->get();
    if (node.text.find('\0') != std::string::npos) node.reject("text cannot hold a NUL character");
  } else if (const auto* number = source.as_integer()) {
    node.kind = Node::Kind::number;
    node.text = std::to_string(number->get());
  } else if (const auto* fraction = source.as_floating_point()) {
    node.kind = Node::Kind::fraction;
    node.text = to_text(fraction->get());
  } else if (const auto* flag = source.as_boolean()) {
    node.kind = Node::Kind::flag;
    node.text = flag->get() ? "true" : "false";
  } else {
    node.reject(concat("'", node.key, "' cannot be a date or time"));
  }
  return node;
}

// toml++ limits the nesting of values but not of dotted keys, which it walks by recursion.
void check_dots(std::string_view text, const std::string& file_name) {
  for (int line = 1; !text.empty(); ++line) {
    if (std::ranges::count(take_word(text, '\n'), '.') > dots_per_line_limit) {
      throw DocumentError(concat(file_name, ":", line, ": a line may have at most ", dots_per_line_limit, " dots"));
    }
  }
}

}  // namespace

void Node::reject(std::string_view cause) const { throw DocumentError(concat(location, ": ", cause)); }

const std::string& Node::as_text() const {
  expect_kind(*this, Kind::text, "text in quotes");
  return text;
}

std::string Node::as_choice(const std::vector<std::string>& choices) const {
  std::string choice = lower_case(as_text());
  if (std::ranges::count(choices, choice) == 0) {
    reject(concat("'", key, "' cannot be '", text, "'", suggest(choice, choices)));
  }
  return choice;
}

std::int64_t Node::as_number(std::int64_t least, std::int64_t most) const {
  const auto number = is_text_or_number() ? parse_number<std::int64_t>(text) : std::nullopt;
  if (!number || *number < least || *number > most) {
    reject(concat("'", key, "' must be a whole number from ", least, " to ", most));
  }
  return *number;
}

bool Node::as_flag() const {
  expect_kind(*this, Kind::flag, "true or false");
  return text == "true";
}

const std::vector<Node>& Node::as_list() const {
  expect_kind(*this, Kind::list, "a list in [ ]");
  return children;
}

std::vector<std::string> Node::as_texts() const {
  std::vector<std::string> texts;
  for (const Node& item : as_list()) texts.push_back(item.as_text());
  return texts;
}

std::set<std::string> Node::as_choices(const std::vector<std::string>& choices) const {
  std::set<std::string> chosen;
  for (const Node& item : as_list()) chosen.insert(item.as_choice(choices));
  return chosen;
}

const std::string& Node::as_relative_path() const {
  const os::Path path(as_text());
  const auto is_plain = [](const os::Path& part) { return part != ".." && part != "." && !part.empty(); };
  if (path.empty() || path.is_absolute() || !std::ranges::all_of(path, is_plain) ||
      text.find_first_of("\r\n\\") != std::string::npos) {
    reject(concat("'", key, "' must be a relative path with no '.' or '..' part, backslash or line break"));
  }
  return text;
}

const std::vector<Node>& Node::as_table() const {
  expect_kind(*this, Kind::table, "a table");
  return children;
}

void Node::allow_keys(const std::vector<std::string>& keys) const {
  for (const Node& child : as_table()) {
    if (std::ranges::count(keys, child.key) == 0) {
      child.reject(concat("unknown key '", child.key, "'", suggest(child.key, keys)));
    }
  }
}

const Node* Node::find(std::string_view child_key) const {
  const auto child = std::ranges::find(as_table(), child_key, &Node::key);
  return child != children.end() ? &*child : nullptr;
}

const Node& Node::require(std::string_view child_key) const {
  const Node* child = find(child_key);
  if (child == nullptr) reject(concat("the key '", child_key, "' is missing"));
  return *child;
}

Node parse_document(std::string_view text, const std::string& file_name) {
  check_dots(text, file_name);
  Node root;
  try {
    root = convert(toml::parse(text), "", file_name, 0);
  } catch (const toml::parse_error& error) {
    throw DocumentError(concat(file_name, ":", error.source().begin.line, ": ", error.description()));
  }
  const Node* format = root.find("format");
  if (format == nullptr) root.reject("the line 'format = 1' is missing");
  if (format->as_number(1, INT32_MAX) != 1) format->reject("this format needs a newer Swapgate");
  return root;
}

Node read_document(const os::Path& file) {
  const auto text = os::read_file(file, document_limit_bytes);
  if (!text) throw DocumentError(text.error().message);
  return parse_document(*text, file);
}

std::string toml_quoted(std::string_view text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace swapgate
