#include "pdb_file.hpp"

#include <algorithm>

#include "byte_reader.hpp"

namespace swapgate {
namespace {

constexpr std::string_view pdb_magic{
    "Microsoft C/C++ MSF 7.00\r\n\x1a"
    "DS\0\0\0",
    32};
constexpr std::uint64_t identity_stream = 1;
constexpr std::uint64_t types_stream = 2;
constexpr std::uint64_t contents_stream = 3;
constexpr std::uint64_t stream_header_bytes = 64;

}  // namespace

PdbFile::PdbFile(std::string_view bytes) : bytes_(bytes) {
  ByteReader header(bytes);
  if (header.take(pdb_magic.size()) != pdb_magic) return;
  block_size_ = header.number(4);
  header.take(8);
  const std::uint64_t directory_size = header.number(4);
  header.take(4);
  if (block_size_ == 0) return;
  const auto list_size = [&](std::uint64_t size) { return 4 * ((size + block_size_ - 1) / block_size_); };
  ByteReader map(bytes, header.number(4) * block_size_);
  directory_ = gather({directory_size, map.take(list_size(directory_size))});

  ByteReader lists(directory_);
  for (ByteReader sizes(lists.take(4 * lists.number(4))); !sizes.rest().empty();) {
    std::uint64_t size = sizes.number(4);
    if (size == UINT32_MAX) size = 0;  // It was deleted.
    streams_.push_back({size, lists.take(list_size(size))});
  }
  if (lists.has_failed()) streams_.clear();
}

// Empty if a part of it is missing.
std::string PdbFile::gather(const Stream& stream) const {
  if (stream.size > bytes_.size()) return {};
  std::string whole;
  for (ByteReader blocks(stream.blocks); whole.size() < stream.size;) {
    ByteReader block(bytes_, blocks.number(4) * block_size_);
    whole += block.take(std::min(block_size_, stream.size - whole.size()));
    if (block.has_failed() || blocks.has_failed()) return {};
  }
  return whole;
}

std::string PdbFile::read(std::uint64_t stream, std::uint64_t limit_bytes) const {
  if (stream >= streams_.size()) return {};
  return gather({std::min(streams_[stream].size, limit_bytes), streams_[stream].blocks});
}

// The age in the first stream also grows when a tool edits the file, so the other one counts.
bool PdbFile::belongs_to(const PdbReference& image) const {
  constexpr std::uint64_t guid_offset = 12;
  constexpr std::uint64_t age_offset = 8;
  const std::string identity = read(identity_stream, stream_header_bytes);
  const std::string contents = read(contents_stream, stream_header_bytes);
  const std::string_view guid(reinterpret_cast<const char*>(image.guid.data()), image.guid.size());
  return ByteReader(identity, guid_offset).take(guid.size()) == guid &&
         ByteReader(contents, age_offset).number(4) == image.age;
}

std::string PdbFile::type_records() const {
  std::string stream = read(types_stream);
  const std::uint64_t header_size = ByteReader(stream, 4).number(4);
  return stream.erase(0, header_size);
}

std::string PdbFile::global_symbol_records() const {
  constexpr std::uint64_t number_offset = 20;
  const std::string contents = read(contents_stream, stream_header_bytes);
  return read(ByteReader(contents, number_offset).number(2));
}

}  // namespace swapgate
