// A host on Windows reads only its own format, and so needs no libelf.
#include "image/file_flaws.hpp"
#include "image/pe/reader.hpp"

namespace swapgate {

Result<ImageFacts> read_image(std::string_view bytes) {
  tl::expected<ImageFacts, Obstacle> facts = no_library("it is not a Windows PE file");
  if (pe::recognizes(bytes)) facts = bytes.empty() ? cut_short("the file is empty") : pe::examine(bytes);
  if (!facts) return tl::unexpected(facts.error().as_error(Failure::not_a_library));
  return std::move(*facts);
}

}  // namespace swapgate
