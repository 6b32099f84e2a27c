// Memory for much data. A fault for each small page costs several times as much as filling it.
#pragma once

#include <memory>

#include "support/os/memory.hpp"

namespace swapgate::os {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

// Zeroed memory whose page faults are taken already. Where the system has huge pages, a large one lies in those.
class Block {
 public:
  // Throws std::bad_alloc.
  explicit Block(std::size_t size);

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::unique_ptr<std::byte[]> small_;
  Mapping large_;
  std::span<std::byte> bytes_;
};

// For the faults that are yet to be taken there. It changes no byte, and may do nothing.
void prefer_huge_pages(std::span<const std::byte> bytes) noexcept;

}  // namespace swapgate::os
