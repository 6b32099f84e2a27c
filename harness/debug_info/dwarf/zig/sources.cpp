#include "debug_info/dwarf/zig/sources.hpp"

#include <algorithm>
#include <cctype>

#include "debug_info/symbol_names.hpp"
#include "system/text.hpp"

namespace swapgate::harness::dwarf::zig {
namespace {

constexpr std::size_t source_bytes_limit = std::size_t{16} << 20U;
constexpr int folders_above_a_file = 4;
constexpr std::size_t absent = std::string_view::npos;

bool is_in_a_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// No comment or string of Zig's spans two lines.
std::string without_comments_and_strings(std::string_view source) {
  std::string code;
  while (!source.empty()) {
    const std::string_view line = take_word(source, '\n');
    char quote = 0;
    for (std::size_t index = 0; index < line.size(); ++index) {
      const std::string_view rest = line.substr(index);
      if (quote == 0 && (rest.starts_with("//") || rest.starts_with("\\\\"))) break;
      if (quote == 0 && (rest.front() == '"' || rest.front() == '\'')) {
        quote = rest.front();
      } else if (quote == 0) {
        code += rest.front();
      } else if (rest.front() == '\\') {
        ++index;
      } else if (rest.front() == quote) {
        quote = 0;
      }
    }
    code += '\n';
  }
  return code;
}

std::size_t find_words(std::string_view code, const std::string& words, std::size_t from) {
  for (std::size_t at = code.find(words, from); at != absent; at = code.find(words, at + 1)) {
    const std::size_t end = at + words.size();
    if ((at == 0 || !is_in_a_word(code[at - 1])) && (end == code.size() || !is_in_a_word(code[end]))) return at;
  }
  return absent;
}

std::size_t find_declaration(std::string_view code, const std::string& name, std::size_t from) {
  return std::min(find_words(code, "const " + name, from), find_words(code, "fn " + name, from));
}

// "list.List(u8).Node" has the parts list, List and Node. An unnamed type counts as the declaration that it is in.
std::vector<std::string> parts_of(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '(') ++depth;
    if (depth == 0) plain += letter;
    if (letter == ')') --depth;
  }
  std::vector<std::string> parts = split(plain, ".");
  for (std::string& part : parts) part.resize(std::min(part.size(), part.find("__", 1)));
  return parts;
}

std::uint64_t line_at(std::string_view code, std::size_t offset) {
  return static_cast<std::uint64_t>(std::ranges::count(code.substr(0, offset), '\n')) + 1;
}

}  // namespace

void Sources::add_file(const Path& file) {
  if (file.extension() != ".zig" || !listed_.insert(file).second) return;
  if (is_runtime_source(file.native())) {
    const std::size_t folder = file.native().rfind("/std/");
    if (folder != absent) standard_root_ = file.native().substr(0, folder) + "/std";
    return;
  }
  if (file.filename() == "builtin.zig") return;  // The compiler writes it into its cache.
  Path root = file.parent_path();
  for (int level = 0; level < folders_above_a_file; ++level, root = root.parent_path()) own_roots_.insert(root);
}

const std::string& Sources::code_of(const Path& file) const {
  const auto [known, is_new] = code_.try_emplace(file.native());
  std::error_code missing;
  if (is_new && fs::is_regular_file(file, missing)) {
    known->second = without_comments_and_strings(os::read_file(file, source_bytes_limit).value_or(""));
  }
  return known->second;
}

// A game and the standard library may both have a math.zig, so the file must also declare the type, if it is at hand.
Path Sources::file_below(const Path& root, const std::vector<std::string>& parts) const {
  Path found;
  Path stem = root;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    stem /= parts[index];
    const Path file = stem.native() + ".zig";
    const std::string& code = code_of(file);
    const bool is_the_file = index + 1 == parts.size();
    if (code.empty() ? listed_.contains(file) : is_the_file || find_declaration(code, parts[index + 1], 0) != absent) {
      found = file;
    }
  }
  return found;
}

Path Sources::file_of_type(std::string_view name) const {
  // These have types that a state may hold while no code of theirs is in the module.
  static const std::vector<std::string> containers =
      split("array_list hash_map array_hash_map multi_array_list mem heap Random DoublyLinkedList SinglyLinkedList");
  const std::vector<std::string> parts = parts_of(name);
  if (parts.empty()) return {};
  for (const Path& root : own_roots_) {
    if (Path file = file_below(root, parts); !file.empty()) return file;
  }
  if (parts.front() == "cimport") return "cimport.zig";
  const Path root = standard_root_.empty() ? "/usr/lib/zig/std" : standard_root_;
  if (Path file = file_below(root, parts); !file.empty()) return file;
  const Path guess = root / (parts.front() + ".zig");
  return code_of(guess).empty() && std::ranges::count(containers, parts.front()) > 0 ? guess : Path();
}

std::uint64_t Sources::line_of_type(const Path& file, std::string_view name) const {
  const std::string& code = code_of(file);
  if (code.empty()) return 0;
  const std::vector<std::string> parts = parts_of(name);
  auto part = std::ranges::find(parts, file.stem().native());
  if (part == parts.end()) return 0;
  std::size_t offset = 0;
  while (++part != parts.end() && offset != absent) offset = find_declaration(code, *part, offset);
  return offset == absent ? 0 : line_at(code, offset);
}

// A field follows a brace, a comma or a declaration, and is outside all parentheses, unlike a parameter. The first in
// the outermost braces is the type's own.
std::uint64_t Sources::line_of_field(const Path& file, std::uint64_t type_line, std::string_view field) const {
  const std::string_view code = code_of(file);
  std::size_t offset = 0;
  for (std::uint64_t line = 1; line < type_line && offset < code.size(); ++line) offset = code.find('\n', offset) + 1;
  std::string open;  // The brackets around this place.
  std::size_t best = absent;
  std::size_t best_depth = absent;
  for (char previous = ';'; offset < code.size(); ++offset) {
    const char letter = code[offset];
    if (std::isspace(static_cast<unsigned char>(letter)) != 0) continue;
    const bool may_start = contains("{},;", std::string_view(&previous, 1)) && !open.ends_with('(');
    const std::string_view after = code.substr(std::min(offset + field.size(), code.size()), 1);
    if (may_start && open.size() < best_depth && code.substr(offset).starts_with(field) && contains(":,", after)) {
      best = offset;
      best_depth = open.size();
    }
    if (letter == '{' || letter == '(') open += letter;
    if ((letter == '}' || letter == ')') && !open.empty()) open.pop_back();
    // A file is a struct too, which has line 1 and ends with the file.
    if (letter == '}' && open.empty() && (type_line > 1 || best != absent)) break;
    previous = letter;
  }
  return best == absent ? 0 : line_at(code, best);
}

}  // namespace swapgate::harness::dwarf::zig
