// Looks at a subject through /proc and the file system.
#pragma once

#include "gate/evidence/timeline.hpp"
#include "targets/linux/process_memory.hpp"

namespace swapgate::harness {

// The processes' mappings at one moment. Each list is read when it is first needed.
class MemoryMaps {
 public:
  const std::vector<Region>& of(int process);

 private:
  std::map<int, std::vector<Region>> regions_;
};

// Finds out which of the images that the specimen witnessed are still mapped.
class ImageTracker {
 public:
  void note_load(const Witnessed& seen, const event::Loaded& load);
  std::vector<MappedImage> sample(MemoryMaps& maps);
  [[nodiscard]] bool has_mapped(const Path& file) const;

 private:
  struct Load {
    MappedImage image;
    std::uint64_t base = 0;
    std::uint64_t inode = 0;
    os::FileStatus status;
    bool is_deleted = false;
  };

  static void update_digest(Load& load, const Region& region, bool is_newest);

  std::map<int, std::vector<Load>> loads_;  // By process, oldest first.
};

// All zero if the process is gone.
Usage usage_of(int process, MemoryMaps& maps);
// Each entry of a store, with a digest of its files.
std::map<std::string, std::string> sample_store(const Path& store);

}  // namespace swapgate::harness
