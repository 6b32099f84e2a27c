#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <span>

#include "image/image.hpp"

namespace swapgate::harness::dwarf {

// An ELF file in memory that holds nothing but another file's DWARF sections, since libdw takes no other format.
class ElfWrapper {
 public:
  // The sections lie within the bytes, which are copied.
  ElfWrapper(std::string_view bytes, std::span<const DebugSection> sections);
  ElfWrapper(const ElfWrapper&) = delete;
  ElfWrapper& operator=(const ElfWrapper&) = delete;

  // Null if libdw finds nothing to read.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }

 private:
  std::string file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, ::elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, ::dwarf_end};
};

}  // namespace swapgate::harness::dwarf
