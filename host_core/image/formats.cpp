// The file formats that have a reader.
#include <algorithm>
#include <array>

#include "image/elf/reader.hpp"
#include "image/file_flaws.hpp"
#include "image/image.hpp"
#include "image/pe/reader.hpp"

namespace swapgate {
namespace {

struct FormatReader {
  ImageFormat format;
  std::string_view description;
  bool (*recognizes)(std::string_view bytes);
  tl::expected<ImageFacts, Obstacle> (*examine)(std::string_view bytes);
};

// Also for a file that ends within those bytes.
bool starts_as_wasm(std::string_view bytes) {
  return !bytes.empty() && std::string_view("\0asm", 4).starts_with(bytes.substr(0, 4));
}

// No host loads one, so its reader is the harness's.
tl::expected<ImageFacts, Obstacle> refuse_wasm(std::string_view /*bytes*/) {
  return no_library("it is a WebAssembly module");
}

// The first is this system's own.
constexpr auto format_readers = std::to_array<FormatReader>({
    {ImageFormat::elf, "an ELF file", elf::recognizes, elf::examine},
    {ImageFormat::pe, "a Windows PE file", pe::recognizes, pe::examine},
    {ImageFormat::wasm, "a WebAssembly module", starts_as_wasm, refuse_wasm},
});

const FormatReader& reader_of(ImageFormat format) {
  return *std::ranges::find(format_readers, format, &FormatReader::format);
}

}  // namespace

std::optional<ImageFormat> format_of(std::string_view bytes) {
  for (const FormatReader& reader : format_readers) {
    if (reader.recognizes(bytes)) return reader.format;
  }
  return std::nullopt;
}

std::string_view describe(ImageFormat format) { return reader_of(format).description; }

tl::expected<ImageFacts, Obstacle> examine_image(std::string_view bytes) {
  if (bytes.empty()) return cut_short("the file is empty");
  if (const auto format = format_of(bytes)) return reader_of(*format).examine(bytes);
  if (bytes.starts_with("!<arch>")) return no_library("it is a static archive");
  return no_library("it is not an ELF file, nor of another known format");
}

std::optional<Obstacle> format_obstacle(const ImageFacts& image, ImageFormat wanted) {
  if (image.format == wanted) return std::nullopt;
  return Obstacle{.rule = "not-a-library",
                  .cause = concat("the file is ", describe(image.format), ", not ", describe(wanted)),
                  .cure = "build it for the host's system"};
}

Result<ImageFacts> read_image(std::string_view bytes) {
  auto facts = examine_image(bytes);
  const auto obstacle = facts ? format_obstacle(*facts, format_readers.front().format) : facts.error();
  if (obstacle) return tl::unexpected(obstacle->as_error(Failure::not_a_library));
  return std::move(*facts);
}

}  // namespace swapgate
