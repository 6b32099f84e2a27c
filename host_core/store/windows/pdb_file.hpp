#pragma once

#include <string>
#include <vector>

#include "image/image.hpp"

namespace swapgate {

// A PDB is a small file system of numbered streams, each in blocks that lie anywhere.
class PdbFile {
 public:
  // The bytes must outlive it. One that is damaged has no streams.
  explicit PdbFile(std::string_view bytes);
  PdbFile(const PdbFile&) = delete;
  PdbFile& operator=(const PdbFile&) = delete;

  // Whether it was written by the same link as that image.
  [[nodiscard]] bool belongs_to(const PdbReference& image) const;
  // Each is a row of records that start with their size and kind. The first type has the index 0x1000.
  [[nodiscard]] std::string type_records() const;
  [[nodiscard]] std::string global_symbol_records() const;

 private:
  struct Stream {
    std::uint64_t size = 0;
    std::string_view blocks;  // Their numbers.
  };

  [[nodiscard]] std::string gather(const Stream& stream) const;
  [[nodiscard]] std::string read(std::uint64_t stream, std::uint64_t limit_bytes = UINT64_MAX) const;

  std::string_view bytes_;
  std::uint64_t block_size_ = 0;
  std::string directory_;
  std::vector<Stream> streams_;
};

}  // namespace swapgate
