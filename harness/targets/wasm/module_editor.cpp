#include "targets/wasm/module_editor.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "system/tool_error.hpp"

namespace swapgate::harness::wasm {
namespace {

constexpr std::string_view module_header("\0asm\1\0\0\0", 8);
constexpr char export_section_id = 7;
constexpr char start_section_id = 8;
constexpr char data_section_id = 11;
constexpr char function_kind = 0;

std::string_view take_bytes(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw ToolError("the compiled module is no whole WebAssembly file");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

// In LEB128: seven bits to a byte, and the top bit in all but the last.
std::size_t take_varying(std::string_view& bytes) {
  std::size_t number = 0;
  for (unsigned shift = 0; shift < 35; shift += 7) {
    const auto byte = static_cast<unsigned char>(take_bytes(bytes, 1).front());
    number |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  throw ToolError("the compiled module has a number of more than 32 bits");
}

std::string varying(std::size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(0x80U | (number & 0x7fU));
  return bytes + static_cast<char>(number);
}

std::string with_size(std::string_view content) { return varying(content.size()).append(content); }

struct Section {
  char id = 0;
  std::size_t begin = 0;  // Of its header, in the file.
  std::size_t end = 0;
  std::string_view content;
};

std::vector<Section> sections_of(std::string_view file) {
  if (!is_module(file)) throw ToolError("the compiled module is no WebAssembly file");
  std::vector<Section> sections;
  for (std::string_view rest = file.substr(module_header.size()); !rest.empty();) {
    Section& section = sections.emplace_back(Section{.begin = file.size() - rest.size()});
    section.id = take_bytes(rest, 1).front();
    section.content = take_bytes(rest, take_varying(rest));
    section.end = file.size() - rest.size();
  }
  return sections;
}

Section section_with(std::string_view file, char id) {
  const std::vector<Section> sections = sections_of(file);
  const auto found = std::ranges::find(sections, id, &Section::id);
  if (found == sections.end()) throw ToolError("the compiled module lacks WebAssembly's section {}", int{id});
  return *found;
}

struct Export {
  std::string_view name;
  char kind = 0;
  std::size_t index = 0;
};

std::vector<Export> exports_in(std::string_view content) {
  std::vector<Export> exports;
  for (std::size_t left = take_varying(content); left > 0; --left) {
    Export& each = exports.emplace_back();
    each.name = take_bytes(content, take_varying(content));
    each.kind = take_bytes(content, 1).front();
    each.index = take_varying(content);
  }
  return exports;
}

}  // namespace

bool is_module(std::string_view bytes) { return bytes.starts_with(module_header); }

// The start section follows the exports. Debug info counts from the code section, so it stays right.
void set_start_function(std::string& bytes, std::string_view export_name) {
  if (std::ranges::count(sections_of(bytes), start_section_id, &Section::id) > 0) return;
  const Section section = section_with(bytes, export_section_id);
  const std::vector<Export> exports = exports_in(section.content);
  const auto start = std::ranges::find(exports, export_name, &Export::name);
  if (start != exports.end()) bytes.insert(section.end, start_section_id + with_size(varying(start->index)));
}

void remove_exported_functions(std::string& bytes) {
  const Section section = section_with(bytes, export_section_id);
  std::vector<Export> exports = exports_in(section.content);
  std::erase_if(exports, [](const Export& each) { return each.kind == function_kind; });
  std::string content = varying(exports.size());
  for (const Export& each : exports) content += with_size(each.name) + each.kind + varying(each.index);
  bytes.replace(section.begin, section.end - section.begin, export_section_id + with_size(content));
}

std::size_t data_offset(std::string_view bytes) { return section_with(bytes, data_section_id).begin; }

bool is_between_sections(std::string_view bytes, std::size_t size) {
  return std::ranges::count(sections_of(bytes), size, &Section::begin) > 0;
}

}  // namespace swapgate::harness::wasm
