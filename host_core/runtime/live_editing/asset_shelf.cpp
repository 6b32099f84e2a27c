#include "asset_shelf.hpp"

#include <algorithm>
#include <cstring>

namespace swapgate {
namespace {

constexpr std::size_t bytes_for(std::size_t width, std::size_t height) {
  return sizeof(CookedAsset) + (4 * width * height);
}

AssetShelf* shelf_of(void* host) { return static_cast<AssetShelf*>(context_of(host, SWG_IMAGES_ID)); }

}  // namespace

AssetShelf::AssetShelf(os::Path folder) : folder_(std::move(folder)) { load_changed(); }

void AssetShelf::load_changed() {
  if (folder_.empty()) return;
  for (const std::string& name : os::list_folder(folder_).value_or(std::vector<std::string>())) {
    const os::FileStatus status = os::status_of(folder_ / name).value_or(os::FileStatus());
    if (std::exchange(statuses_[name], status) == status) continue;
    if (auto version = load(name)) present_[name] = std::move(*version);
  }
}

Result<AssetShelf::VersionRef> AssetShelf::version_of(std::string cooked) {
  CookedAsset header{0};
  if (cooked.size() >= sizeof header) std::memcpy(&header, cooked.data(), sizeof header);
  if (header.mark != CookedAsset::format || std::max(header.width, header.height) > CookedAsset::side_limit ||
      cooked.size() != bytes_for(header.width, header.height)) {
    return fail(Failure::damaged, "a cooked image is damaged");
  }
  return std::make_shared<const Version>(Version{++last_handle_, header, std::move(cooked)});
}

Result<AssetShelf::VersionRef> AssetShelf::load(std::string_view name) {
  return os::read_file(folder_ / name, bytes_for(CookedAsset::side_limit, CookedAsset::side_limit))
      .and_then([&](std::string cooked) { return version_of(std::move(cooked)); });
}

Result<> AssetShelf::add(const std::string& name, std::string cooked) {
  const std::scoped_lock lock(mutex_);
  return version_of(std::move(cooked)).map([&](VersionRef version) { present_[name] = std::move(version); });
}

swg_status AssetShelf::acquire(const Caller& caller, const char* name, swg_image* image) {
  if (name == nullptr || image == nullptr) return SWG_INVALID;
  const std::scoped_lock lock(mutex_);
  // Its process may have waited since before an image was replaced, and only the live host is told of that.
  if (caller.origin == Origin::rehearsal && !std::exchange(has_served_rehearsal_, true)) load_changed();
  const auto found = present_.find(std::string_view(name));
  if (found == present_.end()) return SWG_NOT_FOUND;
  const Version& version = *held_.emplace(caller.instance, found->second)->second;
  *image = {version.handle, version.header.width, version.header.height,
            reinterpret_cast<const std::uint8_t*>(version.cooked.data()) + sizeof(CookedAsset)};
  return SWG_OK;
}

swg_status AssetShelf::release(const Caller& caller, std::uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = held_.equal_range(caller.instance);
  const auto found = std::find_if(first, last, [&](const auto& each) { return each.second->handle == handle; });
  if (found == last) return SWG_STALE_HANDLE;
  held_.erase(found);
  return SWG_OK;
}

Result<std::string> AssetShelf::swap_in(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  auto loaded = loaded_.extract(std::string(name));
  if (loaded.empty()) return "";  // A request before this one has brought the newest already.
  if (!loaded.mapped()) return pass_on(loaded.mapped());
  present_[loaded.key()] = std::move(*loaded.mapped());
  return "";
}

Extension AssetShelf::extension() {
  static constexpr swg_images table{
      [](void* host, const char* name, swg_image* image) noexcept -> swg_status {
        try {
          return shelf_of(host) != nullptr ? shelf_of(host)->acquire(caller_of(host), name, image) : SWG_DENIED;
        } catch (const std::bad_alloc&) {
          return SWG_NO_MEMORY;
        } catch (const std::filesystem::filesystem_error&) {  // On Windows, making a path can fail.
          return SWG_NOT_FOUND;
        }
      },
      [](void* host, std::uint64_t handle) noexcept -> swg_status {
        return shelf_of(host) != nullptr ? shelf_of(host)->release(caller_of(host), handle) : SWG_DENIED;
      }};
  return {.id = SWG_IMAGES_ID,
          .table = &table,
          .size = sizeof table,
          .has_staging_rule = true,
          .on_retire =
              [this](const Caller& caller) {
                const std::scoped_lock lock(mutex_);
                held_.erase(caller.instance);
              },
          .notes_calls = true,
          .prepare_reply =
              [this](std::string_view name) {
                auto version = load(name);
                const std::scoped_lock lock(mutex_);
                loaded_.insert_or_assign(std::string(name), std::move(version));
              },
          .reply = [this](std::string_view name) { return swap_in(name); },
          .context = this};
}

}  // namespace swapgate
