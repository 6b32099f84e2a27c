// The host's side of an Editor: properties, images and the editor's status.
#pragma once

#include <memory>

#include "swapgate/live.h"
#include "swapgate/property.hpp"
#include "swapgate/runtime.hpp"

namespace swapgate {

// A decoded image, as a file: this header, then the pixels.
struct CookedImage {
  static constexpr std::uint32_t side_limit = 8192;
  static constexpr std::uint64_t format = 0x0000'0001'4947'5753;  // "SWGI", format 1.

  std::uint64_t mark = format;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

inline constexpr const char* cooked_folder_variable = "SWAPGATE_IMAGES";
inline constexpr const char* status_extension_id = "swapgate.status";

class PropertyTable;
class ImageShelf;

// It must outlive the host that has its extensions.
class LiveEditing {
 public:
  // Reads the images that the editor has cooked, if one started this process.
  LiveEditing();
  LiveEditing(const LiveEditing&) = delete;
  LiveEditing& operator=(const LiveEditing&) = delete;
  ~LiveEditing();

  // Appends to an engine's own.
  std::vector<Extension> extensions(std::vector<Extension> others = {});

  // The rest is for the frame thread, between frames.

  // "building", "swapped", "started", "failed", or empty.
  [[nodiscard]] const std::string& status() const { return status_; }
  // For a game with no editor.
  Result<> set(std::uint32_t id, const PropertyValue& value);
  Result<> add_image(const std::string& name, std::string cooked);

 private:
  std::unique_ptr<PropertyTable> properties_;
  std::unique_ptr<ImageShelf> images_;
  std::string status_;
};

}  // namespace swapgate
