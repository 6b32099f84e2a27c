#include "debug_info/dwarf/die.hpp"

#include <dwarf.h>

#include "debug_info/debug_info.hpp"

namespace swapgate::harness::dwarf {
namespace {

[[noreturn]] void damaged() { throw Unreadable(concat("the debug info is damaged: ", ::dwarf_errmsg(-1))); }

Die found(int status, const Dwarf_Die& die) {
  if (status < 0) damaged();
  return status == 0 ? Die(die) : Die();
}

}  // namespace

Die Die::link(unsigned attribute) const {
  Dwarf_Attribute value;
  Dwarf_Die target;
  if (!*this || ::dwarf_attr_integrate(&die_, attribute, &value) == nullptr) return {};
  if (::dwarf_formref_die(&value, &target) == nullptr) damaged();
  return Die(target);
}

std::string_view Die::text(unsigned attribute) const {
  Dwarf_Attribute value;
  if (!*this || ::dwarf_attr_integrate(&die_, attribute, &value) == nullptr) return {};
  const char* text = ::dwarf_formstring(&value);
  if (text == nullptr) damaged();
  return text;
}

std::optional<std::uint64_t> Die::number(unsigned attribute) const {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  if (!*this || ::dwarf_formudata(::dwarf_attr_integrate(&die_, attribute, &value), &number) != 0) return std::nullopt;
  return number;
}

bool Die::flag(unsigned attribute) const { return *this && ::dwarf_hasattr_integrate(&die_, attribute) != 0; }

bool Die::is_true(unsigned attribute) const {
  Dwarf_Attribute value;
  bool is_set = false;
  return *this && ::dwarf_formflag(::dwarf_attr(&die_, attribute, &value), &is_set) == 0 && is_set;
}

std::string_view Die::name() const { return text(DW_AT_name); }

std::string_view Die::symbol_name() const {
  const std::string_view mangled = text(DW_AT_linkage_name);
  return mangled.empty() ? name() : mangled;
}

Die Die::type() const { return link(DW_AT_type).unstubbed(); }

Die Die::unstubbed() const { return has(DW_AT_signature) ? link(DW_AT_signature) : *this; }

Die Die::unit() const {
  Dwarf_Die unit;
  return ::dwarf_diecu(&die_, &unit, nullptr, nullptr) != nullptr ? Die(unit) : Die();
}

std::uint64_t Die::pointer_bytes() const {
  Dwarf_Die unit;
  std::uint8_t bytes = 8;
  ::dwarf_diecu(&die_, &unit, &bytes, nullptr);
  return bytes;
}

reports::SourceLine Die::declared_at() const { return read_line(DW_AT_decl_file, DW_AT_decl_line); }

reports::SourceLine Die::called_at() const { return read_line(DW_AT_call_file, DW_AT_call_line); }

// Not dwarf_decl_file, which takes file 0 for none. In DWARF 5 that is the unit's own file.
reports::SourceLine Die::read_line(unsigned file_attribute, unsigned line_attribute) const {
  Dwarf_Attribute value;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (!*this || ::dwarf_formudata(::dwarf_attr_integrate(&die_, file_attribute, &value), &index) != 0 ||
      ::dwarf_cu_die(value.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      ::dwarf_getsrcfiles(&unit, &files, &count) != 0) {
    return {};
  }
  return source_line_in(Die(unit), ::dwarf_filesrc(files, index, nullptr, nullptr), number(line_attribute).value_or(0));
}

Die::Cursor Die::begin() const {
  Dwarf_Die child;
  return {*this ? found(::dwarf_child(&die_, &child), child) : Die()};
}

void Die::Cursor::operator++() {
  Dwarf_Die next;
  child = found(::dwarf_siblingof(child.raw(), &next), next);
}

reports::SourceLine source_line_in(const Die& unit, const char* file, std::uint64_t line) {
  if (file == nullptr || line == 0) return {};
  return source_line_at(Path(unit.text(DW_AT_comp_dir)) / file, line);
}

}  // namespace swapgate::harness::dwarf
