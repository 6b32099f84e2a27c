#pragma once

#include "image/image.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness {

namespace wasm {
struct Module;
}

// A library or program, mapped for reading.
class LibraryFile {
 public:
  // Throws if it cannot be read at all.
  explicit LibraryFile(const Path& path);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::string name() const { return path_.filename(); }
  [[nodiscard]] std::string_view bytes() const { return file_.bytes(); }
  [[nodiscard]] std::string_view bytes_of(const Section& section) const;
  // Whether these bytes are among its read-only data.
  [[nodiscard]] bool has_constant(std::string_view text) const;
  // Why it is no whole library or program, or null.
  [[nodiscard]] const Obstacle* flaw() const { return facts_ ? nullptr : &facts_.error(); }
  [[nodiscard]] const ImageFacts& facts() const { return facts_.value(); }
  // What the neutral facts leave out of a whole WebAssembly file. Null for any other.
  [[nodiscard]] const wasm::Module* wasm_module() const { return wasm_module_.get(); }
  // Its flaw, or else why it is no library of that kind.
  [[nodiscard]] std::optional<Obstacle> load_obstacle(ImageFormat format = ImageFormat::elf,
                                                      std::string_view architecture = native_architecture) const;

 private:
  Path path_;
  MappedFile file_;
  tl::expected<ImageFacts, Obstacle> facts_;
  std::shared_ptr<const wasm::Module> wasm_module_;
};

}  // namespace swapgate::harness
