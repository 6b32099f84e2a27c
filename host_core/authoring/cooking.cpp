#include <png.h>

#include <cstring>

#include "runtime/live_editing/messages.hpp"
#include "support/os/file.hpp"
#include "swapgate/project.hpp"

namespace swapgate {

Result<std::string> cook_image(const os::Path& file) {
  constexpr std::size_t file_limit_bytes = std::size_t{512} << 20U;
  auto bytes = os::read_file(file, file_limit_bytes);
  if (!bytes) return bytes;
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&::png_image_free)> decoder(&image, ::png_image_free);
  const auto unusable = [&] {
    return fail(Failure::bad_image, os::text_of(file),
                " is no whole PNG image: ", bytes->empty() ? "it is empty" : image.message);
  };
  if (::png_image_begin_read_from_memory(&image, bytes->data(), bytes->size()) == 0) return unusable();
  if (image.width > CookedAsset::side_limit || image.height > CookedAsset::side_limit) {
    return fail(Failure::over_limit, os::text_of(file), " has ", image.width, " by ", image.height,
                " pixels; the limit is ", CookedAsset::side_limit, " each way");
  }
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // Or libpng takes 16 bits with no stated gamma for linear light.
  const CookedAsset header{.width = image.width, .height = image.height};
  std::string cooked(sizeof header + PNG_IMAGE_SIZE(image), '\0');
  std::memcpy(cooked.data(), &header, sizeof header);
  if (::png_image_finish_read(&image, nullptr, cooked.data() + sizeof header, 0, nullptr) == 0) return unusable();
  return cooked;
}

}  // namespace swapgate
