#include <algorithm>

#include "documents/document.hpp"
#include "support/text.hpp"
#include "swapgate/project.hpp"

namespace swapgate {
namespace {

constexpr std::string_view empty_document = "format = 1\n\n[properties]\n";

struct Entry {
  Tuned tuned;
  std::size_t line;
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
                      parse_number<std::size_t>(node.location.substr(node.location.rfind(':') + 1)).value_or(0)};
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

std::string table_of(std::uint32_t id, const PropertyValue& value) {
  std::string text = std::holds_alternative<std::string>(value) ? toml_quoted(to_text(value)) : to_text(value);
  if (std::holds_alternative<double>(value) && parse_number<std::uint64_t>(text.substr(text.starts_with('-') ? 1 : 0)))
    text += ".0";
  return concat("{ id = ", id, ", value = ", text, " }");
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
    const std::size_t start = line.find('{');
    if (value == values.end()) {
      line.clear();
    } else if (value->second != entry.tuned && start != std::string::npos) {
      line.replace(start, line.rfind('}') + 1 - start, table_of(id, value->second.value));
    }
    if (value != values.end()) names.insert(entry.tuned.name);
  }
  std::string revised;
  for (const std::string& line : lines) revised += line;
  if (!contains(lower_case(revised), "[properties]")) revised += concat(line_end, "[properties]", line_end);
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

// Only the form that this writes can be revised line by line. One in any other form is written anew, under its
// comments.
std::string revise_tuning(const TuningDocument& document, const Tuning& values) {
  std::string comments;
  try {
    std::string revised = revise_lines(document.text.value_or(std::string(empty_document)), values);
    if (values_in(revised, "") == values) return revised;
  } catch (const DocumentError&) {  // NOLINT(bugprone-empty-catch)
  }
  for (const std::string& line : split(document.text.value_or(""), "\r\n")) {
    if (line.starts_with('#')) comments += line + "\n";
  }
  return revise_lines(concat(comments, empty_document), values);
}

}  // namespace swapgate
