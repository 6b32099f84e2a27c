#pragma once

#include "gate/generator/toolchain.hpp"

namespace swapgate::harness {

// One folder of the cache, up to date, and kept from other processes for as long as this exists.
class CacheEntry {
 public:
  // Fills the folder. Returns every file that it has read or made; a relative path starts at the folder.
  using Make = std::function<Words(const Path& folder)>;

  // The recipe names the folder. `make` is called unless each of its files, and `occasion`, is as at the last call.
  CacheEntry(const Path& entries, std::string_view recipe, const Make& make, const std::string& occasion = "");

  [[nodiscard]] const Path& folder() const { return folder_; }
  // Those of the files that were given by an absolute path.
  [[nodiscard]] Words inputs() const;

 private:
  bool read_record(const std::string& occasion);
  void write_record(const std::string& occasion) const;

  Path folder_;
  os::ProcessLock lock_;
  Words files_;
};

}  // namespace swapgate::harness
