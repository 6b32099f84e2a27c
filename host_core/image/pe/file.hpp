#pragma once

#include <cstring>

#include "image/image.hpp"
#include "image/pe/records.hpp"

namespace swapgate::pe {

// Nothing if it does not lie within the bytes.
template <class Record>
std::optional<Record> record_at(std::string_view bytes, std::uint64_t offset) {
  if (offset > bytes.size() || sizeof(Record) > bytes.size() - offset) return std::nullopt;
  Record record{};
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

inline std::string_view up_to_zero(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

// A PE file whose headers are sound and whose parts are all there. It reads by address, as the loader would.
class File {
 public:
  struct NamedSection {
    std::string_view name;
    SectionHeader header;
    std::string_view bytes;  // Without the padding in the file, or the zeros that the loader adds.
  };

  static tl::expected<File, Obstacle> open(std::string_view bytes);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] const FileHeader& header() const { return header_; }
  [[nodiscard]] const OptionalHeader& optional_header() const { return optional_; }
  [[nodiscard]] std::uint64_t base() const { return optional_.image_base; }
  [[nodiscard]] const std::vector<NamedSection>& sections() const { return sections_; }
  // Its address is 0 if there is none.
  [[nodiscard]] Directory directory(DirectoryKind kind) const;
  [[nodiscard]] std::string_view symbol_table() const { return symbols_; }
  // From the table that follows the symbols.
  std::string_view long_name(std::uint64_t offset);
  [[nodiscard]] const NamedSection* section_at(std::uint64_t address) const;

  // These two give zeros and no text for an address outside the file, and mark it as damaged.
  template <class Record>
  Record read(std::uint64_t address) {
    const auto record = record_at<Record>(bytes_from(address), 0);
    is_damaged_ |= !record;
    return spend(sizeof(Record)) ? record.value_or(Record{}) : Record{};
  }
  std::string_view text(std::uint64_t address) { return text_in(bytes_from(address)); }
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }

 private:
  explicit File(std::string_view bytes);

  tl::expected<void, Obstacle> read_headers();
  tl::expected<void, Obstacle> read_symbol_table();
  tl::expected<void, Obstacle> read_sections();
  [[nodiscard]] tl::expected<void, Obstacle> require(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::string_view bytes_from(std::uint64_t address) const;
  std::string_view text_in(std::string_view bytes);
  bool spend(std::uint64_t bytes);

  std::string_view bytes_;
  FileHeader header_{};
  OptionalHeader optional_{};
  std::uint64_t sections_offset_ = 0;
  std::vector<Directory> directories_;
  std::vector<NamedSection> sections_;
  std::string_view symbols_;
  std::string_view long_names_;
  // The tables of a damaged file can overlap, and so have far more entries than the file has bytes.
  std::uint64_t reading_left_;
  bool is_damaged_ = false;
};

// Each adds what one or two directories say.
void read_imports(File& file, ImageFacts& facts);
void read_exports(File& file, ImageFacts& facts);

}  // namespace swapgate::pe
