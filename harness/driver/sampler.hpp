// Looks at a subject through /proc and the file system.
#pragma once

#include "oracle/timeline.hpp"

namespace swapgate::harness {

// Finds out which of the images that the specimen witnessed are still mapped.
class ImageTracker {
 public:
  void note_load(const Witnessed& seen);
  std::vector<MappedImage> sample();

 private:
  struct Load {
    MappedImage image;
    std::uint64_t base = 0;
    std::string inode;
  };

  std::map<int, std::vector<Load>> loads_;  // By process, oldest first.
};

// All zero if the process is gone.
Usage usage_of(int process);
// Each entry of a store, with a digest of its files.
std::map<std::string, std::string> sample_store(const Path& store);

}  // namespace swapgate::harness
