#include "image/pe/file.hpp"

#include <algorithm>

#include "image/file_flaws.hpp"
#include "support/text.hpp"

namespace swapgate::pe {
namespace {

constexpr std::uint64_t header_pointer_offset = 0x3c;
constexpr std::uint32_t pe_signature = 0x4550;
constexpr std::uint32_t directories_limit = 16;
constexpr std::uint16_t sections_limit = 256;
constexpr std::uint64_t readings_of_each_byte = 16;

}  // namespace

File::File(std::string_view bytes) : bytes_(bytes), reading_left_(readings_of_each_byte * bytes.size()) {}

tl::expected<File, Obstacle> File::open(std::string_view bytes) {
  File file(bytes);
  return file.read_headers()
      .and_then([&] { return file.read_symbol_table(); })
      .and_then([&] { return file.read_sections(); })
      .map([&] { return std::move(file); });
}

tl::expected<void, Obstacle> File::require(std::uint64_t offset, std::uint64_t size) const {
  if (size == 0 || offset + size <= bytes_.size()) return {};
  return cut_short(concat("the file is truncated: it has ", bytes_.size(), " bytes and needs ", offset + size));
}

tl::expected<void, Obstacle> File::read_headers() {
  if (auto whole = require(header_pointer_offset, sizeof(std::uint32_t)); !whole) return whole;
  const std::uint64_t start = record_at<std::uint32_t>(bytes_, header_pointer_offset).value_or(0);
  if (auto whole = require(start, sizeof header_ + sizeof optional_); !whole) return whole;
  header_ = record_at<FileHeader>(bytes_, start).value_or(FileHeader{});
  optional_ = record_at<OptionalHeader>(bytes_, start + sizeof header_).value_or(OptionalHeader{});
  if (header_.signature != pe_signature) return no_library("it has a DOS header, but no PE header");
  if (optional_.magic == OptionalHeader::for_32_bits) return foreign_file("32-bit");
  const std::uint32_t directory_count = std::min(optional_.directory_count, directories_limit);
  if (optional_.magic != OptionalHeader::for_64_bits || header_.section_count > sections_limit ||
      header_.optional_header_size < sizeof optional_ + (directory_count * sizeof(Directory))) {
    return no_library("its header is damaged");
  }
  if ((header_.flags & FileHeader::executable) == 0) return no_library("its header says that the link failed");
  sections_offset_ = start + sizeof header_ + header_.optional_header_size;
  if (auto whole = require(0, sections_offset_ + (header_.section_count * sizeof(SectionHeader))); !whole) return whole;
  const std::uint64_t first = start + sizeof header_ + sizeof optional_;
  for (std::uint64_t index = 0; index < directory_count; ++index) {
    directories_.push_back(record_at<Directory>(bytes_, first + (index * sizeof(Directory))).value_or(Directory{}));
  }
  const Directory certificates = directory(DirectoryKind::certificates);
  return require(certificates.address, certificates.size);
}

// The loader ignores it, but it is the last thing that the linker writes.
tl::expected<void, Obstacle> File::read_symbol_table() {
  if (header_.symbols_offset == 0) return {};
  const std::uint64_t size = header_.symbol_count * SymbolRecord::size;
  const std::uint64_t names_offset = header_.symbols_offset + size;
  if (auto whole = require(names_offset, sizeof(std::uint32_t)); !whole) return whole;
  const std::uint32_t names_size = record_at<std::uint32_t>(bytes_, names_offset).value_or(0);
  symbols_ = bytes_.substr(header_.symbols_offset, size);
  long_names_ = bytes_.substr(names_offset, names_size);
  return require(names_offset, names_size);
}

tl::expected<void, Obstacle> File::read_sections() {
  for (std::uint64_t index = 0; index < header_.section_count; ++index) {
    const std::uint64_t offset = sections_offset_ + (index * sizeof(SectionHeader));
    NamedSection section{.header = record_at<SectionHeader>(bytes_, offset).value_or(SectionHeader{})};
    SectionHeader& header = section.header;
    if (header.file_offset == 0) header.file_size = 0;
    if (header.size == 0) header.size = header.file_size;
    if (auto whole = require(header.file_offset, header.file_size); !whole) return whole;
    if (header.file_size != 0)
      section.bytes = bytes_.substr(header.file_offset, std::min(header.file_size, header.size));
    section.name = up_to_zero(bytes_.substr(offset, header.name.size()));
    if (section.name.starts_with('/') && !long_names_.empty()) {
      if (const auto place = parse_number<std::uint32_t>(section.name.substr(1))) section.name = long_name(*place);
    }
    sections_.push_back(section);
  }
  return {};
}

Directory File::directory(DirectoryKind kind) const {
  const auto index = static_cast<std::size_t>(kind);
  return index < directories_.size() ? directories_[index] : Directory{};
}

std::string_view File::long_name(std::uint64_t offset) {
  return text_in(offset < long_names_.size() ? long_names_.substr(offset) : std::string_view());
}

const File::NamedSection* File::section_at(std::uint64_t address) const {
  const auto holds = [&](const NamedSection& each) { return address - each.header.address < each.header.size; };
  const auto found = std::ranges::find_if(sections_, holds);
  return found != sections_.end() ? &*found : nullptr;
}

std::string_view File::bytes_from(std::uint64_t address) const {
  const NamedSection* section = section_at(address);
  if (section == nullptr || address - section->header.address >= section->header.file_size) return {};
  // With the file's padding, which the loader maps too.
  return bytes_.substr(section->header.file_offset, section->header.file_size)
      .substr(address - section->header.address);
}

std::string_view File::text_in(std::string_view bytes) {
  if (is_damaged_) return {};
  const std::string_view text = up_to_zero(bytes);
  is_damaged_ |= text.size() == bytes.size();
  return spend(text.size()) ? text : std::string_view();
}

bool File::spend(std::uint64_t bytes) {
  is_damaged_ |= bytes > reading_left_;
  if (!is_damaged_) reading_left_ -= bytes;
  return !is_damaged_;
}

}  // namespace swapgate::pe
