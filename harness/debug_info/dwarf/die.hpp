// One entry of DWARF debug info. It is valid while its DebugInfo lives.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include "debug_info/entry.hpp"

namespace swapgate::harness::dwarf {

// A cursor of libdw, with its errors turned into Unreadable.
class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  [[nodiscard]] Dwarf_Die* raw() const { return &die_; }
  // 0 for no entry.
  [[nodiscard]] int tag() const { return *this ? ::dwarf_tag(&die_) : 0; }

  // These two look at this entry alone.
  [[nodiscard]] bool has(unsigned attribute) const { return *this && ::dwarf_hasattr(&die_, attribute) != 0; }
  [[nodiscard]] Die own_link(unsigned attribute) const { return has(attribute) ? link(attribute) : Die(); }
  // These also look at the entry that this one completes.
  [[nodiscard]] Die link(unsigned attribute) const;
  [[nodiscard]] std::string_view text(unsigned attribute) const;
  [[nodiscard]] std::optional<std::uint64_t> number(unsigned attribute) const;
  [[nodiscard]] bool flag(unsigned attribute) const;
  // Unlike `flag`, it reads the value, which most compilers leave out where it is false.
  [[nodiscard]] bool is_true(unsigned attribute) const;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view symbol_name() const;
  // Empty for void. Follows a stub to its type unit.
  [[nodiscard]] Die type() const;
  [[nodiscard]] Die unstubbed() const;

  [[nodiscard]] Die unit() const;
  [[nodiscard]] std::uint64_t pointer_bytes() const;
  [[nodiscard]] reports::SourceLine declared_at() const;
  // Of an inlined call.
  [[nodiscard]] reports::SourceLine called_at() const;

  // A range-for goes over the children.
  struct Cursor;
  [[nodiscard]] Cursor begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  [[nodiscard]] reports::SourceLine read_line(unsigned file_attribute, unsigned line_attribute) const;

  mutable Dwarf_Die die_{};  // libdw caches in it.
};

// A position among an entry's children.
struct Die::Cursor {
  Die child;

  const Die& operator*() const { return child; }
  void operator++();
  bool operator==(std::default_sentinel_t) const { return !child; }
};

// For a file as this unit names it.
reports::SourceLine source_line_in(const Die& unit, const char* file, std::uint64_t line);

}  // namespace swapgate::harness::dwarf
