// Mappings. Pages cost nothing until they are touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "support/os/file.hpp"

namespace swapgate::os {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool contains(std::uintptr_t address) const { return address - begin < end - begin; }
};

class Mapping {
 public:
  static Result<Mapping> anonymous(std::size_t size);
  static Result<Mapping> shared(const OwnedHandle& memory);
  // Makes every access to the range fault. Fails if any of it is in use.
  static Result<Mapping> guard(AddressRange range);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  static Result<Mapping> map(std::uintptr_t address, std::size_t size, int protection, int flags, int file);

  std::span<std::byte> bytes_;
};

// Zeroed memory of a fixed size that another process can map.
Result<OwnedHandle> create_shared_memory(const char* name, std::size_t size);

// Takes the page faults of these accesses now, and changes no byte. It may do nothing.
enum class Access : bool { read, write };
void touch(std::span<const std::byte> bytes, Access access) noexcept;

bool address_sanitizer_present();

}  // namespace swapgate::os
