#include "debug_info/dwarf/zig/declarations.hpp"

#include <dwarf.h>

#include <cctype>

#include "debug_info/debug_info.hpp"
#include "debug_info/dwarf/zig/file_table.hpp"
#include "debug_info/zig_names.hpp"
#include "system/text.hpp"

namespace swapgate::harness::dwarf::zig {
namespace {

constexpr unsigned parent_attribute = 0x2ccd;  // DW_AT_ZIG_parent, in the standard library's dwarf/AT.zig.
constexpr int parent_chain_limit = 200;

bool is_type_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
         tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_array_type;
}

bool is_built_in(const Die& type, std::string_view name) {
  return (type.tag() == DW_TAG_base_type && !contains(name, ".")) || harness::zig::is_made_by_the_language(name);
}

}  // namespace

bool is_zig_unit(const Die& unit) { return unit.text(DW_AT_producer).starts_with("zig "); }

Declarations::Declarations(const std::vector<Die>& units) {
  for (const Die& unit : units) {
    if (!is_zig_unit(unit)) continue;
    for (const Path& file : file_tables_[unit.raw()->cu] = files_of(unit)) sources_.add_file(file);
    add_types_in(unit);
    for (const Die& child : unit) {
      if (child.tag() == DW_TAG_module) add_types_in(child);
    }
  }
}

void Declarations::add_types_in(const Die& scope) {
  for (const Die& child : scope) {
    if (!is_type_tag(child.tag()) || child.name().empty()) continue;
    types_.push_back(child);
    by_name_.emplace(full_name_of(child), child);
  }
}

Die Declarations::type_named(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : Die();
}

std::string Declarations::full_name_of(const Die& type) {
  std::string name(type.name());
  Die parent = type.own_link(parent_attribute);
  for (int depth = 0; parent && depth < parent_chain_limit; ++depth, parent = parent.own_link(parent_attribute)) {
    name.insert(0, concat(parent.name(), "."));
  }
  return name;
}

const std::string& Declarations::shown_name_of(const Die& type) const {
  const auto [known, is_new] = shown_names_.try_emplace(type.raw()->addr);
  if (is_new && !type.name().empty()) {
    const std::string name = harness::zig::without_serial_numbers(full_name_of(type));
    known->second = is_standard(type) && !is_built_in(type, name) ? "std." + name : name;
  }
  return known->second;
}

bool Declarations::is_standard(const Die& type) const {
  if (is_built_in(type, type.name())) return true;
  const Path& file = file_of(type);
  return !file.empty() && is_runtime_source(file.native());
}

const Path& Declarations::file_of(const Die& entry) const {
  const auto [known, is_new] = files_.try_emplace(entry.raw()->addr);
  if (!is_new) return known->second;
  Die holder = entry;
  for (int depth = 0; holder && known->second.empty() && depth < parent_chain_limit; ++depth) {
    const auto table = file_tables_.find(holder.raw()->cu);
    const std::uint64_t index = holder.has(DW_AT_decl_file) ? holder.number(DW_AT_decl_file).value_or(0) : UINT64_MAX;
    if (table != file_tables_.end() && index < table->second.size()) known->second = table->second[index];
    holder = holder.own_link(parent_attribute);
  }
  if (known->second.empty() && is_type_tag(entry.tag()) && !is_built_in(entry, entry.name())) {
    known->second = sources_.file_of_type(entry.name());
  }
  return known->second;
}

// Where the source is not at hand, line 1 stands for the file.
reports::SourceLine Declarations::declared_at(const Die& entry) const {
  if (const auto known = lines_.find(entry.raw()->addr); known != lines_.end()) return known->second;
  const auto owner = owners_.find(entry.raw()->addr);
  const Die& declaration = owner != owners_.end() ? owner->second : entry;
  const Path& file = file_of(declaration);
  if (file.empty()) return {};
  std::uint64_t line = declaration.number(DW_AT_decl_line).value_or(0);
  if (!is_runtime_source(file.native())) {
    if (line == 0) line = sources_.line_of_type(file, full_name_of(declaration));
    if (line != 0 && owner != owners_.end()) line = std::max(line, sources_.line_of_field(file, line, entry.name()));
  }
  return lines_[entry.raw()->addr] = source_line_at(file, std::max<std::uint64_t>(line, 1));
}

}  // namespace swapgate::harness::dwarf::zig
