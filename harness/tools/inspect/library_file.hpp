#pragma once

#include <memory>

#include "image/image.hpp"
#include "system/files.hpp"

struct Elf;

namespace swapgate::harness {

// A library or program, mapped for reading.
class LibraryFile {
 public:
  // Throws if it cannot be read at all.
  explicit LibraryFile(const Path& path);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::string name() const { return path_.filename(); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] Elf* elf() const { return elf_.get(); }
  // Why it is no whole ELF file, or null.
  [[nodiscard]] const Obstacle* flaw() const { return facts_ ? nullptr : &facts_.error(); }
  [[nodiscard]] const ImageFacts& facts() const { return facts_.value(); }

 private:
  Path path_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::string_view bytes_;
  tl::expected<ImageFacts, Obstacle> facts_;
};

}  // namespace swapgate::harness
