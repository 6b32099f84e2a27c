#include "store/own_libraries.hpp"

#include "store/store.hpp"

namespace swapgate {

Result<ImageFacts> read_own_library(const std::string& name, const os::Path& path, std::size_t count) {
  constexpr std::size_t own_library_limit = 256;
  if (count > own_library_limit)
    return fail(Failure::over_limit, "the module has more than ", own_library_limit, " libraries of its own");
  auto image = os::read_file(path, Store::file_limit_bytes).and_then(read_image);
  if (!image) return fail(image.error().code, "its library ", name, " is unusable: ", image.error().message);
  return image;
}

}  // namespace swapgate
