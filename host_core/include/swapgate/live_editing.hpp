// The host's side of an Editor: properties, images and the editor's status.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "swapgate/live.h"
#include "swapgate/runtime.hpp"
#include "swapgate/schema.h"

namespace swapgate {

// An enum's value is its enumerator's name.
using PropertyValue = std::variant<bool, std::int64_t, double, std::string>;

// A copy of one live value of a game, as an editor sees it.
struct Property {
  std::uint32_t id = 0;
  swg_kind kind = 0;
  std::string name;
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices;
  PropertyValue value;
  std::uint64_t revision = 0;  // Changes with the value, whoever changes it, and with the host.

  // The value as the game would hold it, or why it cannot.
  [[nodiscard]] Result<PropertyValue> admit(const PropertyValue& wanted) const;
  // "a whole number from 0 to 9"
  [[nodiscard]] std::string domain() const;
};

struct PropertyEdit {
  std::uint32_t id = 0;
  PropertyValue value;
  std::uint64_t revision = 0;  // The edit is stale unless the property still has this one.
};

std::string to_text(const PropertyValue& value);
// By its look: true or false, a whole number, a fraction, or else text.
PropertyValue value_in(std::string_view text);

class PropertyTable;
class AssetShelf;

// Owns the services of swapgate/live.h. It must outlive the host that has its extensions.
class LiveEditing {
 public:
  // Reads the images that the editor has cooked, if one started this process.
  LiveEditing();
  LiveEditing(const LiveEditing&) = delete;
  LiveEditing& operator=(const LiveEditing&) = delete;
  ~LiveEditing();

  // Its extensions, after an engine's own.
  std::vector<Extension> extensions(std::vector<Extension> others = {});

  // The rest is for the frame thread, between frames.

  // "building", "swapped", "started", "failed", or empty.
  [[nodiscard]] const std::string& status() const { return status_; }
  // Sets a property in a game that has no editor.
  Result<> set(std::uint32_t id, const PropertyValue& value);
  // Gives such a game an image, as cook_image returns it.
  Result<> add_image(const std::string& name, std::string cooked);

 private:
  std::unique_ptr<PropertyTable> properties_;
  std::unique_ptr<AssetShelf> images_;
  std::string status_;
};

}  // namespace swapgate
