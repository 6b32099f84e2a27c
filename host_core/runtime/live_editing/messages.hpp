// What passes between an editor and the live editing in its host.
#pragma once

#include "swapgate/live_editing.hpp"

namespace swapgate {

// Of a request to an extension, and of its reply.
inline constexpr std::size_t message_limit_bytes = 8192;

inline constexpr const char* cooked_folder_variable = "SWAPGATE_IMAGES";
inline constexpr const char* status_extension_id = "swapgate.status";

// A decoded image, as a file: this header, then the pixels.
struct CookedAsset {
  static constexpr std::uint32_t side_limit = 8192;
  static constexpr std::uint64_t format = 0x0000'0001'4947'5753;  // "SWGI", format 1.

  std::uint64_t mark = format;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

namespace property_wire {

std::string encode(const Property& property);
std::string encode(const PropertyEdit& edit);
Result<std::vector<Property>> decode_properties(std::string_view bytes);
Result<std::vector<PropertyEdit>> decode_edits(std::string_view bytes);

}  // namespace property_wire
}  // namespace swapgate
