// Whatever passes as a PE file has all of its parts, and what is read from it lies within it.
#include <string>

#include "image/pe/reader.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  const std::string_view bytes = fuzz::as_text(data, size);
  const auto is_inside = [&](std::uint64_t offset, std::uint64_t count) {
    return offset <= size && count <= size - offset;
  };
  for (const pe::Symbol& symbol : pe::symbols_of(bytes)) {
    REQUIRE(symbol.name.empty() ||
            is_inside(static_cast<std::uint64_t>(symbol.name.data() - bytes.data()), symbol.name.size()));
  }
  for (const DebugSection& section : pe::debug_sections_of(bytes))
    REQUIRE(is_inside(section.file_offset, section.file_size));
  const auto image = pe::examine(bytes);
  if (!image) {
    REQUIRE(!image.error().rule.empty() && !image.error().cause.empty());
    return 0;
  }
  std::uint64_t end = 0;
  for (const Section& section : image->sections) {
    REQUIRE(is_inside(section.file_offset, section.file_size));
    REQUIRE(section.file_size <= section.range.end - section.range.begin);
    end = std::max(end, section.file_offset + section.file_size);
  }
  REQUIRE(end == 0 || !pe::examine(bytes.substr(0, end - 1)));
  if (const auto& pdb = image->windows.pdb) REQUIRE(bytes.substr(pdb->path_offset).starts_with(pdb->path));
  if (image->identity) REQUIRE(image->identity->sdk_id[sizeof image->identity->sdk_id - 1] == '\0');
  REQUIRE(image->imports.size() + image->exports.size() <= 4 * size);
  return 0;
}
