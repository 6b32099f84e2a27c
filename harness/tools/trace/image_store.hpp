#pragma once

#include "tools/trace/image_file.hpp"

namespace swapgate::harness {

// Keeps one copy of each distinct file that was loaded, for as long as something refers to it.
class ImageStore {
 public:
  explicit ImageStore(Path folder) : folder_(std::move(folder)) {}

  // `source` is the name by which the loader has just opened it. Throws if there is no room for a copy.
  std::shared_ptr<const ImageFile> keep(const Path& source);

 private:
  // A file of the system, which is read where it is.
  struct SystemFile {
    os::FileStatus status;
    std::shared_ptr<const ImageFile> file;
  };

  std::shared_ptr<const ImageFile> keep_copy(const Path& shown, const Path& source);

  Path folder_;
  std::map<Path, SystemFile> system_files_;  // By the name that the loader had for each.
  std::vector<std::weak_ptr<const ImageFile>> copies_;
  std::uint64_t copies_made_ = 0;
};

}  // namespace swapgate::harness
