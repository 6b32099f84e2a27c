// An ELF file as the loader sees it: through its segments, which a file with no sections has too.
#pragma once

#include <elf.h>

#include <cstring>

#include "image/image.hpp"

namespace swapgate::elf {

// Finds the file's bytes for an address.
class Segments {
 public:
  explicit Segments(std::string_view file) : file_(file) {}

  void add_segment(const Elf64_Phdr& segment) { segments_.push_back(segment); }
  [[nodiscard]] const std::vector<Elf64_Phdr>& segments() const { return segments_; }

  // From an address to the end of its segment's part of the file. Empty if there is none.
  [[nodiscard]] std::string_view at(std::uint64_t address) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz) continue;
      return file_.substr(segment.p_offset, segment.p_filesz).substr(address - segment.p_vaddr);
    }
    return {};
  }

  template <class Record>
  static std::optional<Record> record(std::string_view bytes, std::uint64_t index = 0) {
    Record record{};
    if (index >= bytes.size() / sizeof record) return std::nullopt;
    std::memcpy(&record, bytes.data() + (index * sizeof record), sizeof record);
    return record;
  }

 private:
  std::string_view file_;
  std::vector<Elf64_Phdr> segments_;
};

// Reads what the dynamic segment leads to.
Result<> read_dynamic(const Segments& image, const Elf64_Phdr& segment, ImageFacts& facts);

}  // namespace swapgate::elf
