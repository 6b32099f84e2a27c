#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/file.hpp"
#include "support/os/posix/descriptor.hpp"

namespace swapgate::harness {

using os::Path;
namespace fs = std::filesystem;

// A new folder, which goes with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

std::string read_bytes(const Path& path);
// In place: an existing file keeps its inode.
void write_bytes(const Path& path, std::string_view bytes);
// The file appears whole or not at all.
void write_whole(const Path& path, const std::function<void(std::ostream&)>& write);
std::string digest_of(std::string_view bytes);
// Every file below a folder, sorted. Files that vanish meanwhile are left out.
std::vector<Path> files_under(const Path& folder);

}  // namespace swapgate::harness
