#include <algorithm>

#include "documents/document.hpp"
#include "support/text.hpp"
#include "swapgate/project.hpp"

namespace swapgate {
namespace {

constexpr std::string_view empty_document = "format = 1\n\n[properties]\n";

struct Entry {
  Tuned tuned;
  std::size_t line;  // Of its value.
};

std::map<std::uint32_t, Entry> entries_in(std::string_view text, const std::string& file_name) {
  const Node root = parse_document(text, file_name);
  root.allow_keys({"format", "properties"});
  std::map<std::uint32_t, Entry> entries;
  const Node* properties = root.find("properties");
  if (properties == nullptr) return entries;
  for (const Node& node : properties->as_table()) {
    if (node.kind != Node::Kind::table)
      node.reject(concat("'", node.key, "' must read { id = NUMBER, value = VALUE }"));
    node.allow_keys({"id", "value"});
    const Node& value = node.require("value");
    if (!value.is_single_value()) value.reject("'value' must be true, false, a number or text");
    const Entry entry{{node.key, value.kind == Node::Kind::text ? value.text : value_in(value.text)},
                      parse_number<std::size_t>(value.location.substr(value.location.rfind(':') + 1)).value_or(0)};
    const auto [other, is_new] = entries.emplace(node.require("id").as_number(1, UINT32_MAX), entry);
    if (!is_new) node.reject(concat("'", node.key, "' has the id of '", other->second.tuned.name, "'"));
  }
  return entries;
}

Tuning values_in(std::string_view text, const std::string& file_name) {
  Tuning values;
  for (const auto& [id, entry] : entries_in(text, file_name)) values[id] = entry.tuned;
  return values;
}

std::string toml_of(const PropertyValue& value) {
  std::string text = std::holds_alternative<std::string>(value) ? toml_quoted(to_text(value)) : to_text(value);
  if (std::holds_alternative<double>(value) && parse_number<std::uint64_t>(text.substr(text.starts_with('-') ? 1 : 0)))
    text += ".0";
  return text;
}

std::string table_of(std::uint32_t id, const PropertyValue& value) {
  return concat("{ id = ", id, ", value = ", toml_of(value), " }");
}

// The first of these marks outside quotes, or the line's size.
std::size_t find_unquoted(std::string_view line, std::string_view marks) {
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote == '\0' && marks.find(line[at]) != std::string_view::npos) return at;
    if (quote == '"' && line[at] == '\\') {
      ++at;
    } else if (quote == '\0' ? line[at] == '"' || line[at] == '\'' : line[at] == quote) {
      quote = quote == '\0' ? line[at] : '\0';
    }
  }
  return line.size();
}

// With its line end; empty if there is none.
std::string comment_of(const std::string& line) { return line.substr(find_unquoted(line, "#")); }

// The line has either a whole entry in braces, or just its value.
void revise_line(std::string& line, std::uint32_t id, const PropertyValue& value) {
  const std::size_t end = line.find_last_not_of(" \t\r\n", find_unquoted(line, "#") - 1) + 1;
  const std::size_t start = line.find_first_not_of(" \t", find_unquoted(line, "=") + 1);
  if (start < end) line.replace(start, end - start, line[start] == '{' ? table_of(id, value) : toml_of(value));
}

std::string revise_lines(std::string_view text, const Tuning& values) {
  const auto entries = entries_in(text, "");
  const char* line_end = contains(text, "\r\n") ? "\r\n" : "\n";
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = take_word(text, '\n');
    lines.push_back(concat(line, text.empty() && !line.ends_with('\r') ? line_end : "\n"));
  }
  std::set<std::string> names;
  for (const auto& [id, entry] : entries) {
    std::string& line = lines.at(entry.line - 1);
    const auto value = values.find(id);
    if (value == values.end()) {
      line = comment_of(line);
    } else if (value->second != entry.tuned) {
      revise_line(line, id, value->second.value);
    }
    if (value != values.end()) names.insert(entry.tuned.name);
  }
  std::string revised;
  for (const std::string& line : lines) revised += line;
  if (names.size() < values.size() && !contains(lower_case(revised), "[properties]"))
    revised += concat(line_end, "[properties]", line_end);
  for (const auto& [id, tuned] : values) {
    if (entries.contains(id)) continue;
    // A name may have passed to another id.
    const std::string name = names.insert(lower_case(tuned.name)).second ? tuned.name : concat(tuned.name, "-", id);
    const bool is_bare =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == std::string::npos;
    revised += concat(is_bare ? name : toml_quoted(name), " = ", table_of(id, tuned.value), line_end);
  }
  return revised;
}

}  // namespace

Result<TuningDocument> read_tuning(const os::Path& file) {
  auto is_there = os::exists(file);
  if (!is_there) return pass_on(is_there);
  if (!*is_there) return TuningDocument{};
  auto text = os::read_file(file, document_limit_bytes);
  if (!text) return pass_on(text);
  try {
    return TuningDocument{*text, values_in(*text, os::text_of(file))};
  } catch (const DocumentError& error) {
    return fail(Failure::bad_document, error.what());
  }
}

// A document that cannot be revised line by line is written anew, under all its comments.
std::string revise_tuning(const TuningDocument& document, const Tuning& values) {
  std::string comments;
  try {
    std::string revised = revise_lines(document.text.value_or(std::string(empty_document)), values);
    if (values_in(revised, "") == values) return revised;
  } catch (const DocumentError&) {  // NOLINT(bugprone-empty-catch)
  }
  for (const std::string& line : split(document.text.value_or(""), "\r\n")) {
    comments += comment_of(line + "\n");
  }
  return revise_lines(concat(comments, empty_document), values);
}

}  // namespace swapgate
