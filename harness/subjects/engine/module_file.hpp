#pragma once

#include "subjects/delivery.hpp"
#include "targets/linux/file_events.hpp"

namespace swapgate::harness {

// The path at which an engine finds its module. It plays the part of the build there, and sees who reads the file.
class ModuleFile {
 public:
  // `original` is the user's library, and must outlive this.
  ModuleFile(Path path, std::string_view original, fs::perms permissions);

  [[nodiscard]] const Path& path() const { return path_; }
  // Throws, and changes nothing, if a real build has written the file.
  void put(std::string_view bytes, const Manner& manner);
  // Since the last call of this or of `put`.
  bool was_read();

 private:
  void require_own() const;

  Path path_;
  std::string_view original_;
  fs::perms permissions_;
  FileEvents reads_;
  os::FileStatus status_;  // Of the last delivery.
};

}  // namespace swapgate::harness
