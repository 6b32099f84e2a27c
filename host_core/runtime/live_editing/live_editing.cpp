#include <cstdlib>

#include "asset_shelf.hpp"
#include "property_table.hpp"

namespace swapgate {

LiveEditing::LiveEditing() : properties_(std::make_unique<PropertyTable>()) {
  const char* folder = std::getenv(cooked_folder_variable);
  images_ = std::make_unique<AssetShelf>(folder != nullptr ? folder : "");
}

LiveEditing::~LiveEditing() = default;

std::vector<Extension> LiveEditing::extensions(std::vector<Extension> others) {
  others.push_back(properties_->extension());
  others.push_back(images_->extension());
  others.push_back({.id = status_extension_id, .reply = [this](std::string_view status) { return status_ = status; }});
  return others;
}

Result<> LiveEditing::set(std::uint32_t id, const PropertyValue& value) { return properties_->set(id, value); }

Result<> LiveEditing::add_image(const std::string& name, std::string cooked) {
  return images_->add(name, std::move(cooked));
}

}  // namespace swapgate
