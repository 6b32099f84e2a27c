#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "runtime/live_editing/messages.hpp"
#include "support/os/file.hpp"

namespace swapgate {

// The present version of each image, and the older ones that an instance still holds. A request is an image's name.
class AssetShelf {
 public:
  // The folder has the cooked files. It may be empty.
  explicit AssetShelf(os::Path folder);

  Extension extension();
  Result<> add(const std::string& name, std::string cooked);

 private:
  struct Version {
    std::uint64_t handle;
    CookedAsset header;
    std::string cooked;
  };
  using VersionRef = std::shared_ptr<const Version>;

  Result<VersionRef> version_of(std::string cooked);
  Result<VersionRef> load(std::string_view name);
  void load_changed();
  swg_status acquire(const Caller& caller, const char* name, swg_image* image);
  swg_status release(const Caller& caller, std::uint64_t handle);
  Result<std::string> swap_in(std::string_view name);

  os::Path folder_;
  std::atomic<std::uint64_t> last_handle_ = 0;
  std::mutex mutex_;
  bool has_served_rehearsal_ = false;
  std::map<std::string, VersionRef, std::less<>> present_;
  std::map<std::string, os::FileStatus> statuses_;                 // Of the files, when the whole folder was last read.
  std::map<std::string, Result<VersionRef>, std::less<>> loaded_;  // They wait for the frame's end.
  std::multimap<std::uint32_t, VersionRef> held_;                  // By instance.
};

}  // namespace swapgate
