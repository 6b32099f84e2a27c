// A TOML file that a user typed, read so that every complaint names file, line and cause. A complaint is thrown.
#pragma once

#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/os/file.hpp"

namespace swapgate {

struct DocumentError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Node {
  enum class Kind : std::uint8_t { text, number, fraction, flag, list, table };

  Kind kind = Kind::table;
  std::string key;             // In lower case.
  std::string location;        // "file:line"
  std::string text;            // A number or flag too, as written by TOML.
  std::vector<Node> children;  // In the file's order.

  // Neither a list nor a table.
  [[nodiscard]] bool is_single_value() const { return kind != Kind::list && kind != Kind::table; }
  [[nodiscard]] bool is_text_or_number() const { return kind == Kind::text || kind == Kind::number; }

  [[noreturn]] void reject(std::string_view cause) const;

  [[nodiscard]] const std::string& as_text() const;
  // In lower case, and one of the choices.
  [[nodiscard]] std::string as_choice(const std::vector<std::string>& choices) const;
  [[nodiscard]] std::int64_t as_number(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] bool as_flag() const;
  [[nodiscard]] const std::vector<Node>& as_list() const;
  [[nodiscard]] std::vector<std::string> as_texts() const;
  [[nodiscard]] std::set<std::string> as_choices(const std::vector<std::string>& choices) const;
  // One that stays inside the folder that it is relative to.
  [[nodiscard]] const std::string& as_relative_path() const;
  // Rejects any other key.
  void allow_keys(const std::vector<std::string>& keys) const;
  [[nodiscard]] const std::vector<Node>& as_table() const;
  [[nodiscard]] const Node* find(std::string_view child_key) const;
  [[nodiscard]] const Node& require(std::string_view child_key) const;
};

inline constexpr std::size_t document_limit_bytes = 1U << 20U;

// Also checks the `format` key.
Node parse_document(std::string_view text, const std::string& file_name);
Node read_document(const os::Path& file);
// As a TOML string.
std::string toml_quoted(std::string_view text);

}  // namespace swapgate
